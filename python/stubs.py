"""Writes `zstore/_methods.pyi` from the requests of the installed package."""

import subprocess
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from zstore import _methods
from zstore._catalogue import REQUESTS, Field, Request

STUB = Path(__file__).parent / "zstore" / "_methods.pyi"
FAMILIES: list[Any] = vars(_methods)["FAMILIES"]

HEAD = """\
# Written by `python/test --stubs`, from the requests in `jobs/`.

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Required, TypedDict, Unpack

from zstore._scan import Scan
from zstore._summary import Summary
from zstore._types import Duration, Path, Source, Time, Value
"""

TYPES = {
    "switch": "bool",
    "number": "int",
    "time": "Time",
    "duration": "Duration",
    "path": "Path",
    "value": "Value",
}
MAPS = {"names": "Mapping[str, str]", "values": "Mapping[str, Value]"}


def annotation(field: Field) -> str:
    if field.name == "sources":
        return "Source | None"
    one = TYPES.get(field.kind, "str")
    if field.choices and field.kind == "text":
        one = f"Literal{field.choices}"
    types = [one]
    if field.is_list or field.kind in MAPS:
        types.append(f"Sequence[{one}]")
    if field.kind in MAPS:
        types.append(MAPS[field.kind])
    return " | ".join(types if field.is_required else [*types, "None"])


def docstring(text: str, indent: str) -> str:
    lines = textwrap.wrap(text.replace("\\", "\\\\").replace('"', "'"), 84)
    return indent + '"""' + f"\n{indent}".join(lines) + '"""'


def options_class(request: Request) -> str:
    return request.name.title().replace("_", "") + "Options"


def options(request: Request) -> Iterator[str]:
    yield f"class {options_class(request)}(TypedDict, total=False):"
    yield docstring(f"The keywords of `{request.name}`.", " " * 4)
    for field in request.fields:
        if not field.is_positional and field.name != "stage":
            own = annotation(field)
            yield f"    {field.keyword}: {f'Required[{own}]' if field.is_required else own}"
            yield docstring(field.about, " " * 4)


def method(request: Request, fields: list[Field]) -> Iterator[str]:
    parameters = ["self"]
    for field in fields:
        if field.is_positional:
            parameters.append(
                f"{field.keyword}: {annotation(field)}{'' if field.is_required else ' = None'}"
            )
    if any(field.name == "stage" for field in fields):
        parameters += ["*", "stage: str | None = None"]
    parameters.append(f"**options: Unpack[{options_class(request)}]")
    yield f"    def {request.name}({', '.join(parameters)}) -> {request.returns}:"
    yield docstring(f"{request.about}.", " " * 8)


def stub() -> str:
    lines = [HEAD, *(line for request in REQUESTS for line in options(request))]
    for family in FAMILIES:
        lines.append(f"class {family.name}:")
        for request in filter(family.takes, REQUESTS):
            lines += method(request, family.fields(request))
    ruff = [sys.executable, "-m", "ruff", "format", "--stdin-filename", str(STUB)]
    return subprocess.check_output(ruff, input="\n".join(lines), encoding="utf-8")


if __name__ == "__main__":
    STUB.write_text(stub(), encoding="utf-8")

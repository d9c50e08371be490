"""The requests and their options, as the native module lists them, under Python's names."""

import json
import keyword
import re
from dataclasses import dataclass, replace

from zstore import _native

# `Scan.write` and `Scan.count` take the place of these.
OF_A_SCAN = {"output", "format", "count"}


def identifier(name: str) -> str:
    name = re.sub("[ -]", "_", name)
    return f"{name}_" if keyword.iskeyword(name) else name


def respelled(text: str) -> str:
    """The command's help, with keywords for its flags."""
    return re.sub(r"--([a-z][a-z-]*)", lambda flag: f"`{identifier(flag[1])}`", text)


@dataclass(frozen=True)
class Field:
    name: str
    help: str
    kind: str
    choices: list[str]
    default: str | None
    is_list: bool
    is_positional: bool
    is_required: bool

    @property
    def keyword(self) -> str:
        return identifier(self.name)

    @property
    def about(self) -> str:
        if self.name == "sources":
            return "A frame or any Arrow stream, a list of dicts, paths, or a database's URL"
        text = respelled(self.help).replace("; repeatable", "; may be several")
        return f"{text} [default: {self.default}]" if self.default else text


@dataclass(frozen=True)
class Request:
    command: str
    about: str
    returns: str
    is_write: bool
    fields: list[Field]

    @property
    def name(self) -> str:
        return identifier(self.command)

    def has(self, name: str) -> bool:
        return any(field.name == name for field in self.fields)


def read() -> tuple[dict[str, Field], list[Request]]:
    listed = json.loads(_native.catalogue())
    settings = {field["name"]: Field(**field) for field in listed["settings"]}
    requests = []
    for described in listed["requests"]:
        fields = [Field(**field) for field in described["fields"]]
        request = Request(**described | {"fields": fields})
        left_out = {"count"}
        if "Scan" in request.returns:
            left_out = OF_A_SCAN if request.has("sources") else OF_A_SCAN | {"null"}
        fields = [field for field in fields if field.name not in left_out]
        about = re.sub("; on a terminal.*", "", re.sub("^Print", "Get", respelled(request.about)))
        requests.append(replace(request, about=about, fields=[*fields, settings["stage"]]))
    return settings, requests


SETTINGS, REQUESTS = read()

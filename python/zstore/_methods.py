"""A method for each request. `_methods.pyi` has their types, and `python/stubs.py` writes it."""

from collections.abc import Callable, Sized
from dataclasses import dataclass
from inspect import Parameter, Signature
from typing import Any

from zstore._catalogue import REQUESTS, Field, Request
from zstore._errors import UsageError

# Without one of these a request takes everything, which an empty list or dict must not mean.
CHOOSERS = {"partition", "from_partition", "scope", "tables"}


@dataclass(frozen=True)
class Family:
    """A class of methods: which requests it has, and the options that its objects know already."""

    name: str
    takes: Callable[[Request], bool]
    known: tuple[str, ...]

    def fields(self, request: Request) -> list[Field]:
        fields = [field for field in request.fields if field.name not in self.known]
        return sorted(fields, key=lambda field: not field.is_positional)


def parameter(field: Field) -> Parameter:
    kind = Parameter.POSITIONAL_OR_KEYWORD if field.is_positional else Parameter.KEYWORD_ONLY
    return Parameter(field.keyword, kind, default=Parameter.empty if field.is_required else None)


def method(family: Family, request: Request) -> Callable[..., Any]:
    fields = family.fields(request)
    names = {field.keyword: field.name for field in fields}
    signature = Signature([Parameter("self", Parameter.POSITIONAL_ONLY), *map(parameter, fields)])

    def bind(arguments: tuple[object, ...], keywords: dict[str, object]) -> dict[str, object]:
        if unknown := sorted(keywords.keys() - names.keys()):
            raise TypeError(
                f"{request.name}() has no keyword {unknown[0]!r}{hint(unknown[0], names)}"
            )
        try:
            given = signature.bind(None, *arguments, **keywords).arguments
        except TypeError as error:
            raise TypeError(f"{request.name}(): {error}") from None
        given = {name: own for name, own in given.items() if own is not None}
        for name in given.keys() & CHOOSERS:
            if isinstance(own := given[name], Sized) and not isinstance(own, str) and not len(own):
                raise UsageError(f"`{name}` is empty; name at least one, or leave the keyword out")
        return {names[name]: own for name, own in given.items()}

    def run(self: Any, /, *arguments: object, **keywords: object) -> Any:
        try:
            return self._run(request, bind(arguments, keywords))
        except BaseException:
            self._fail()
            raise

    listed = "".join(f"\n    {field.keyword}: {field.about}" for field in fields)
    run.__name__, run.__qualname__ = request.name, f"{family.name}.{request.name}"
    run.__doc__ = f"{request.about}.\n\nArgs:{listed}"
    vars(run)["__signature__"] = signature
    return run


def hint(unknown: str, names: dict[str, str]) -> str:
    from difflib import get_close_matches

    return "".join(f"; did you mean {name!r}?" for name in get_close_matches(unknown, names, 1))


def define(family: Family) -> type:
    methods = {request.name: method(family, request) for request in filter(family.takes, REQUESTS)}
    return type(family.name, (), methods | {"_fail": lambda self: None})


FAMILIES = [
    Family("StoreMethods", lambda _: True, ()),
    Family("TableMethods", lambda request: request.has("table"), ("table",)),
    Family("WriteMethods", lambda request: request.is_write, ("stage",)),
]
StoreMethods, TableMethods, WriteMethods = map(define, FAMILIES)

"""Finds the @tool functions of a package, and runs one. Each run starts from where loading left off."""

import inspect
import sys
import typing
from base64 import b64decode
from collections.abc import Callable
from decimal import Decimal
from json import loads
from typing import Any

import belljar

from . import checks, docstrings, schemas, sources


def _check_place(function: Callable[..., Any]) -> None:
    if next(iter(inspect.signature(function).parameters), "") in ("self", "cls"):
        raise TypeError("a method cannot be a tool; call it from a function")
    named = getattr(sys.modules.get(function.__module__), function.__qualname__, function)
    if all(named is not defined for defined, _ in belljar._defined):
        raise TypeError("a decorator above @tool would be skipped; put @tool first")


class _Tool:
    def __init__(self, function: Callable[..., Any], options: belljar._Options) -> None:
        _check_place(function)
        self.function, self.options = function, options
        self.parameters = dict(inspect.signature(function).parameters)
        kinds = {parameter.kind: name for name, parameter in self.parameters.items()}
        if inspect.Parameter.VAR_POSITIONAL in kinds:
            raise TypeError("a tool's arguments are named, so it cannot take *args")
        takes_any = self.parameters.pop(kinds.get(inspect.Parameter.VAR_KEYWORD, ""), None) is not None

        hints = typing.get_type_hints(inspect.unwrap(function), include_extras=True)
        description, notes = docstrings.parse(function.__doc__, self.parameters)
        describer = schemas.Describer()
        members = {
            name: schemas.Member(hints.get(name, schemas.ABSENT), p.default is schemas.ABSENT, p.default)
            for name, p in self.parameters.items()
        }
        schema, self.convert = describer.members(members, notes)
        schema = schema | {"additionalProperties": takes_any}
        name = options.key or options.name or function.__name__
        self.definition = {
            "name": name,
            "description": options.description or description or name.replace("_", " "),
            "parameters": schema | ({"$defs": describer.definitions} if describer.definitions else {}),
            "risk": options.risk or "",
            "approval_required": options.approval_required,
            "idempotent": options.idempotent,
            "max_retries": options.max_retries,
            "timeout_seconds": options.timeout_seconds,
            "secret": [options.secret] if isinstance(options.secret, str) else options.secret,
            "checks": options.validate is not None or describer.runs_code,
        }

    def check(self, arguments: dict[str, Any]) -> str | None:
        """Returns what `validate` has against the arguments."""
        if (validate := self.options.validate) is None:
            return None
        return checks.run(validate, {name: p.default for name, p in self.parameters.items()} | arguments)

    def run(self, arguments: dict[str, Any]) -> object:
        first = [arguments.pop(name, p.default) for name, p in self.parameters.items() if p.kind == p.POSITIONAL_ONLY]
        return checks.finish(self.function(*first, **arguments))


_tools: list[_Tool] = []


def load(body: bytes) -> list[dict[str, Any]]:
    package = loads(body)
    sources.Package(package["name"], {path: b64decode(data) for path, data in package["files"].items()}).import_all()
    for function, options in belljar._defined:
        try:
            _tools.append(_Tool(function, options))
        except (TypeError, NameError) as error:
            raise TypeError(f"the tool {function.__name__}: {error}") from None
    return [tool.definition for tool in _tools]


def call(index: int, body: bytes, only_check: bool) -> dict[str, object]:
    """Returns one of value, invalid and refused."""
    tool = _tools[index]
    try:
        arguments = tool.convert(loads(body, parse_float=Decimal))
        verdict = tool.check(arguments) if only_check else None
    except (belljar.ToolError, ValueError, AssertionError, OverflowError) as error:
        return {"invalid": str(error) or "the tool's check refused them"}
    if only_check:
        return {"invalid": verdict} if verdict else {"value": None}
    try:
        value = tool.run(arguments)
    except belljar.ToolError as error:
        return {"refused": str(error) or "the tool refused"}
    if isinstance(value, str) and value.startswith(checks.REFUSAL):
        return {"refused": value.removeprefix(checks.REFUSAL).strip() or "the tool refused"}
    return {"value": value}

"""Runs a tool's `validate`, in the forms that people write one."""

import asyncio
import dis
import inspect
import re
from collections.abc import Callable
from types import CodeType
from typing import Any

REFUSAL = "ERROR:"

_UNEXPLAINED = "the tool's check refused them"


def finish(outcome: object) -> object:
    return asyncio.run(outcome) if inspect.iscoroutine(outcome) else outcome


def run(validate: Callable[..., object], arguments: dict[str, Any]) -> str | None:
    """Returns why the arguments will not do, or None."""
    code: CodeType | None = getattr(validate, "__code__", None)
    match finish(_call(validate, code, arguments)):
        case None:
            return _UNEXPLAINED if code and _returns_a_match(code) else None
        case (bool() as passed, *why):
            return None if passed else " ".join(map(str, filter(None, why))) or _UNEXPLAINED
        case str() as why:
            return (why.removeprefix(REFUSAL).strip() or _UNEXPLAINED) if why else None
        case [*problems]:
            return ("; ".join(map(str, problems)) or _UNEXPLAINED) if problems else None
        case int() | re.Match() as verdict:
            return None if verdict else _UNEXPLAINED
        case other:
            raise TypeError(f"validate returned a {type(other).__name__}; return a bool, a message or None")


def _call(validate: Callable[..., object], code: CodeType | None, arguments: dict[str, Any]) -> object:
    """Passes the arguments that it names, or all of them, or the only one, or a dict."""
    wanted = inspect.signature(validate).parameters
    if any(p.kind == p.VAR_KEYWORD for p in wanted.values()):
        return validate(**arguments)
    if len(wanted) != 1 or wanted.keys() <= arguments.keys():
        return validate(**{name: arguments[name] for name in wanted if name in arguments})
    if len(arguments) == 1 and code and not arguments.keys() & {*code.co_consts}:  # it looks nothing up
        return validate(*arguments.values())
    return validate(arguments)


def _returns_a_match(code: CodeType) -> bool:
    """None usually means that all is well. From `lambda x: re.match(...)` it means the opposite."""
    says_none = any(step.argval is None and "CONST" in step.opname for step in dis.get_instructions(code))
    return not says_none and not {"match", "fullmatch", "search"}.isdisjoint(code.co_names)

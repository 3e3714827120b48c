"""Calls the host's tools. Which ones may be called, and how often, is for the host to say."""

import inspect
import keyword
from collections.abc import Callable
from json import loads
from typing import Any

import _belljar_native as native
import belljar

from . import values

_LIST, _CALL = b"L", b"T"
_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool, "array": list, "object": dict}

known: dict[str, Callable[..., Any]] = {}  # during one call


def available() -> dict[str, Callable[..., Any]]:
    known.clear()
    known.update((described["name"], _function(**described)) for described in loads(native.ask(_LIST) or b"[]"))
    return known


def find(name: str) -> Callable[..., Any]:
    for spelling, function in known.items() if name in known else available().items():
        if name in (spelling, spelling.replace("-", "_")):
            return function
    # The host words the refusal, and logs it. It would run nothing for these arguments.
    outcome = _ask(name, [])
    missing = type("ToolError", (belljar.ToolError, AttributeError), {"__module__": "belljar"})
    raise missing(outcome["error"], status=outcome["status"])


def _ask(name: str, arguments: object) -> dict[str, Any]:
    reply = native.ask(_CALL + name.encode(errors="replace") + b"\n" + values.encode(arguments))
    outcome: dict[str, Any] = loads(reply) if reply else {"status": "not_found", "error": "there are no tools here"}
    return outcome


def _function(name: str, description: str, parameters: dict[str, Any]) -> Callable[..., Any]:
    properties, required = parameters.get("properties", {}), parameters.get("required", [])
    order = sorted(properties, key=lambda key: key not in required)

    def call(*args: Any, **arguments: Any) -> Any:
        if len(args) > len(order) or arguments.keys() & order[: len(args)]:
            raise TypeError(f"{name}() takes {', '.join(order) or 'no arguments'}; pass each once, by name")
        outcome = _ask(name, dict(zip(order, args, strict=False)) | arguments)
        if outcome["status"] != "ok":
            message = f"{name}: {outcome['status']}: {outcome['error']}"
            raise belljar.ToolError(message, status=outcome["status"], value=outcome.get("value"))
        return outcome["value"]

    notes = "".join(f"\n    {key}: {properties[key].get('description', '')}".rstrip() for key in order)
    call.__name__ = call.__qualname__ = name
    call.__module__, call.__doc__ = "belljar.tools", description + (f"\n\nArgs:{notes}" if notes else "")
    if all(key.isidentifier() and not keyword.iskeyword(key) for key in order):
        vars(call)["__signature__"] = inspect.Signature([_parameter(k, properties[k], k in required) for k in order])
    return call


def _parameter(name: str, schema: dict[str, Any], required: bool) -> inspect.Parameter:
    absent = inspect.Parameter.empty
    return inspect.Parameter(
        name,
        inspect.Parameter.POSITIONAL_OR_KEYWORD,
        default=absent if required else schema.get("default"),
        annotation=_TYPES.get(schema.get("type", ""), absent),
    )

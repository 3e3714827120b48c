"""Serves one call: asks the host for the script, runs it as __main__, and reports how it ended."""

import asyncio
import inspect
import logging
import os
import random
import sys
import time
from json import dumps, loads
from types import CodeType
from typing import Any

import _belljar_native as native

from . import failure, patch, shutdown, source

# The first byte of a message to the host.
_REQUEST, _REPORT = b"?", b"!"


def serve() -> int:
    header, _, script = native.ask(_REQUEST).partition(b"\n")
    request = loads(header)
    filename, limit = request["filename"], request["limit"]
    _renew(request["env"])
    namespace = _become(filename, request["args"])

    code, error, value, raised = 0, None, None, None
    try:
        _execute(source.compile_script(script, filename), namespace)
        value = _describe(namespace.pop(source.VALUE, None))
    except BaseException as caught:
        raised = caught
    sys.settrace(None)
    sys.setprofile(None)
    if raised is not None:  # outside the handler, where hooks would see it as the current exception
        code, error = failure.report(raised, filename)

    if value is not None or error is not None:
        report = {
            "value": value and _clip(value, limit),
            "error": error and {k: _clip(v, limit) for k, v in error.items()},
        }
        native.ask(_REPORT + dumps(report).encode())
    shutdown.run()
    return code


def _renew(env: dict[str, str]) -> None:
    """Replaces what the snapshot froze."""
    random.seed()
    patch(logging, _startTime=time.time_ns())
    if env:
        os.environ.update(env)
        time.tzset()
        sys.path[:0] = filter(None, env.get("PYTHONPATH", "").split(":"))


def _become(filename: str, args: list[str]) -> dict[str, Any]:
    try:  # noqa: SIM105 - on every call's path, where suppress() is slow
        os.chdir("/work")
    except OSError:
        pass  # the policy has put something else there
    sys.argv[:] = [filename.removeprefix("/work/"), *args]
    sys.path.insert(0, filename.rpartition("/")[0] or "/")
    namespace = vars(sys.modules["__main__"])
    namespace.update(__file__=filename, __cached__=None)
    return namespace


def _execute(code: CodeType, namespace: dict[str, Any]) -> None:
    outcome = native.detached(eval, code, namespace)
    if code.co_flags & inspect.CO_COROUTINE:
        native.detached(asyncio.run, outcome)


def _describe(value: object) -> str | None:
    """The script has succeeded, and a repr that it never asked for does not change that."""
    try:
        return None if value is None else repr(value)
    except Exception as error:
        return f"<{type(value).__name__} whose repr() raised {type(error).__name__}>"


def _clip(text: str, limit: int) -> str:
    """Spares the host a huge message. The host applies the limit itself, in bytes."""
    if len(text) <= limit:
        return text
    half = max(limit // 2 - 32, 0)
    return f"{text[:half]}\n[... {len(text) - 2 * half} characters dropped ...]\n{text[len(text) - half :]}"


def warm_up() -> None:
    """Runs the usual path a few times, so that the snapshot holds it specialised and its caches full."""
    for _ in range(10):
        namespace: dict[str, Any] = {}
        _execute(source.compile_script(b"'%d' % (1 + 1)", "<warm-up>"), namespace)
        loads(dumps({"value": _describe(namespace[source.VALUE])}).encode())

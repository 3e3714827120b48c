"""Serves one call: asks the host what to run, runs it, and reports how it ended."""

import asyncio
import inspect
import io
import logging
import os
import random
import sys
import time
from json import dumps, loads
from types import CodeType
from typing import Any

import _belljar_native as native

from . import bridge, failure, library, patch, shutdown, source, sources, threads, values

# The first byte of a message to the host.
_REQUEST, _REPORT, _ANSWER = b"?", b"!", b"="

_started = False
_session_loop = asyncio.Runner()  # what one cell awaits may be bound to it in the next


def serve() -> int:
    header, _, body = native.ask(_REQUEST).partition(b"\n")
    request = loads(header)
    mode, filename, limit = request["mode"], request["filename"], request["limit"]
    namespace = vars(sys.modules["__main__"])
    if not _started:
        _start(request, namespace)
    if request["fresh"]:
        random.seed()
    bridge.known.clear()
    namespace.update(request["inputs"])

    code, error, value, raised = 0, None, None, None
    try:
        if mode in ("script", "cell"):
            _execute(source.compile_script(body, filename), namespace, mode)
            value = _describe(namespace.pop(source.VALUE, None))
        elif mode == "load":
            native.ask(_ANSWER + values.encode(library.load(body)))
        else:
            native.ask(_ANSWER + values.encode(library.call(request["tool"], body, mode == "check")))
    except BaseException as caught:
        raised = caught
    sys.settrace(None)
    sys.setprofile(None)
    if raised is not None:  # outside the handler, where hooks would see it as the current exception
        code, error = failure.report(raised, filename or sources.FOLDER)

    if value is not None or error is not None:
        report = {
            "value": value and _clip(value, limit),
            "error": error and {k: _clip(v, limit) for k, v in error.items()},
        }
        native.ask(_REPORT + dumps(report).encode())
    if mode == "cell":
        _end_cell(namespace)
    elif mode != "load":
        shutdown.run()
    return code


def _start(request: dict[str, Any], namespace: dict[str, Any]) -> None:
    """Replaces what the snapshot froze, and becomes the script."""
    global _started
    _started = True
    patch(logging, _startTime=time.time_ns())
    if env := request["env"]:
        os.environ.update(env)
        time.tzset()
        sys.path[:0] = filter(None, env.get("PYTHONPATH", "").split(":"))
    try:  # noqa: SIM105 - on every call's path, where suppress() is slow
        os.chdir("/work")
    except OSError:
        pass  # the policy has put something else there
    if request["mode"] == "load":
        return
    filename = request["filename"] if request["mode"] == "script" else "/work/script.py"
    sys.argv[:] = [filename.removeprefix("/work/"), *request["args"]]
    sys.path.insert(0, filename.rpartition("/")[0] or "/")
    namespace.update(__file__=filename, __cached__=None)


def _execute(code: CodeType, namespace: dict[str, Any], mode: str = "script") -> None:
    outcome = native.detached(eval, code, namespace)
    if code.co_flags & inspect.CO_COROUTINE:
        native.detached(_session_loop.run if mode == "cell" else asyncio.run, outcome)


def _end_cell(namespace: dict[str, Any]) -> None:
    """Writes out the files that variables hold open, since the session may never be called again."""
    threads.finish()
    for value in (*namespace.values(), sys.stdout, sys.stderr):
        if type(value) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            try:  # noqa: SIM105
                value.flush()
            except (OSError, ValueError):
                pass  # the script's own next write says so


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

"""Serves one call: asks the host what to run, runs it, and reports how it ended."""

import asyncio
import contextlib
import inspect
import io
import linecache
import logging
import os
import random
import sys
import time
from json import dumps, loads
from types import CodeType
from typing import Any

import _belljar_native as native

from . import additions, bridge, cells, failure, library, shutdown, source, sources, threads, values

# The first byte of a message to the host.
_REQUEST, _REPORT, _ANSWER = b"?", b"!", b"="

_SCRIPT = "/work/script.py"

_generator = vars(random)["_inst"]
_started = False
_session_loop = asyncio.Runner()  # what one cell awaits may be bound to it in the next


def serve() -> int:
    return _serve(native.ask(_REQUEST))


def _serve(request: bytes) -> int:
    header, _, body = request.partition(b"\n")
    mode, limit, fresh, tool, extras = header.decode().split(" ", 4)
    given = loads(extras) if extras else {}
    filename = given.get("filename", _SCRIPT if mode == "script" else "")
    namespace = vars(sys.modules["__main__"])
    if not _started:
        _start(mode, given, namespace)
    if fresh == "true":
        native.reseed(_generator)
        _generator.gauss_next = None
        additions.hooks.fresh()
    bridge.known.clear()
    if "inputs" in given:
        namespace.update(given["inputs"])

    code, error, value, raised = 0, None, None, None
    try:
        if mode in ("script", "cell"):
            compile_ = cells.compile_cell if mode == "cell" else source.compile_script
            _execute(compile_(body, filename), namespace, mode)
            value = _describe(namespace.pop(source.VALUE, None))
            additions.hooks.finish()
        elif mode == "load":
            native.ask(_ANSWER + values.encode(library.load(body)))
        else:
            native.ask(_ANSWER + values.encode(library.call(int(tool), body, mode == "check")))
    except BaseException as caught:
        raised = caught
    if sys.gettrace() or sys.getprofile():
        sys.settrace(None)
        sys.setprofile(None)
    if raised is not None:  # outside the handler, where hooks would see it as the current exception
        code, error = failure.report(raised, filename or sources.FOLDER)
        if mode in ("script", "cell"):
            with contextlib.suppress(Exception):  # the first failure is the one to report
                additions.hooks.finish()

    if value is not None or error is not None:
        report = {
            "value": value and _clip(value, int(limit)),
            "error": error and {k: _clip(v, int(limit)) for k, v in error.items()},
        }
        native.ask(_REPORT + dumps(report).encode())
    if mode == "cell":
        _end_cell(namespace)
    elif mode != "load":
        shutdown.run()
    return code


def _start(mode: str, given: dict[str, Any], namespace: dict[str, Any]) -> None:
    """Replaces what the snapshot froze, and becomes the script."""
    global _started
    _started = True
    vars(logging)["_startTime"] = time.time_ns()
    if env := given.get("env"):
        os.environ.update(env)
        time.tzset()
        sys.path[:0] = filter(None, env.get("PYTHONPATH", "").split(":"))
    if mode != "load":
        filename = given.get("filename", _SCRIPT) if mode == "script" else _SCRIPT
        sys.argv[:] = [filename.removeprefix("/work/"), *given.get("args", ())]
        sys.path.insert(0, filename.rpartition("/")[0] or "/")
        namespace.update(__file__=filename, __cached__=None)


def _execute(code: CodeType, namespace: dict[str, Any], mode: str) -> None:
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
        return None if value is None else additions.hooks.describe(value)
    except Exception as error:
        return f"<{type(value).__name__} whose repr() raised {type(error).__name__}>"


def _clip(text: str, limit: int) -> str:
    """Spares the host a huge message. The host applies the limit itself, in bytes."""
    if len(text) <= limit:
        return text
    half = max(limit // 2 - 32, 0)
    return f"{text[:half]}\n[... {len(text) - 2 * half} characters dropped ...]\n{text[len(text) - half :]}"


def warm_up() -> None:
    """Serves a few calls and undoes them, so that the snapshot holds the usual path specialised and its caches full."""
    global _started
    namespace = vars(sys.modules["__main__"])
    variables, path, argv = dict(namespace), sys.path[:], sys.argv[:]
    for script in 10 * [b"import json, re; x = [n + 1 for n in (1, 2)]; f'{x}'", b"print(end='')"]:
        _serve(b"script 1000 true 0 \n" + script)
        _started, sys.path[:], sys.argv[:] = False, path, argv
        namespace.clear()
        namespace.update(variables)
    linecache.clearcache()
    vars(logging)["_handlerList"].clear()  # it has only lastResort, which needs no closing

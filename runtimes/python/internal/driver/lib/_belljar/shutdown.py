"""What Python does at exit, without taking the interpreter apart: the host resets that for free."""

import _io
import atexit
import io
import logging
import sys
from contextlib import suppress

import _belljar_native as native

from . import threads

# Outer layers go first, so that each can still write to the one beneath it.
_LAYERS: dict[type, int] = {io.TextIOWrapper: 1, io.BufferedWriter: 3, io.BufferedRandom: 3, io.FileIO: 4}
_MOST_ROUNDS = 4  # finalizers may open more files

_handlers = vars(logging)["_handlerList"]


def run() -> None:
    threads.finish()
    native.detached(atexit._run_exitfuncs)
    if _handlers:  # it was the first to register, so it is the last to run
        atexit.register(logging.shutdown)
        native.detached(atexit._run_exitfuncs)
    if getattr(sys, "stdout", None) is not sys.__stdout__ or getattr(sys, "stderr", None) is not sys.__stderr__:
        _flush()
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
    for _ in range(_MOST_ROUNDS):
        if not (remaining := native.unfinalized()):
            break
        for value in sorted(remaining, key=_layer):
            # Its owner may be a C object, such as a font, that would have closed it without a warning.
            if type(value) is io.BufferedReader and type(value.raw) is io.FileIO:
                with suppress(OSError):
                    value.close()
            native.detached(native.finalize, value)
    _flush()


def _layer(value: object) -> int:
    return _LAYERS.get(type(value), 2 if issubclass(type(value), _io._IOBase) else 0)


def _flush() -> None:
    for name in ("stdout", "stderr"):
        try:  # noqa: SIM105 - on every call's path, where suppress() is slow
            getattr(sys, name).flush()
        except Exception:
            pass

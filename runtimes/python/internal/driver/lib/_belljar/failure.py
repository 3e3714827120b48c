"""Ends a script that raised, as Python does, and describes the exception for the host."""

import contextlib
import os
import sys
import traceback
from types import TracebackType
from typing import Any

import _belljar_native as native

from . import advice, patch

_OURS = (os.path.dirname(__file__) + "/", os.path.dirname(os.path.dirname(__file__)) + "/belljar/")


def install() -> None:
    show = traceback.StackSummary.format_frame_summary

    def show_unless_ours(self: traceback.StackSummary, frame: traceback.FrameSummary, **options: Any) -> str | None:
        return None if frame.filename.startswith(_OURS) else show(self, frame, **options)

    patch(traceback.StackSummary, format_frame_summary=show_unless_ours)


def report(error: BaseException, filename: str) -> tuple[int, dict[str, str] | None]:
    """Prints what Python would, and returns the exit code and a description."""
    native.release_reserve()
    if isinstance(error, SystemExit):
        return _report_exit(error.code)

    error.__traceback__ = _from_script(error.__traceback__, filename)
    try:
        message = str(error)
    except Exception:
        message = "<exception str() failed>"
    if isinstance(error, ModuleNotFoundError) and error.name:
        error.add_note(hint := advice.for_module(error.name))
        message += f"; {hint}"
    text = "".join(traceback.format_exception(error))

    patch(sys, last_exc=error, last_type=type(error), last_value=error, last_traceback=error.__traceback__)
    code = 130 if isinstance(error, KeyboardInterrupt) else 1
    try:
        if sys.excepthook is sys.__excepthook__:
            _complain(text)
        else:
            sys.excepthook(type(error), error, error.__traceback__)
    except SystemExit as request:
        code, _ = _report_exit(request.code)
    except BaseException as second:
        second.__suppress_context__ = True
        failed = "".join(traceback.format_exception(second))
        _complain(f"Error in sys.excepthook:\n{failed}\nOriginal exception was:\n{text}")
    return code, {"type": type(error).__name__, "message": message, "traceback": text}


def _report_exit(value: object) -> tuple[int, dict[str, str] | None]:
    if value is None or isinstance(value, int):
        code = (value or 0) & 0xFF
    else:
        code = 1
        _complain(f"{value}\n")
    return code, {"type": "SystemExit", "message": str(value), "traceback": ""} if code else None


def _complain(text: str) -> None:
    with contextlib.suppress(Exception):  # the script may have closed or replaced the stream
        sys.stderr.write(text)


def _from_script(entry: TracebackType | None, filename: str) -> TracebackType | None:
    """Drops the frames that led to the script, such as the event loop's under a top-level await."""
    while entry and not entry.tb_frame.f_code.co_filename.startswith(filename):
        entry = entry.tb_next
    return entry

"""Threads, on a machine that has none.

A thread runs to its end inside start(). Timers and daemons, which a script does not wait for, are put
off until some thread waits or sleeps. A daemon then runs until that wait is over, and is stopped if
it is still going. A wait that nothing could end raises Deadlock.
"""

import _thread
import _threading_local
import asyncio
import contextvars
import itertools
import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import _belljar_native as native

from . import advice, patch

_threading: Any = threading  # for its private parts
_sleep = time.sleep


class Deadlock(RuntimeError):
    __module__ = "threading"


class _Stop(BaseException):
    """Unwinds a daemon, as the end of the program would."""


@dataclass
class _Wait:
    ready: Callable[[], object]
    deadline: float


_identities = itertools.count(_thread.get_ident() + 1)
_running: list[tuple[threading.Thread, _Wait | None]] = []  # innermost last, each with the wait that let it run
_put_off: dict[threading.Thread, float] = {}  # until when


def wait(ready: Callable[[], object], timeout: float | None) -> bool:
    """Lets other threads run until `ready` is true, and is false if the time runs out first."""
    this = _Wait(ready, math.inf if timeout is None else time.monotonic() + timeout)
    while not ready():
        now = time.monotonic()
        thread, due = min(_put_off.items(), key=lambda item: item[1], default=(None, math.inf))
        if thread and due <= min(now, this.deadline):
            del _put_off[thread]
            _run(thread, this)
            continue
        if now >= this.deadline:
            return False
        wake = min(due, this.deadline)
        for waiting, outer in _running:
            if waiting.daemon and outer and (wake == math.inf or wake > outer.deadline or outer.ready()):
                raise _Stop
        if wake == math.inf:
            raise Deadlock(advice.DEADLOCK)
        _sleep(wake - now)
    return True


def sleep(seconds: float, /) -> None:
    if (_put_off or _running) and seconds >= 0:
        wait(lambda: False, seconds)
    else:
        _sleep(seconds)


class _Handle:
    """What a Thread asks whether it has ended."""

    def __init__(self) -> None:
        self.done = False

    def is_done(self) -> bool:
        return self.done

    def join(self, timeout: float | None = None) -> None:
        wait(self.is_done, timeout)


def as_thread[T](thread: Any, function: Callable[[], T], reason: _Wait | None = None) -> T:
    """Calls a function with the identity, context and stack of a thread."""
    if thread._ident is None:
        thread._ident = next(_identities)
    _threading._active[thread._ident] = thread
    _running.append((thread, reason))
    loop = asyncio._get_running_loop()
    asyncio._set_running_loop(None)
    try:
        return native.detached(contextvars.Context().run, function)
    finally:
        asyncio._set_running_loop(loop)
        _running.pop()
        _threading._active.pop(thread._ident, None)


def _run(thread: Any, reason: _Wait | None) -> None:
    def body() -> None:
        try:
            thread.run()
        except (Deadlock, _Stop):
            raise  # not this thread's own failure, so it is not just printed
        except BaseException:
            thread._invoke_excepthook(thread)

    try:
        as_thread(thread, body, reason)
    except _Stop:
        if not (thread.daemon and reason):
            raise
    else:
        thread._handle.done = True


def _start(thread: Any) -> None:
    if not thread._initialized:
        raise RuntimeError("thread.__init__() not called")
    if thread._started.is_set():
        raise RuntimeError("threads can only be started once")
    thread._handle, thread._ident = _Handle(), next(_identities)
    thread._started.set()
    if isinstance(thread, threading.Timer) and type(thread).run is threading.Timer.run:
        _put_off[thread], thread.interval = time.monotonic() + thread.interval, 0
    elif thread.daemon:
        _put_off[thread] = 0
    else:
        _run(thread, None)
        return
    _threading._active[thread.ident] = thread


def _cancel(timer: threading.Timer) -> None:
    timer.finished.set()
    if _put_off.pop(timer, None) is not None:
        _run(timer, None)  # which now does nothing but end it


def finish() -> None:
    """Waits for the timers, as Python does at exit. Daemons that have not run yet get one turn."""
    if _put_off:
        wait(lambda: False, 0)
        wait(lambda: all(thread.daemon for thread in _put_off), None)


class Lock:
    """A lock that lets other threads run while it waits."""

    __slots__ = ("__weakref__", "_held")

    def __init__(self) -> None:
        self._held = False

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        if self._held and not (blocking and wait(lambda: not self._held, None if timeout < 0 else timeout)):
            return False
        self._held = True
        return True

    def release(self) -> None:
        if not self._held:
            raise RuntimeError("release unlocked lock")
        self._held = False

    def locked(self) -> bool:
        return self._held

    __enter__ = acquire

    def __exit__(self, *_exception: object) -> None:
        self.release()


def _get_ident() -> int | None:
    return _running[-1][0].ident if _running else _thread.get_ident()


def _start_new_thread(function: Callable[..., object], args: tuple[Any, ...], kwargs: Any = None) -> int | None:
    thread = threading.Thread(target=function, args=args, kwargs=kwargs)
    thread.start()
    return thread.ident


def install() -> None:
    patch(threading, Lock=Lock, _allocate_lock=Lock, get_ident=_get_ident, get_native_id=_get_ident)
    patch(threading, local=_threading_local.local)
    patch(threading.Thread, start=_start, native_id=threading.Thread.ident)
    patch(threading.Timer, cancel=_cancel)
    patch(_thread, start_new_thread=_start_new_thread)
    patch(time, sleep=sleep)

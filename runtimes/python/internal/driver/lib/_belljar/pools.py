"""Executors and pools that do each piece of work as it is handed in.

The image's multiprocessing.pool is this module's Pool and ThreadPool.
"""

import concurrent.futures
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self

from . import patch, threads

__all__ = ["ApplyResult", "AsyncResult", "Pool", "ThreadPool"]

type _Function = Callable[..., Any]


def _submit(executor: Any, function: _Function, /, *args: Any, **kwargs: Any) -> Future[Any]:
    if executor._shutdown:
        raise RuntimeError("cannot schedule new futures after shutdown")
    if "_worker" not in vars(executor):
        executor._worker = threading.Thread(name=f"{executor._thread_name_prefix}_0")
        if executor._initializer:
            threads.as_thread(executor._worker, lambda: executor._initializer(*executor._initargs))
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()
    try:
        result = threads.as_thread(executor._worker, lambda: function(*args, **kwargs))
    except BaseException as error:
        future.set_exception(error)
    else:
        future.set_result(result)
    return future


class ProcessPoolExecutor(ThreadPoolExecutor):
    def __init__(
        self,
        max_workers: int | None = None,
        mp_context: object = None,
        initializer: _Function | None = None,
        initargs: tuple[Any, ...] = (),
        *,
        max_tasks_per_child: int | None = None,
    ) -> None:
        super().__init__(max_workers, "", initializer, initargs)


class AsyncResult[T]:
    def __init__(self, future: Future[T], callback: _Function | None, error_callback: _Function | None) -> None:
        self._future = future
        if (error := future.exception()) is None and callback:
            callback(future.result())
        elif error is not None and error_callback:
            error_callback(error)

    def get(self, timeout: float | None = None) -> T:
        return self._future.result()

    def wait(self, timeout: float | None = None) -> None:
        """The work is done already."""

    def ready(self) -> bool:
        return True

    def successful(self) -> bool:
        return self._future.exception() is None


class Pool:
    def __init__(
        self,
        processes: int | None = None,
        initializer: _Function | None = None,
        initargs: tuple[Any, ...] = (),
        maxtasksperchild: int | None = None,
        context: object = None,
    ) -> None:
        self._processes = processes or os.cpu_count()
        self._executor = ProcessPoolExecutor(processes, None, initializer, initargs)

    def apply_async(
        self,
        func: _Function,
        args: Iterable[Any] = (),
        kwds: dict[str, Any] | None = None,
        callback: _Function | None = None,
        error_callback: _Function | None = None,
    ) -> AsyncResult[Any]:
        return AsyncResult(self._executor.submit(func, *args, **(kwds or {})), callback, error_callback)

    def starmap_async(
        self,
        func: _Function,
        iterable: Iterable[Iterable[Any]],
        chunksize: int | None = None,
        callback: _Function | None = None,
        error_callback: _Function | None = None,
    ) -> AsyncResult[Any]:
        return self.apply_async(lambda: [func(*args) for args in iterable], (), None, callback, error_callback)

    def map_async(self, func: _Function, iterable: Iterable[Any], *options: Any, **named: Any) -> AsyncResult[Any]:
        return self.starmap_async(func, zip(iterable), *options, **named)

    def apply(self, func: _Function, args: Iterable[Any] = (), kwds: dict[str, Any] | None = None) -> Any:
        return self.apply_async(func, args, kwds).get()

    def starmap(self, func: _Function, iterable: Iterable[Iterable[Any]], chunksize: int | None = None) -> Any:
        return self.starmap_async(func, iterable).get()

    def map(self, func: _Function, iterable: Iterable[Any], chunksize: int | None = None) -> Any:
        return self.map_async(func, iterable).get()

    def imap(self, func: _Function, iterable: Iterable[Any], chunksize: int = 1) -> Iterator[Any]:
        return self._executor.map(func, iterable)

    def close(self) -> None:
        self._executor.shutdown()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    imap_unordered = imap
    terminate = join = close


ApplyResult = AsyncResult
ThreadPool = Pool


def install() -> None:
    patch(ThreadPoolExecutor, submit=_submit)
    patch(concurrent.futures, ProcessPoolExecutor=ProcessPoolExecutor)

"""asyncio's event loop, without the socket pair that it normally wakes itself with."""

import asyncio
import selectors
from typing import Any

from . import patch, system, threads


class _Selector(selectors.SelectSelector):
    woken = False

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if self.get_map():
            return super().select(timeout)
        self.woken = False
        threads.wait(lambda: self.woken, timeout)
        return []


def _wake(loop: Any) -> None:
    if loop._selector is not None:
        loop._selector.woken = True


def _ignore(*_args: object) -> None:
    """There is no socket pair to set up, and no signal ever arrives."""


def install() -> None:
    patch(selectors, DefaultSelector=_Selector)
    patch(
        asyncio.SelectorEventLoop,
        _make_self_pipe=_ignore,
        _close_self_pipe=_ignore,
        _write_to_self=_wake,
        add_signal_handler=_ignore,
        _make_subprocess_transport=system.refuse_process,
    )

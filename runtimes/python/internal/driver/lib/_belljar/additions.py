"""What the image has besides the standard library."""

import json
import os
from collections.abc import Callable
from typing import Any, NamedTuple

_FILE = os.path.join(os.path.dirname(__file__), "additions.json")


def _read() -> dict[str, Any]:
    if not os.path.exists(_FILE):
        return {}
    with open(_FILE, encoding="utf-8") as file:
        return dict(json.load(file))


class Hooks(NamedTuple):
    """The part that packages play in each call."""

    fresh: Callable[[], None] = lambda: None  # replaces what the snapshot froze
    describe: Callable[[object], str] = repr  # shows the last expression
    finish: Callable[[], None] = lambda: None  # after a script or a cell


hooks = Hooks()
PACKAGES: list[str] = [package["name"] for package in _read().get("packages") or ()]
PRELOAD: list[str] = _read().get("preload") or []

"""What a user has added to the image."""

import json
import os
from typing import Any

_FILE = os.path.join(os.path.dirname(__file__), "additions.json")


def _read() -> dict[str, Any]:
    if not os.path.exists(_FILE):
        return {}
    with open(_FILE, encoding="utf-8") as file:
        return dict(json.load(file))


PACKAGES: list[str] = [package["name"] for package in _read().get("packages") or ()]
PRELOAD: list[str] = _read().get("preload") or []

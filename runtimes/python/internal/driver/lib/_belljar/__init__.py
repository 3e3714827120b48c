"""belljar's driver: runs the host's requests, and makes a sandbox behave as `python script.py` would.

Nothing here confines the code that it runs. The host does that.
"""

from typing import Any


def patch(target: object, **values: Any) -> None:
    """Replaces attributes of a module or class of the standard library."""
    for name, value in values.items():
        setattr(target, name, value)

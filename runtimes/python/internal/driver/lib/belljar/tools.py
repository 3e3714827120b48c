"""The host's tools that this code may call, as functions: belljar.tools.NAME(**arguments).

dir(belljar.tools) lists them, and help() describes one. A call returns the tool's value or raises
belljar.ToolError. One that needs approval waits until a person has decided.
"""

from typing import Any as _Any

from _belljar import bridge as _bridge


def __getattr__(name: str) -> _Any:
    if name == "__all__":
        return __dir__()
    if name.startswith("__"):
        raise AttributeError(name)
    return _bridge.find(name)


def __dir__() -> list[str]:
    return sorted(_bridge.available())

"""Defines tools with @tool, and calls the host's tools through belljar.tools."""

import enum
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, overload

__all__ = ["Field", "Risk", "RiskLevel", "ToolError", "tool", "tools"]


class Risk(enum.StrEnum):
    """How much harm a tool can do. HIGH needs a person's approval for every call."""

    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"


RiskLevel = Risk


class ToolError(Exception):
    """A tool raises this to refuse a call, and code gets it when a call to a tool does not succeed.

    In the second case, `status` says how the call ended, such as "rejected" or "invalid_arguments".
    """

    def __init__(self, *args: object, status: str = "failed", value: Any = None) -> None:
        super().__init__(*args)
        self.status = status
        self.value = value


@dataclass(frozen=True)
class Field:
    """Describes and bounds a parameter, as in `n: Annotated[int, Field(ge=1)]` or `n: int = Field(7, ge=1)`."""

    default: Any = ...
    _: KW_ONLY
    description: str | None = None
    ge: float | None = None
    gt: float | None = None
    le: float | None = None
    lt: float | None = None
    multiple_of: float | None = None
    min_length: int | None = None
    max_length: int | None = None
    pattern: str | None = None
    secret: bool = False  # keeps it out of the audit log


@dataclass(frozen=True, kw_only=True)
class _Options:
    key: str | None = None
    name: str | None = None
    description: str | None = None
    risk: Risk | str | None = None
    approval_required: bool = False
    idempotent: bool = False
    max_retries: int = 0
    timeout_seconds: float | None = None
    validate: Callable[..., object] | None = None
    secret: Sequence[str] = ()


_defined: list[tuple[Callable[..., Any], _Options]] = []


@overload
def tool[F: Callable[..., Any]](function: F, /) -> F: ...
@overload
def tool[F: Callable[..., Any]](key: str | None = None, /, **options: Any) -> Callable[[F], F]: ...
def tool(first: Any = None, /, **options: Any) -> Any:
    """Makes a function a tool. Its schema comes from its signature and docstring.

    The options are key (the name), description, risk, approval_required, idempotent, max_retries,
    timeout_seconds, validate (a check that runs before approval is asked) and secret (parameters' names).
    """
    if isinstance(first, str):
        options["key"] = first
    if unknown := options.keys() - _Options.__annotations__.keys():
        raise TypeError(f"@tool has no option {min(unknown)!r}; it has {', '.join(_Options.__annotations__)}")

    def define(function: Callable[..., Any]) -> Callable[..., Any]:
        _defined.append((function, _Options(**options)))
        return function

    return define(first) if callable(first) else define


from . import tools  # noqa: E402 - it needs ToolError

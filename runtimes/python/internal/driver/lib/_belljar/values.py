"""Writes what tools take and return as JSON."""

import dataclasses
import datetime
import enum
import math
import os
from base64 import b64encode
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from json import dumps
from typing import Any
from uuid import UUID


def encode(value: object) -> bytes:
    return dumps(plain(value), ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def plain(value: Any) -> Any:
    """Leaves only what JSON has. A number that it cannot hold exactly becomes a string."""
    match value:
        case enum.Enum():
            return plain(value.value)
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else str(value)
        case Mapping():
            return {_key(plain(key)): plain(item) for key, item in value.items()}
        case datetime.date() | datetime.time():
            return value.isoformat()
        case Decimal() | Fraction() | UUID() | datetime.timedelta() | os.PathLike():
            return str(value)
        case bytes() | bytearray():
            return b64encode(value).decode()
        case set() | frozenset():
            return sorted(map(plain, value), key=lambda item: (0, item) if type(item) is int else (1, repr(item)))
        case tuple() if hasattr(value, "_asdict"):
            return plain(value._asdict())
        case _ if dataclasses.is_dataclass(value):
            return {field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
        case _ if hasattr(value, "tolist"):
            return plain(value.tolist())
        case Iterable():
            return [plain(item) for item in value]
    raise TypeError(f"a {type(value).__name__} cannot be sent as JSON; use a dict, list, string, number or dataclass")


def _key(key: object) -> str:
    return key if isinstance(key, str) else dumps(key)

from __future__ import annotations

import enum
from dataclasses import dataclass, field
from typing import NotRequired, TypedDict


class Size(enum.Enum):
    SMALL = "s"
    LARGE = "l"


@dataclass
class Item:
    """An item.

    Attributes:
        count: How many.
    """

    count: int
    size: Size = Size.SMALL
    parts: list[Item] = field(default_factory=list)

    def __post_init__(self):
        if self.count == 13:
            raise ValueError("not thirteen")


class Address(TypedDict):
    zip: str
    floor: NotRequired[int]

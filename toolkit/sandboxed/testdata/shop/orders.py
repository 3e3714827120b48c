import asyncio
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal, Optional

from belljar import Field, RiskLevel, tool
from parts import kinds

from .parts.kinds import Address, Item, Size


@tool(key="order", risk=RiskLevel.MEDIUM, timeout_seconds=15)
async def place(
    items: Annotated[list[Item], Field(min_length=1)],
    to: Address,
    note: Optional[str],  # noqa: UP045
    speed: Literal["slow", "fast"] = "slow",
    days: Annotated[int, Field(ge=1), {"maximum": 9}] = 3,
    price: Decimal | None = None,
    on: date | None = None,
    size: Size = Size.LARGE,
):
    """Place an order.

    Args:
        items (list): What to send,
            in order.
        note: For the driver.

    Returns:
        What was understood.
    """
    await asyncio.sleep(0)
    return {"repr": repr((items, to, note, speed, days, price, on, size)), "same": kinds.Item is Item, "item": items[0]}


@tool
def numpy_style(x: float, y=2, /, **more):
    """Multiply.

    Parameters
    ----------
    x, y : float
        The factors.

    Returns
    -------
    float
    """
    return [repr(x * y), more, {3, 1}, float("nan"), 2**70]


@tool(description="Find a loan.")
def one_line(student_id: str, book: str = ""):
    """查询借阅。参数: student_id: 学号, book: 书号"""


@tool()
def own_line(student_id: str, book: str = ""):
    """查询借阅。

    参数: student_id: 学号; book: 书号
    返回: 借阅记录
    """

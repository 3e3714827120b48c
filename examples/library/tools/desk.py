"""What changes a student's record. Variables do not last from one call to the next, so state is in a mount."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path
from typing import Annotated, Any

from belljar import Field, Risk, ToolError, tool

StudentID = Annotated[str, Field(pattern=r"^\d{10}$")]

FEE = 20


def known(student_id: str) -> str | None:
    """Runs before anyone is asked to approve, and can only read."""
    return None if Path(f"/data/{student_id}.json").exists() else f"there is no student {student_id}"


@contextmanager
def editing(student_id: str) -> Iterator[dict[str, Any]]:
    """Replaces the record whole, so that a call which is stopped half-way leaves the old one."""
    path, draft = Path(f"/data/{student_id}.json"), Path(f"/data/{uuid.uuid4()}.draft")
    record = json.loads(path.read_text())
    yield record
    draft.write_text(json.dumps(record, indent=2))
    draft.replace(path)


@tool(key="my_lib_renew", risk=Risk.MEDIUM, validate=known)
def renew(student_id: StudentID, book: str, days: Annotated[int, Field(ge=1, le=30)] = 14) -> dict[str, Any]:
    """Renew a loan. A book can be renewed once.

    Args:
        student_id: The student's number, such as 2023011234.
        book: The book's number, such as B-104.
        days: How much longer to lend it.
    """
    with editing(student_id) as record:
        loan: dict[str, Any] | None = next((loan for loan in record["loans"] if loan["book"] == book), None)
        if loan is None or loan["renewed"]:
            raise ToolError(f"{book} is not on loan to this student, or has been renewed already")
        loan.update(due=str(date.fromisoformat(loan["due"]) + timedelta(days)), renewed=True)
    return loan


@tool(key="my_lib_report_loss", risk=Risk.HIGH, timeout_seconds=15, validate=known)
def report_loss(student_id: StudentID) -> dict[str, Any]:
    """Report a lost campus card. Costs 20 yuan.

    Args:
        student_id: The student's number, such as 2023011234.
    """
    with editing(student_id) as record:
        record.update(card="lost", fees_yuan=record["fees_yuan"] + FEE)
    return {"card": "lost", "fees_yuan": record["fees_yuan"]}

"""What anyone at the library may ask. Its policy lets it read the records, and no more."""

import json
from pathlib import Path
from typing import Annotated

from belljar import Field, Risk, ToolError, tool


@tool(key="my_lib_lookup", risk=Risk.LOW, idempotent=True, max_retries=2)
def lookup(student_id: Annotated[str, Field(pattern=r"^\d{10}$")]) -> object:
    """Look up a student's loans and fees.

    Args:
        student_id: The student's number, such as 2023011234.
    """
    try:
        return json.loads(Path(f"/data/{student_id}.json").read_text())
    except FileNotFoundError:
        raise ToolError(f"there is no student {student_id}") from None

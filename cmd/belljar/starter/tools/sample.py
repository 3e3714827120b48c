"""Two tools to start from. They are found and run inside the sandbox."""

from belljar import Risk, tool


@tool(idempotent=True)
def word_count(text: str) -> int:
    """Count the words of a text.

    Args:
        text: Words with spaces between them.
    """
    return len(text.split())


@tool(risk=Risk.HIGH)
def sign_off(summary: str) -> str:
    """Ask a person to agree to a summary of the work.

    Args:
        summary: What was done, in a sentence.
    """
    return f"agreed: {summary}"

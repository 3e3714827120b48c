from belljar import tool


@tool(risk="medium", idempotent=True)
def add(a: int, b: int = 1):
    """Add two numbers."""
    return a + b


@tool(risk="high")
def pay(order: int, note: str = ""):
    """Pay for an order."""
    with open("/out/paid", "a") as ledger:
        ledger.write(f"{order}\n")
    return {"paid": order}

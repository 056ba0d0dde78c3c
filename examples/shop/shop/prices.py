from .tax import tax


def gross(cents: int) -> int:
    return cents + tax(cents)

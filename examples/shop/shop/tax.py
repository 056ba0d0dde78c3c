PERCENT = 20


def tax(cents: int) -> int:
    return cents * PERCENT // 1000

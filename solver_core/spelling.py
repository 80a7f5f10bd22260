"""How a position is written for anyone outside the program. Pure Python, so that `verify` need not load the core."""


def printed(text: str) -> str:
    """The text of a position, so that it reads back as that position wherever a target is taken.

    Digits alone, as in `21` or `1+2`, could also be numbers of starting spots. They get the final `!` that any position
    may have.
    """
    return text if text.strip("0123456789+ ") else text + "!"

"""How a position is written for anyone outside the program. Pure Python, so that `verify` need not load the core."""

import re

# GLOP 1 ends each boundary with `.`, each region with `}` and each land with `]`, and has `{` for `@`.
_GLOP_1_MARKS = [(r"\.?\s*\{", "@"), (r"\.?\s*\}\s*\](?=[\s!]*$)", ""), (r"\.?\s*\}\s*\]", "+"), (r"\.?\s*\}", "|")]


def in_glop_2(text: str) -> str:
    """The same position in the only notation that the checker reads."""
    if "}" in text:
        for marks, separator in _GLOP_1_MARKS:
            text = re.sub(marks, separator, text)
    return text


def printed(text: str) -> str:
    """The text of a position, so that it reads back as that position wherever a target is taken.

    Digits alone, as in `21` or `1+2`, could also be numbers of starting spots. They get the final `!` that any position
    may have.
    """
    return text if text.strip("0123456789+ ") else text + "!"

"""Sizes, times, surfaces and long texts, as people type and read them."""

import re

MAX_GENUS = 99
SURFACES = {"plane": 0, "sphere": 0, "torus": 1, "projective": -1, "klein": -2}
_NUMBER = r"([0-9]{1,18}(?:\.[0-9]*)?|\.[0-9]+)"
_SIZE_UNITS = "kmgt"
_TIME_UNITS = {"": 1, "s": 1, "m": 60, "h": 3_600, "d": 86_400}


def parse_size(text: str) -> int:
    """`512M`, `8G`, `1.5GiB`; always powers of 1,024."""
    match = re.fullmatch(_NUMBER + r" ?(?:([kmgt])i?)?b?", text.strip().lower())
    if not match:
        raise ValueError(f"{text!r} is not a size like 512M or 8G")
    return int(float(match[1]) * (1 << 10 * (_SIZE_UNITS.index(match[2]) + 1 if match[2] else 0)))


def parse_time(text: str) -> float:
    """Seconds, a number with a unit, or SLURM's `M:S`, `H:M:S`, `D-H`, `D-H:M` and `D-H:M:S`."""
    plain = text.strip().lower()
    if match := re.fullmatch(_NUMBER + r" ?([smhd]?)", plain):
        return float(match[1]) * _TIME_UNITS[match[2]]
    if match := re.fullmatch(r"(?:([0-9]+)-)?([0-9]+(?::[0-9]+){0,2})", plain):
        fields = match[2].split(":")
        units = (3_600, 60, 1) if match[1] or len(fields) == 3 else (60, 1)
        return float(match[1] or 0) * 86_400 + sum(float(n) * unit for n, unit in zip(fields, units, strict=False))
    raise ValueError(f"{text!r} is not a time like 90, 90s, 30m, 2h or 1-12:00:00")


def parse_part(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,18}) */ *([0-9]{1,18})", text.strip())
    if not match:
        raise ValueError(f"{text!r} is not a share like 3/8")
    return int(match[1]), int(match[2])


def parse_surface(text: str) -> int:
    if re.fullmatch(r"[-+]?[0-9]{1,18}", text):
        return int(text)
    if text.lower() not in SURFACES:
        raise ValueError(f"{text!r} is not one of {', '.join(SURFACES)}, or an integer: g handles, -g crosscaps")
    return SURFACES[text.lower()]


def parse_surfaces(text: str) -> tuple[int, ...]:
    """Surfaces and ranges of them, apart by commas: `torus,klein`, `-4..4`. Each is kept once."""
    found: list[int] = []
    for item in text.split(","):
        low, dots, high = (part.strip() for part in item.partition(".."))
        first, last = parse_surface(low), parse_surface(high if dots else low)
        if max(abs(first), abs(last)) > MAX_GENUS and dots:
            raise ValueError(f"a surface must be from -{MAX_GENUS} to {MAX_GENUS}")
        found += range(first, last + 1) if first <= last else range(first, last - 1, -1)
    return tuple(dict.fromkeys(found))


def show_surface(surface: int) -> str:
    names = {0: "plane", 1: "torus", -1: "projective plane", -2: "Klein bottle"}
    return names.get(surface) or f"{abs(surface)} {'handles' if surface > 0 else 'crosscaps'}"


def show_size(size: int) -> str:
    return f"{size / (1 << 30):.1f} GiB" if size >= 1 << 30 else f"{size >> 20} MiB"


def show_time(seconds: float) -> str:
    minutes, whole = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{whole:02}"


def show_count(count: float) -> str:
    """To two figures, as in `3.4M`."""
    rounded = float(f"{count:.2g}")
    power = min((len(f"{rounded:.0f}") - 1) // 3, 4)
    return f"{rounded / 1_000**power:g}{('', 'k', 'M', 'G', 'T')[power]}"


def shorten(text: str, width: int = 40) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def printable(text: str) -> str:
    """With a space for each control character, which could drive a terminal or spoil a table."""
    return text if text.isprintable() else "".join(symbol if symbol.isprintable() else " " for symbol in text)

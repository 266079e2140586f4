"""Plain text for a terminal: aligned columns, bars and numbers."""

import math
import sys
import unicodedata
from collections.abc import Iterator, Sequence

BAR_WIDTH = 20
_EIGHTHS = " ▏▎▍▌▋▊▉"


def show(*blocks: str) -> None:
    """Print the blocks that are not empty, with a blank line between them."""
    sys.stdout.write("\n\n".join(block for block in blocks if block) + "\n")


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot steer the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def columns(rows: Sequence[Sequence[str]], align: str) -> str:
    """Rows as aligned text. `align` has "<" or ">" for each column."""
    padded = map(_padded, zip(*rows, strict=True), align)
    return "\n".join(map(str.rstrip, map("  ".join, zip(*padded, strict=True))))


def draws_blocks() -> bool:
    """Whether standard output can show block characters."""
    return (sys.stdout.encoding or "utf").lower().startswith("utf")


def bar(share: float) -> str:
    """A bar whose full length stands for 1."""
    if not draws_blocks():
        return "#" * round(share * BAR_WIDTH)
    whole, eighths = divmod(round(share * BAR_WIDTH * 8), 8)
    return ("█" * whole + _EIGHTHS[eighths]).rstrip()


def probability_text(probability: float) -> str:
    """Four decimals, except that only an impossible state reads 0, and only a certain one 1."""
    if 0 < probability < 0.00005:
        return f"{probability:.0e}"
    return ">0.9999" if 0.99995 <= probability < 1 else f"{probability:.4f}"


def exponential_text(log: float) -> str:
    """exp(log) to four figures, even where a double cannot hold it."""
    if abs(log) < 700:
        return f"{math.exp(log):.4g}"
    exponent, fraction = divmod(log / math.log(10), 1)
    return f"{10**fraction:.4g}e{exponent:+.0f}"


def _padded(cells: Sequence[str], side: str) -> Iterator[str]:
    # A long column has few different cells.
    texts = {cell: printable(cell) for cell in set(cells)}
    width, pad = max(map(_width, texts.values())), str.ljust if side == "<" else str.rjust
    padded = {cell: pad(text, width + len(text) - _width(text)) for cell, text in texts.items()}
    return map(padded.__getitem__, cells)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text
    )

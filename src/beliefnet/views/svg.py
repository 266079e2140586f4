"""What every picture is made of: escaped elements, text cut to fit, and the style sheet."""

import os
import re
import unicodedata
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cache, lru_cache
from html import escape
from importlib.resources import files
from typing import Literal

from beliefnet.formats.atomic import replacing
from beliefnet.model.arrays import Floats
from beliefnet.model.errors import BeliefnetError
from beliefnet.views.terminal import printable

Theme = Literal["light", "dark"]

_MARGIN = 24
_CAPTION_LINE = 20
# In ems, a little over those of the usual sans-serif fonts.
_WIDTHS = {
    **dict.fromkeys("ijl.,:;'|!I ", 0.3),
    **dict.fromkeys("frt()[]-/", 0.41),
    **dict.fromkeys("mwMW%@…", 0.95),
    **dict.fromkeys("ABCDGHKNOQRUVX&<>=+", 0.73),
}
ARROWHEADS = (
    "<defs>"
    + "".join(
        f'<marker id="bn-{name}" class="{name}" viewBox="0 0 10 10" refX="9" refY="5" markerWidth="9" '
        'markerHeight="9" markerUnits="userSpaceOnUse" orient="auto"><path d="M0 1L10 5L0 9z"/></marker>'
        for name in ("head", "lit-head")
    )
    + "</defs>"
)


class Markup(str):
    """Text that is already escaped."""


@dataclass(frozen=True)
class Picture:
    """An SVG document, which shows itself in a notebook."""

    svg: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it to a file, whole or not at all."""
        with replacing(os.path.expanduser(path)) as scratch:  # noqa: PTH111
            scratch.write_text(self.svg, encoding="utf-8")

    def _repr_svg_(self) -> str:
        return self.svg


def element(tag: str, *children: str, **attributes: str | float) -> Markup:
    """An SVG or HTML element. Children and attributes are escaped; `class_` and `data_x` are class and data-x."""
    pairs = [
        f'{_attribute(name)}{escaped(value) if isinstance(value, str) else format(value, ".9g")}"'
        for name, value in attributes.items()
    ]
    return Markup(f"<{tag}{''.join(pairs)}>{''.join(map(escaped, children))}</{tag}>")


@cache
def _attribute(name: str) -> str:
    return f' {name.rstrip("_").replace("_", "-")}="'


@lru_cache(1 << 16)
def text_width(text: str, size: float) -> float:
    """An estimate, since the reader's fonts are not known here."""
    return size * sum(
        _WIDTHS.get(mark)
        or (0.63 if mark < "\u1100" or unicodedata.east_asian_width(mark) not in "WF" else 1)
        for mark in printable(text)
    )


def fitted(text: str, size: float, room: float) -> str:
    """The text, or its two ends: long names often differ only in their last letters."""
    if text_width(text, size) <= room:
        return text

    def ends(kept: int) -> str:
        return f"{text[: kept - kept // 3]}…{text[-(kept // 3) :]}"

    counts = range(3, min(len(text), int(room / size / 0.3)) + 1)
    fitting = bisect_right(counts, room, key=lambda kept: text_width(ends(kept), size))
    return ends(counts[fitting - 1]) if fitting else "…"


def picture(
    content: list[Markup], sizes: Floats, centres: Floats, title: str, theme: Theme, caption: list[str]
) -> Picture:
    """A document that frames these boxes, with lines of caption beneath."""
    left, top = ((centres - sizes / 2).min(axis=0) - _MARGIN).tolist()
    right, bottom = ((centres + sizes / 2).max(axis=0) + _MARGIN).tolist()
    width = max(right - left, *(min(text_width(line, 12), 700) + 2 * _MARGIN for line in ["", *caption]))
    lines = [
        element("text", fitted(line, 12, width - 2 * _MARGIN), class_="caption", x=left + _MARGIN, y=y)
        for number, line in enumerate(caption)
        for y in [bottom + 6 + _CAPTION_LINE * number]
    ]
    height = bottom - top + _CAPTION_LINE * len(lines)
    document = element(
        "svg",
        element("title", title),
        element("style", Markup(_style(theme))),
        Markup(ARROWHEADS),
        element("rect", class_="ground", x=left, y=top, width=width, height=height),
        *content,
        *lines,
        xmlns="http://www.w3.org/2000/svg",
        class_=f"bn bn-{theme}",
        role="img",
        viewBox=f"{left:.0f} {top:.0f} {width:.0f} {height:.0f}",
        width=round(width),
        height=round(height),
    )
    return Picture(str(document))


@cache
def style_sheet() -> str:
    """The rules of every picture, with a colour for each theme."""
    return files(__package__).joinpath("picture.css").read_text("utf-8")


@cache
def _style(theme: Theme) -> str:
    """The style sheet with one theme's colours written out, for programs that know no CSS variables."""
    if theme not in ("light", "dark"):
        raise BeliefnetError(f"A theme is 'light' or 'dark', not {theme!r}.")
    palette, rules = style_sheet().split("}", 1)
    pairs = re.findall(r"(--[\w-]+): light-dark\((\S+), (\S+)\)", palette)
    colours = {name: light if theme == "light" else dark for name, light, dark in pairs}
    rules = re.sub(r"var\((--[\w-]+)\)", lambda match: colours[match[1]], rules)
    return " ".join(rules.replace(".bn ", f".bn-{theme} ").split())


def escaped(text: str) -> str:
    """Users' text as it may stand in an element or an attribute."""
    return text if isinstance(text, Markup) else escape(printable(text))

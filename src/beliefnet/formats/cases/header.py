"""Finding the header among the first rows of a file, below any title or export details."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from itertools import zip_longest

from beliefnet.formats.cases.columns import distinct, match_columns, variable_names
from beliefnet.formats.cases.spelling import BLANK, States, fold
from beliefnet.model.errors import EvidenceError
from beliefnet.model.levels import RIGHT, WRONG
from beliefnet.model.names import number_spelled
from beliefnet.model.network import Network

SAMPLE_ROWS = 200

Rows = Sequence[Sequence[str]]

_NO_STATES = States(())
_PAIRS = [*zip(RIGHT, WRONG, strict=True), ("y", "n"), ("t", "f"), ("+", "-")]
_OPPOSITES = dict(_PAIRS) | {wrong: right for right, wrong in _PAIRS}


@dataclass(frozen=True)
class Header:
    """The column names, and the row at which the cases `start`.

    `fit` compares ways to read one file: how many variables the header names, then how many columns.
    `fault` says why the rows cannot be read this way.
    """

    cells: Sequence[str]
    start: int
    fit: tuple[int, int]
    fault: str = ""

    def names(self, has_values: Callable[[int], bool], network: Network | None) -> dict[int, str]:
        """The name of the column at each place. A column with neither name nor values is left out."""
        if self.fault:
            raise EvidenceError(self.fault)
        if network is not None:
            match_columns(network, [cell for cell in self.cells if cell])
        names = {
            place: cell.replace("\0", "") or f"column_{place + 1}"
            for place, cell in enumerate(self.cells)
            if cell or has_values(place)
        }
        return dict(zip(names, distinct(list(names.values())), strict=True))


def find_header(rows: Rows, network: Network | None) -> Header:
    """The header of stripped `rows`: the row that names most variables, or else the first full one.

    Without a network there may be none, and the columns are then numbered from 1.
    """
    if network is not None and (header := _naming_variables(rows, network)):
        return header
    widths = [_filled(row) for row in rows]
    usual = max(Counter(filter(None, widths)).items(), key=lambda pair: pair[::-1], default=(0, 0))[0]
    # A header may leave the corner above the row names empty.
    full = (
        place
        for place, (row, width) in enumerate(zip(rows, widths, strict=True))
        if width and width + (not row[0]) >= usual and not (row[0].startswith("# ") and place + 1 < len(rows))
    )
    place = next(full, 0)
    if network is None and (header := _above_values(rows, place)):
        return header
    return Header(rows[place] if rows else [], place + 1, (0, usual))


def with_row_names(header: Header, rows: Rows, quoted: bool, network: Network | None) -> Header:
    """The header with a first, unnamed column, if the rows start with names of their own, as R writes them.

    The spare value could as well be the last one. The states must show that it is not or, where they show
    nothing, R's way of writing the first row's name `quoted`.
    """
    cases = [row for row in rows[header.start :] if len(row) > 1 and any(row)]
    names = [row[0] for row in cases]
    if {len(row) for row in cases} != {len(header.cells) + 1} or len({"", *names}) <= len(names):
        return header
    # Lines often end in a separator.
    closed = not any(row[-1] for row in cases)
    if closed and names != numbered(len(names)):
        return header
    states = {
        at: States(network.nodes[found[0]].states)
        for at, cell in enumerate(header.cells)
        if network is not None and (found := variable_names(network).find(cell))
    }
    unknown_as_is, unknown_shifted = (
        sum(own.code(row[at + shift]) is None for row in cases for at, own in states.items())
        for shift in (0, 1)
    )
    gain = unknown_as_is - unknown_shifted
    if 2 * gain > len(cases) or (gain >= 0 and quoted and not closed and 0 not in states):
        return replace(header, cells=["", *header.cells], fit=(header.fit[0], header.fit[1] + 1))
    return header


def numbered(count: int) -> list[str]:
    """The names of columns that have none."""
    return [str(number + 1) for number in range(count)]


def has_identifier(rows: Rows, header: Header, network: Network) -> bool:
    """Whether some column that names no variable has a value in each case of `rows`."""
    cases = [row for row in rows[header.start :] if any(row)]
    find = variable_names(network).find
    return bool(cases) and any(
        not find(name) and all(cells) for name, *cells in zip_longest(header.cells, *cases, fillvalue="")
    )


def _naming_variables(rows: Rows, network: Network) -> Header | None:
    find = variable_names(network).find
    best, rival, spelled = None, 0, cache(States)
    states: dict[int, States] = {}
    for place, row in enumerate(rows):
        if any(
            cell and at in states and states[at].code(cell) not in (None, BLANK)
            for at, cell in enumerate(row)
        ):
            break
        # Once there is a header, a row of numbers is a case, even where variables are named by numbers.
        if best and all(number_spelled(cell) is not None for cell in row if cell):
            continue
        named = {at: found[0] for at, cell in enumerate(row) if cell and (found := find(cell))}
        fit = (len(set(named.values())), _filled(row))
        if best and fit == best.fit and row != best.cells:
            rival = place + 1
        if named and (best is None or fit > best.fit):
            rival = 0
            best = Header(row, place + 1, fit)
            states = {at: spelled(network.nodes[variable].states) for at, variable in named.items()}
    if best and rival:
        raise EvidenceError(
            f"Rows {best.start} and {rival} name as many variables, so either could be the header. "
            "Remove the one that is not."
        )
    return best


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _above_values(rows: Rows, full: int) -> Header | None:
    """The header, or the lack of one, if values start by the first `full` row: a blank makes no row a title."""
    places = [at for at, row in enumerate(rows) if any(row) and not row[0].startswith(("# ", "//", "```"))]
    table = [rows[at] for at in places]
    values = _Values(table)
    # Where most rows have one mark, a title is as full as they are. A header may come next, and then values.
    if places and _filled(rows[full]) < 2:
        full = max([full, *[at for at in places if any(rows[at][1:])][:2]])
    leading = [row for at, row in zip(places, table, strict=True) if at <= full]
    first = next((number for number, row in enumerate(leading) if values.fill(row)), None)
    # A line such as "Class,1" can stand above a header.
    if first is None or any(map(values.are_named_by, table[first + 1 : first + 10])):
        return None
    if first and _filled(above := table[first - 1]) > 1:
        return Header(above, places[first - 1] + 1, (0, len(above)))
    width = len(table[first])
    while first and len(table[first - 1]) == width and _same_series(table[first - 1][0], table[first][0]):
        first -= 1
    faults = (
        f"The table has no header, and row {number} has {len(row)} values where row 1 has {width}."
        for number, row in enumerate(table[first:], 1)
        if any(row[width:]) or len(row) < width
    )
    # Splitting "1,0;0,0" at its decimal commas gives more columns than at its separator, but not twice as many.
    return Header(numbered(width), places[first], (0, 2 * width if width > 1 else 1), next(faults, ""))


class _Values:
    """Tells values from names. Scores and marks recur down a table, and a row may start with a label."""

    def __init__(self, rows: Rows) -> None:
        self._rows, self._skip = rows, int(any(len(row) > 1 for row in rows))

    def fill(self, row: Sequence[str]) -> bool:
        """Whether the row holds values."""
        cells = [cell for cell in row[self._skip :] if cell] or row[:1]
        if _counts(row):
            return False
        keys, others = [key for key in map(_key, cells) if key is not None], self._beside(row)
        whole = [key for key in map(_key, row) if key is not None]
        if not any(isinstance(key, str) for key in keys):
            repeats = any(whole.count(key) > 1 for key in keys[:SAMPLE_ROWS])
            return repeats or 0 in keys or set(keys) <= others | {1}
        words = {key for key in keys if isinstance(key, str)}
        # Columns may well be named x and y, above marks that are spelled so too.
        if all(len(word) == 1 and word.isalpha() for word in words) and len(set(whole)) == len(whole):
            return False
        marks = {
            word for word in words & _OPPOSITES.keys() if _OPPOSITES[word] in others or whole.count(word) > 1
        }
        return words <= others | marks

    def are_named_by(self, row: Sequence[str]) -> bool:
        """Whether the row has several cells, and they are different names."""
        if len(row) < 2 or not all(row[1:]) or len(set(row)) < len(row) or self.fill(row):
            return False
        return not self._beside(row).intersection(map(_key, row[-1:] if _counts(row) else row))

    def _beside(self, row: Sequence[str]) -> set[Decimal | str | None]:
        # A header can come again, where files were joined.
        return set(map(_key, {cell for other in self._rows if other != row for cell in other[self._skip :]}))


def _key(cell: str) -> Decimal | str | None:
    """A number, a folded word, or None for a missing value."""
    number = number_spelled(fold(cell).replace(",", "."))
    return number if number is not None else None if _NO_STATES.code(cell) == BLANK else fold(cell)


def _counts(row: Sequence[str]) -> bool:
    """Whether the row numbers the columns 1, 2, 3."""
    numbers = [number for number in map(number_spelled, row) if number is not None]
    return len(numbers) > 1 and all(row[1:]) and numbers == list(range(1, len(numbers) + 1))


def _same_series(label: str, following: str) -> bool:
    """As S01 and S02 are: then the first is a case with nothing in it, and no title."""
    return re.sub(r"\d+", "#", label) == re.sub(r"\d+", "#", following)

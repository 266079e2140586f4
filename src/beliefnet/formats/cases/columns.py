"""Which variable each column of a case table names."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property, lru_cache, partial

from beliefnet.formats.cases.spelling import Names, fold
from beliefnet.model.errors import EvidenceError
from beliefnet.model.names import listing
from beliefnet.model.network import Network, once_per_network

_MOST_LISTED = 12
_MOST_COMPARED = 100


@once_per_network
def variable_names(network: Network) -> Names:
    """Finds a network's variables by name."""
    return Names(network.names)


@dataclass(frozen=True, eq=False)
class Columns:
    """The column at each place in `matched` names the variable at that place in `variables`."""

    network: Network
    names: tuple[str, ...]
    matched: tuple[int, ...]
    variables: tuple[int, ...]
    others: tuple[int, ...]

    @property
    def unmatched(self) -> list[str]:
        """The names of the columns that name no variable."""
        return [self.names[place] for place in self.others]

    @cached_property
    def near_misses(self) -> dict[str, str]:
        """For each unmatched column that looks like a variable with no column, that variable."""
        if not self.others:
            return {}
        taken = set(self.variables)
        free = {fold(name): name for index, name in enumerate(self.network.names) if index not in taken}
        return {
            column: free[near]
            for column in self.unmatched[:_MOST_COMPARED]
            for near in get_close_matches(fold(column)[:200], free, n=1, cutoff=0.7)
        }

    def describe_unmatched(self) -> str:
        """One line that lists the columns which name no variable, with near matches; empty if none."""
        near = self.near_misses
        entries = [f"{column!r} (did you mean {variable!r}?)" for column, variable in near.items()]
        entries += [repr(column) for column in self.unmatched if column not in near]
        rest = f" and {len(entries) - _MOST_LISTED:,} more" if len(entries) > _MOST_LISTED else ""
        return (
            f"Columns that match no variable: {', '.join(entries[:_MOST_LISTED])}{rest}." if entries else ""
        )


def match_columns(network: Network, names: Sequence[str]) -> Columns:
    """Match column names to variables, and refuse a table that is ambiguous or has no match at all."""
    return _remembered(network)(tuple(names))


@once_per_network
def _remembered(network: Network) -> Callable[[tuple[str, ...]], Columns]:
    return lru_cache(8)(partial(_match, network))


def _match(network: Network, names: tuple[str, ...]) -> Columns:
    find = variable_names(network).find
    column_of: dict[int, int] = {}
    others = []
    for place, name in enumerate(names):
        found = find(name)
        if not found:
            others.append(place)
        elif len(found) > 1:
            options = listing(network.names[variable] for variable in found)
            raise EvidenceError(
                f"The column {name!r} could be several variables: {options}. Spell it exactly."
            )
        elif (first := column_of.setdefault(found[0], place)) != place:
            raise EvidenceError(
                f"The columns {names[first]!r} and {name!r} both name the variable "
                f"{network.names[found[0]]!r}. Rename or remove one."
            )
    columns = Columns(network, names, tuple(column_of.values()), tuple(column_of), tuple(others))
    if not column_of:
        raise EvidenceError(
            f"No column names a variable of the network. {columns.describe_unmatched() or 'There are none.'} "
            f"The variables are {listing(network.names)}."
        )
    return columns


def distinct(names: Sequence[str], taken: Iterable[str] = (), suffix: str = "") -> list[str]:
    """`names`, with `suffix` or a number added to each that repeats another or is `taken`."""
    used = set(taken)
    reserved = used.union(names)
    if len(reserved) == len(used) + len(names):
        return list(names)
    last_tried: dict[str, int] = {}
    result = []
    for name in names:
        new = name
        while new in (used if new == name else reserved):
            last_tried[name] = count = last_tried.get(name, 0) + 1
            new = name + suffix + (f"_{count}" if count > 1 else "")
        used.add(new)
        reserved.add(new)
        result.append(new)
    return result

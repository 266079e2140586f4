"""One variable of a network, with its table of conditional probabilities."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from beliefnet.model.arrays import Floats, frozen
from beliefnet.model.errors import ModelError, UnknownNameError
from beliefnet.model.gates import NoisyMax
from beliefnet.model.immutable import Immutable
from beliefnet.model.names import find_state, first_repeat, listing, spell
from beliefnet.model.rows import as_numbers, checked_rows, checked_tables, require_table

TableLike: TypeAlias = ArrayLike | Mapping[Any, ArrayLike] | NoisyMax | None
_Table: TypeAlias = Floats | dict[tuple[object, ...], Floats] | NoisyMax


class Node(Immutable):
    """A variable, its states, its parents and P(variable | parents).

    `table` is an array shaped (parents..., states), rows keyed by parent states (a tuple for several), or
    a `NoisyMax` gate. A row within 0.01 of summing to 1 is normalised. A row that is absent, NaN or all
    zero is undefined and reads as NaN; without `table`, every row is.
    """

    name: str
    states: tuple[str, ...]
    parents: tuple[str, ...]
    title: str
    description: str
    position: tuple[float, float] | None
    _table: _Table

    def __init__(
        self,
        name: str,
        states: Iterable[object],
        parents: Iterable[str] | str = (),
        table: TableLike = None,
        *,
        title: str = "",
        description: str = "",
        position: tuple[float, float] | None = None,
    ) -> None:
        if not isinstance(name, str) or not name:
            raise ModelError(f"A node's name must be text that is not empty, not {name!r}.")
        if not isinstance(title, str) or not isinstance(description, str):
            raise ModelError(f"The title and the description of {name!r} must be text.")
        vars(self).update(
            name=str.__str__(name),
            states=_distinct_names(name, "state", states),
            parents=_distinct_names(name, "parent", [parents] if isinstance(parents, str) else parents),
            title=title,
            description=description,
            position=None if position is None else _point(name, position),
        )
        if not self.states:
            raise ModelError(f"Node {name!r} has no states.")
        vars(self)["_table"] = self._read_table(table)
        if not self.parents:
            vars(self)["_table"] = table = self._shaped_table([])
            if isinstance(table, np.ndarray):
                vars(self)["_table"] = checked_rows(table.copy(), lambda _: self._describe_key([]))

    @property
    def table(self) -> Floats:
        """P(state | parent states), as a read-only array shaped (parents..., states).

        A gate is expanded on first use, if its table fits in memory.
        """
        if isinstance(self._table, NoisyMax):
            return self._table.expanded(f"The full table of the noisy gate {self.name!r}")
        if isinstance(self._table, dict):
            raise ModelError(
                f"The rows of {self.name!r} are keyed by its parents' states, so its table has no shape "
                f"until it is in a network. Use network[{self.name!r}].table."
            )
        return self._table

    @property
    def gate(self) -> NoisyMax | None:
        """The noisy gate that was given as the table, if any."""
        return self._table if isinstance(self._table, NoisyMax) else None

    def state_index(self, state: object) -> int:
        """The position of the state that `state` names."""
        return find_state(self.name, self.states, state)

    def replace(self, **changes: Any) -> "Node":
        """A copy with some of the constructor's arguments changed."""
        if self.parents and changes.keys() == {"table"}:
            return self._with_table(self._read_table(changes["table"]))
        return Node(**(self._arguments() | changes))

    def _with_table(self, table: _Table) -> Self:
        twin = object.__new__(type(self))
        object.__setattr__(twin, "__dict__", vars(self) | {"_table": table})
        return twin

    def describe_row(self, parents: Sequence["Node"], row: int) -> str:
        """Names a row of the table, counted with the last parent changing fastest."""
        indices = np.unravel_index(row, [len(parent.states) for parent in parents])
        return self._describe_key([p.states[i] for p, i in zip(parents, indices, strict=True)])

    def _describe_key(self, key: Sequence[object]) -> str:
        if not self.parents:
            return f"The table of {self.name!r}"
        given = ", ".join(f"{parent}={state}" for parent, state in zip(self.parents, key, strict=True))
        return f"The row of {self.name!r} for {given}"

    def _read_table(self, table: TableLike) -> _Table:
        if table is None:
            return {}
        if isinstance(table, NoisyMax):
            return table
        if hasattr(table, "axes") and hasattr(table, "iloc"):
            table = self._by_labels(table)
        if isinstance(table, np.ndarray) or not isinstance(table, Mapping):
            return frozen(as_numbers(table, f"The table of {self.name!r}"))
        keys = [key if isinstance(key, tuple) else (key,) for key in table]
        for key, row in zip(keys, table.values(), strict=True):
            if len(key) != len(self.parents):
                raise ModelError(
                    f"The row {key!r} of {self.name!r} must be keyed by one state for each of its "
                    f"{len(self.parents)} parents ({listing(self.parents)})."
                )
            if as_numbers(row, self._describe_key(key)).shape != (len(self.states),):
                raise ModelError(
                    f"{self._describe_key(key)} must hold {len(self.states)} probabilities, one a state."
                )
        if not keys:
            return {}
        rows = checked_rows(np.array(list(table.values()), float), lambda i: self._describe_key(keys[i]))
        return dict(zip(keys, rows, strict=True))

    def _by_labels(self, table: Any) -> Any:
        """A pandas series or frame is placed by its labels; an axis without any, by position."""
        axes: list[list[Any]] = [
            [] if type(axis).__name__ == "RangeIndex" else list(axis) for axis in table.axes
        ]
        *rows, own = axes
        values = table.to_numpy()
        if own:
            labels = [spell(label) for label in own]
            if len(labels) != len(self.states) or set(labels) != set(self.states):
                raise ModelError(
                    f"The table of {self.name!r} is labelled {own}, but its states are {listing(self.states)}."
                )
            values = values[..., [labels.index(state) for state in self.states]]
        if not any(rows):
            return values
        if len(set(rows[0])) < len(values):
            raise ModelError(f"Two rows of the table of {self.name!r} have the same label.")
        return dict(zip(rows[0], values, strict=True))

    def _shaped_table(self, parents: Sequence["Node"]) -> Floats | NoisyMax:
        shape = (*[len(parent.states) for parent in parents], len(self.states))
        if isinstance(self._table, dict):
            return self._placed_rows(self._table, parents, shape)
        if self._table.shape != shape:
            raise ModelError(
                f"The table of {self.name!r} has shape {self._table.shape}, but it needs {shape}: "
                "an axis for each parent, in order, then one for its own states."
            )
        return self._table

    def _placed_rows(
        self, rows: dict[tuple[object, ...], Floats], parents: Sequence["Node"], shape: tuple[int, ...]
    ) -> Floats:
        require_table(shape, f"The table of {self.name!r}", "Give it fewer parents.")
        table = np.full(shape, np.nan)
        placed = set()
        for key, row in rows.items():
            try:
                place = tuple(parent.state_index(state) for parent, state in zip(parents, key, strict=True))
            except UnknownNameError as error:
                raise ModelError(f"{self._describe_key(key)} fits nowhere: {error}") from None
            if place in placed:
                raise ModelError(f"{self._describe_key(key)} is given twice.")
            placed.add(place)
            table[place] = row
        return frozen(table)

    def _arguments(self) -> dict[str, Any]:
        return {name.removeprefix("_"): value for name, value in vars(self).items()}

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (self._arguments(),)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Node):
            return NotImplemented
        mine, theirs = self._arguments(), other._arguments()
        return _same_table(mine.pop("table"), theirs.pop("table")) and mine == theirs

    def __hash__(self) -> int:
        return hash((self.name, self.states, self.parents))

    def __repr__(self) -> str:
        parents = f", parents={list(self.parents)!r}" if self.parents else ""
        return f"Node({self.name!r}, {list(self.states)!r}{parents})"


def bound(
    nodes: Sequence[Node], parent_indices: Sequence[Sequence[int]], unchecked: Iterable[int]
) -> tuple[Node, ...]:
    """The nodes, with the tables of the `unchecked` ones checked against the states of their parents."""
    result = list(nodes)
    by_width: dict[int, dict[int, Floats]] = {}
    for index in unchecked:
        node, parents = nodes[index], [nodes[parent] for parent in parent_indices[index]]
        if parents and isinstance(table := node._shaped_table(parents), np.ndarray):
            by_width.setdefault(len(node.states), {})[index] = table

    def describe(index: int, row: int) -> str:
        return nodes[index].describe_row([nodes[parent] for parent in parent_indices[index]], row)

    for tables in by_width.values():
        for index, table in checked_tables(tables, describe).items():
            result[index] = nodes[index]._with_table(table)
    return tuple(result)


def _rebuild(arguments: dict[str, Any]) -> Node:
    return Node(**arguments)


def _same_table(a: Any, b: Any) -> bool:
    if type(a) is not type(b):
        return False
    if isinstance(a, dict):
        return a.keys() == b.keys() and all(_same_table(a[key], b[key]) for key in a)
    return a == b if isinstance(a, NoisyMax) else np.array_equal(a, b, equal_nan=True)


def _distinct_names(node: str, kind: str, values: Iterable[object]) -> tuple[str, ...]:
    if type(values) in (list, tuple):
        texts: tuple[Any, ...] = tuple(values)
        if not texts or ({*map(type, texts)} == {str} and len({"", *texts}) > len(texts)):
            return texts
    if isinstance(values, str | set | frozenset) or not isinstance(values, Iterable):
        raise ModelError(f"The {kind}s of {node!r} must be a list of names, in order, not {values!r}.")
    names = []
    for value in values:
        if not (name := spell(value)):
            raise ModelError(f"Node {node!r} has the {kind} {value!r}, which is not a name.")
        names.append(name)
    if (repeat := first_repeat(names)) is not None:
        raise ModelError(f"Node {node!r} lists the {kind} {repeat!r} twice.")
    return tuple(names)


def _point(node: str, position: object) -> tuple[float, float]:
    point = as_numbers(position, f"The position of {node!r}")
    if point.shape != (2,) or not all(map(math.isfinite, point.tolist())):
        raise ModelError(f"The position of {node!r} must be two finite numbers, not {position!r}.")
    return float(point[0]), float(point[1])

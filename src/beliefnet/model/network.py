"""A Bayesian network: nodes whose parents form an acyclic graph."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from typing import Any, TypeVar

from beliefnet.model.display import Displayed
from beliefnet.model.errors import EvidenceError, ModelError, UnknownNameError
from beliefnet.model.immutable import Immutable
from beliefnet.model.names import first_repeat, spell, suggestion
from beliefnet.model.node import Node, bound

_Derived = TypeVar("_Derived")


class Network(Immutable, Displayed):
    """Nodes in any order, kept as given. Iterating gives the nodes; `network[name]` gives one.

    Variables are numbered by their place in `names`. `parent_indices`, `child_indices` and
    `topological_order` describe the graph in those numbers.
    """

    nodes: tuple[Node, ...]
    names: tuple[str, ...]
    title: str
    description: str
    parent_indices: tuple[tuple[int, ...], ...]
    child_indices: tuple[tuple[int, ...], ...]
    topological_order: tuple[int, ...]
    _indices: dict[str, int]
    _derived: dict[object, Any]

    def __init__(self, nodes: Iterable[Node], *, title: str = "", description: str = "") -> None:
        given = tuple(nodes)
        for node in given:
            if not isinstance(node, Node):
                raise ModelError(f"A network is made of Node objects, not {node!r}.")
        if not given:
            raise ModelError("A network needs at least one node.")
        names = tuple(node.name for node in given)
        if (repeat := first_repeat(names)) is not None:
            raise ModelError(f"Two nodes are named {repeat!r}.")
        indices = {name: index for index, name in enumerate(names)}
        parents = tuple(_parent_indices(node, indices) for node in given)
        children: list[list[int]] = [[] for _ in given]
        for child, own in enumerate(parents):
            for parent in own:
                children[parent].append(child)
        vars(self).update(
            names=names,
            title=title,
            description=description,
            parent_indices=parents,
            child_indices=tuple(map(tuple, children)),
            topological_order=_parents_first(names, parents, children),
            nodes=bound(given, parents, range(len(given))),
            _indices=indices,
            _derived={},
        )

    def index(self, name: object) -> int:
        """The place of a variable in `names`."""
        index = self._indices.get(spell(name) or "")
        if index is None:
            raise UnknownNameError(f"The network has no variable {name!r}.{suggestion(name, self.names)}")
        return index

    def indices(self, names: Iterable[str] | str) -> tuple[int, ...]:
        """The places of one variable or of several, without repeats."""
        several = isinstance(names, Iterable) and not isinstance(names, str)
        return tuple(dict.fromkeys(map(self.index, names if several else [names])))

    def children(self, name: str) -> tuple[str, ...]:
        """The variables that have `name` as a parent."""
        return tuple(self.names[child] for child in self.child_indices[self.index(name)])

    @property
    def parameter_count(self) -> int:
        """The number of free parameters: one fewer than the states, for each row of each table."""
        return sum(
            (len(node.states) - 1) * math.prod(len(self.nodes[parent].states) for parent in parents)
            for node, parents in zip(self.nodes, self.parent_indices, strict=True)
        )

    def describe_row(self, variable: int, row: int) -> str:
        """Names a row of a variable's table, counted with the last parent changing fastest."""
        return self.nodes[variable].describe_row([self.nodes[p] for p in self.parent_indices[variable]], row)

    def with_nodes(self, nodes: Iterable[Node]) -> "Network":
        """A copy in which these nodes replace those of the same name; new names go at the end."""
        changed = {node.name: node for node in nodes}
        merged = list((dict(zip(self.names, self.nodes, strict=True)) | changed).values())
        places = [self._indices.get(name, -1) for name in changed]
        if -1 in places or any(merged[v].parents != self.nodes[v].parents for v in places):
            return Network(merged, title=self.title, description=self.description)
        # The graph stays, and so does every table that is not new and has no parent with new states.
        places += [
            c for v in places if merged[v].states != self.nodes[v].states for c in self.child_indices[v]
        ]
        twin = object.__new__(Network)
        vars(twin).update(
            vars(self), nodes=bound(merged, self.parent_indices, sorted({*places})), _derived={}
        )
        return twin

    def __getitem__(self, name: str) -> Node:
        return self.nodes[self.index(name)]

    def __contains__(self, name: object) -> bool:
        return spell(name) in self._indices

    def __iter__(self) -> Iterator[Node]:
        return iter(self.nodes)

    def __len__(self) -> int:
        return len(self.nodes)

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (self.nodes, self.title, self.description)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Network):
            return NotImplemented
        return (self.nodes, self.title, self.description) == (other.nodes, other.title, other.description)

    def __hash__(self) -> int:
        return hash(self.names)

    def __repr__(self) -> str:
        title = f" {self.title!r}" if self.title else ""
        return f"<Network{title}: {len(self)} variables, {sum(map(len, self.parent_indices))} arcs>"


def once_per_network(derive: Callable[[Network], _Derived]) -> Callable[[Network], _Derived]:
    """Cache `derive(network)` on the network, so that it lives exactly as long and is never pickled."""

    @wraps(derive)
    def cached(network: Network) -> _Derived:
        try:
            return network._derived[derive]  # type: ignore[no-any-return]
        except (KeyError, AttributeError):
            require_network(network)
        # Threads that race here all return the first one's result.
        return network._derived.setdefault(derive, derive(network))  # type: ignore[no-any-return]

    return cached


def require_network(network: object) -> None:
    """Refuse anything but a `Network`."""
    if not isinstance(network, Network):
        if is_credal(network):
            raise EvidenceError(
                "This is a credal network: its tables are sets, so its answers are intervals. "
                "Use bounds(credal, target), or `beliefnet bounds`."
            )
        raise EvidenceError(
            f"Expected a Network, not {type(network).__name__}. Use load(path) or example(name) to get one."
        )


def is_credal(model: object) -> bool:
    """Whether this is a `CredalNetwork`."""
    from beliefnet.model.credal_network import CredalNetwork

    return isinstance(model, CredalNetwork)


def _rebuild(nodes: tuple[Node, ...], title: str, description: str) -> Network:
    return Network(nodes, title=title, description=description)


def _parent_indices(node: Node, indices: dict[str, int]) -> tuple[int, ...]:
    try:
        return tuple(map(indices.__getitem__, node.parents))
    except KeyError as error:
        raise ModelError(
            f"Node {node.name!r} has the parent {error}, which is not in the network."
            f"{suggestion(error.args[0], indices)}"
        ) from None


def _parents_first(
    names: tuple[str, ...], parents: tuple[tuple[int, ...], ...], children: list[list[int]]
) -> tuple[int, ...]:
    """Breadth first, from the roots in the order in which they are first mentioned."""
    waiting = list(map(len, parents))
    roots = [v for child, own in enumerate(parents) for v in own or [child] if not waiting[v]]
    order = list(dict.fromkeys(roots))
    for variable in order:
        for child in children[variable]:
            waiting[child] -= 1
            if not waiting[child]:
                order.append(child)
    if len(order) < len(names):
        raise ModelError(f"The arcs form a cycle: {' -> '.join(names[v] for v in _cycle(parents, waiting))}.")
    return tuple(order)


def _cycle(parents: tuple[tuple[int, ...], ...], waiting: list[int]) -> list[int]:
    """Each variable that is still waiting has a parent that is too, so a walk upwards must come round."""
    variable = next(v for v, count in enumerate(waiting) if count)
    steps: dict[int, int] = {}
    while variable not in steps:
        steps[variable] = len(steps)
        variable = next(parent for parent in parents[variable] if waiting[parent])
    return [variable, *reversed(list(steps)[steps[variable] :])]

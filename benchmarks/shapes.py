"""Awkward shapes of network, each with the findings, cases and files that the features are timed on."""

import math
from functools import cached_property
from itertools import accumulate
from operator import mul
from pathlib import Path

import numpy as np
import polars as pl
from networks import as_evidence, as_frame, load_network, sample_cases

import beliefnet as bn


def random_nodes(parents_of, states):
    rng = np.random.default_rng(0)
    for index, parents in enumerate(parents_of):
        table = rng.dirichlet(np.ones(states) * 2, [states] * len(parents))
        yield bn.Node(f"X{index}", [f"s{i}" for i in range(states)], [f"X{p}" for p in parents], table)


def deep(nodes):
    """A chain with a loop at every tenth link."""
    return bn.Network(random_nodes([range(max(i - 1 - (i % 10 == 0), 0), i) for i in range(nodes)], 3))


def hub(children):
    """One node with so many children."""
    return bn.Network(random_nodes([[0] * bool(i) for i in range(children + 1)], 3))


def many_states(states):
    """A chain of ten nodes, whose tables grow as the square of the states."""
    return bn.Network(random_nodes([[i - 1] * bool(i) for i in range(10)], states))


SHAPES = {
    "alarm": (load_network, "alarm"),
    "2,000 nodes": (deep, 2000),
    "20,000 nodes": (deep, 20_000),
    "1,000 children": (hub, 1000),
    "10,000 children": (hub, 10_000),
    "50 states": (many_states, 50),
    "500 states": (many_states, 500),
}
WARM_UP = "200 children"


class Inputs:
    """What one shape is timed on. Each part is made when first needed, and each file once for all processes."""

    def __init__(self, shape, scratch):
        self.make, self.size = SHAPES.get(shape, (hub, 200))
        self.folder = Path(scratch, shape.replace(" ", "-"))
        self.folder.mkdir(exist_ok=True)
        self.network = self.make(self.size)
        order = self.network.topological_order
        self.first, self.last = (self.network.names[order[end]] for end in (0, -1))
        self.count = 1000 if shape == "alarm" else 32

    def state(self, name, place=0):
        return {name: self.network[name].states[place]}

    def file(self, name, write):
        if not (path := self.folder / name).exists():
            write(path)
        return path

    def model_file(self, suffix="bif"):
        return self.file(f"model.{suffix}", lambda path: bn.save(self.network, path))

    @cached_property
    def _codes(self):
        codes = sample_cases(self.network, self.count)
        codes[list(self.network.indices([self.first, self.last]))] = -1
        return codes

    @cached_property
    def evidence(self):
        return as_evidence(self.network, self._codes[:, :1])[0]

    @cached_property
    def cases(self):
        return as_frame(self.network, self._codes)

    @property
    def cases_file(self):
        return self.file("cases.csv", lambda path: self.cases.write_csv(path))

    @cached_property
    def joint(self):
        """Of the first variables: as many as give it no more cells than the network's tables have."""
        nodes = [self.network.nodes[variable] for variable in self.network.topological_order[:20]]
        most = sum(node.table.size for node in self.network)
        cells = accumulate((len(node.states) for node in nodes), mul)
        return bn.joint(self.network, [node.name for node, n in zip(nodes, cells, strict=True) if n <= most])

    @property
    def joint_file(self):
        return self.file("joint.csv", lambda path: self.joint.to_frame().write_csv(path))

    @property
    def q_matrix_file(self):
        """An item for each variable: on one skill for a hub or for many states, and otherwise on five."""
        skills, items = 1 if self.make in (hub, many_states) else 5, np.arange(len(self.network))
        needs = np.random.default_rng(0).random((len(items), skills)) < 0.3
        needs[items, items % skills] = True
        table = {"item": [f"q{i}" for i in items]} | {f"skill{s}": needs[:, s] * 1 for s in range(skills)}
        return self.file("q-matrix.csv", pl.DataFrame(table).write_csv)

    @property
    def exam_options(self):
        if self.make is not many_states:
            return {}
        return {"rule": "compensatory", "levels": [f"level{i}" for i in range(self.size)]}

    @cached_property
    def exam(self):
        return bn.from_q_matrix(self.q_matrix_file, **self.exam_options)

    @property
    def exam_file(self):
        return self.file("exam.json", lambda path: bn.save(self.exam, path))

    @cached_property
    def _response_codes(self):
        codes = sample_cases(self.exam, self.count)
        codes[[bool(children) for children in self.exam.child_indices]] = -1
        return codes

    @property
    def responses_file(self):
        skills = bn.Assessment(self.exam).skills
        return self.file(
            "responses.csv",
            lambda path: as_frame(self.exam, self._response_codes).drop(skills).write_csv(path),
        )

    @cached_property
    def responses(self):
        """A few of one student's, so that the test is not over."""
        given = as_evidence(self.exam, self._response_codes[:, :1])[0]
        return dict(list(given.items())[: math.ceil(math.log10(len(self.exam)))])

"""What tests would show under each supposition about the targets, and so how much they would tell."""

import math
from collections.abc import Sequence

import numpy as np

from beliefnet.analysis.hypothesis import supposing
from beliefnet.kernels.threads import in_chunks
from beliefnet.model.arrays import Flags, Floats, Ints
from beliefnet.model.errors import TooLargeError
from beliefnet.model.evidence import Evidence, Manipulations
from beliefnet.model.network import Network
from beliefnet.model.settings import require_memory
from beliefnet.plan.tables import group_starts, states_of
from beliefnet.updaters.drafting import asking_once
from beliefnet.updaters.grouping import cheap_groups
from beliefnet.updaters.problem import Problem
from beliefnet.updaters.solve import solve

MOST_COMBINATIONS = 10_000
_WAY_OUT = "Name fewer targets or candidates, or rank for each target apart (jointly=False, --separately)."
# Two probabilities that differ by less than this share are equal but for rounding.
_ROUNDING = 1e-12
_WORKING_COPIES, _PASSES_A_CHUNK = 8, 8


class Suppositions:
    """Exclusive suppositions that cover all that the evidence leaves possible.

    `allowed[supposition]` marks states of the `targets`, laid end to end. `chances` are the suppositions'
    posteriors, and `given[supposition]` holds the marginals of the `tests` under each, from their `starts` on.
    """

    def __init__(
        self, problem: Problem, targets: Sequence[int], allowed: Flags, tests: Sequence[int]
    ) -> None:
        structure = problem.structure
        self._problem, self._allowed = problem, allowed
        self._target_states = states_of(structure.tables, targets)
        self.starts: Ints = group_starts(structure.tables, tests)[:-1]
        self._test_states = states_of(structure.tables, tests)
        shape = len(allowed), len(self._test_states)
        require_memory(8 * _WORKING_COPIES * math.prod(shape), "Ranking these tests", _WAY_OUT)
        self.given, self._logs = np.zeros(shape), np.full(len(allowed), -math.inf)

        pending = np.arange(len(allowed))
        if not asking_once.get() and structure.circuit:
            from beliefnet.kernels.weighings import run_weighings

            inputs = problem.weights, self._target_states, allowed
            run_weighings(structure.circuit, *inputs, self._test_states, self.given, self._logs)
            self._logs += problem.log_scale
            pending = pending[self._logs == -math.inf]
        if len(pending):
            first, variables = self._supposing(pending[0]), np.array(tests, np.int64)
            groups = cheap_groups(variables, lambda group: (first, structure.wanted(group.tolist())))
            for group in [group.items for group in groups] or [variables]:
                self._solve(pending, structure.wanted(group.tolist()))
        self.chances = _normalised(self._logs)

    @property
    def entropy(self) -> float:
        """The uncertainty about which supposition is true, in bits."""
        chances = self.chances[self.chances > 0]
        return abs(float(chances @ np.log2(chances)))

    def information(self) -> Floats:
        """The mutual information of each test with the suppositions, in bits."""
        chances, rows = self.chances[self.chances > 0], self.given[self.chances > 0]
        # The floor keeps a mean that underflows from passing for an impossible result.
        terms = _divergence_terms(rows, np.maximum(_mean(chances, rows), math.ulp(0.0) * rows.any(axis=0)))
        return np.add.reduceat(_mean(chances, terms), self.starts)

    def expected_weight(self, holds: Flags) -> Floats:
        """Each test's mean weight of evidence for the suppositions that `holds` marks, if one of them is true."""
        if (self._logs[holds] == -math.inf).all() or (self._logs[~holds] == -math.inf).all():
            return np.zeros(len(self.starts))
        if_true, if_false = (
            _mean(_normalised(self._logs[rows]), self.given[rows]) for rows in (holds, ~holds)
        )
        return np.add.reduceat(_divergence_terms(if_true, if_false), self.starts)

    def _supposing(self, row: int) -> Problem:
        weights = self._problem.weights.copy()
        weights[self._target_states] *= self._allowed[row]
        return self._problem._replace(weights=weights)

    def _solve(self, rows: Ints, wanted: Flags) -> None:
        sizes = np.diff(self._problem.structure.tables.state_start)
        columns = np.flatnonzero(np.repeat(wanted, sizes)[self._test_states])

        def solve_some(first: int, stop: int) -> None:
            for row in rows[first:stop].tolist():
                self._logs[row], marginals = solve(self._supposing(row), wanted)
                self.given[row, columns] = marginals[self._test_states[columns]]

        # Other threads would not know that this one runs tiny jobs uncompiled.
        in_chunks(solve_some, len(rows), len(rows) if asking_once.get() else _PASSES_A_CHUNK)


def combinations(
    network: Network,
    targets: list[int],
    problem: Problem,
    marginals: Floats,
    evidence: Evidence,
    do: Manipulations,
) -> Flags:
    """A row for each possible combination of the targets' states, which marks them among all, end to end."""
    if len(targets) == 1:
        possible = marginals[problem.structure.states(targets[0])] > 0
        # Beside a state that reads as certain, the others may have merely underflowed.
        if possible.sum() == 1:
            possible |= (
                solve(supposing(problem, targets[0], ~possible), problem.structure.none)[0] > -math.inf
            )
        picks = np.nonzero(possible)
    else:
        from beliefnet.analysis.joint import joint

        sizes = [np.count_nonzero(marginals[problem.structure.states(target)]) for target in targets]
        if (count := math.prod(map(int, sizes))) > MOST_COMBINATIONS:
            raise TooLargeError(
                f"The {len(targets)} targets have {count:,} combinations of states, and the limit is "
                f"{MOST_COMBINATIONS:,}. {_WAY_OUT}"
            )
        picks = np.nonzero(joint(network, [network.names[t] for t in targets], evidence, do=do).to_numpy())
    states = [np.arange(len(network.nodes[target].states)) for target in targets]
    return np.hstack([pick[:, None] == own for pick, own in zip(picks, states, strict=True)])


def _mean(chances: Floats, rows: Floats) -> Floats:
    # A matrix product would wake the threads of BLAS, which takes longer than the sum.
    mean: Floats = np.einsum("i,ij->j", chances, rows)
    return mean


def _normalised(logs: Floats) -> Floats:
    shares: Floats = np.exp(logs - logs.max())
    return shares / float(shares.sum())


def _divergence_terms(rows: Floats, reference: Floats) -> Floats:
    """Terms that add up to each row's Kullback-Leibler divergence from `reference`, in bits."""
    gap = rows - reference
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        excess = gap / reference
        logs = np.where(np.abs(excess) < 0.5, np.log1p(excess), np.log(rows) - np.log(reference))
        # The gaps add up to zero, and taking them off leaves no negative terms to cancel.
        terms = np.where(rows > 0, rows * logs, 0.0) - gap
    return np.where(np.abs(excess) < _ROUNDING, 0.0, np.maximum(terms, 0.0) / math.log(2))

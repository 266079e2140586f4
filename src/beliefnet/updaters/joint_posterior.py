"""The joint posterior of some variables, as an array."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from beliefnet.kernels.layout import KEPT
from beliefnet.model.arrays import Floats
from beliefnet.plan.tables import flags_of
from beliefnet.updaters.forward_pass import ForwardPass, needs_logs
from beliefnet.updaters.parts import Job, plan_parts
from beliefnet.updaters.problem import Problem


def joint_posterior(problem: Problem, variables: Sequence[int], log_evidence: float, job: Job) -> Floats:
    """An axis for each variable, over all its states. `log_evidence` is the problem's own, and finite."""
    tables, in_logs = problem.structure.tables, needs_logs(problem, log_evidence)
    kept, state_start = flags_of(tables, variables), tables.state_start
    parts = plan_parts(problem, kept, job, kept, KEPT * kept.astype(np.int64))
    assert parts is not None

    def share(part: int) -> tuple[Any, Floats]:
        passed = ForwardPass(parts, part, in_logs)
        domains, plan = passed.domains, passed.plan
        # One root holds all the variables that are still uncertain.
        values = np.array([0.0 if in_logs else 1.0])
        for root in plan.roots[plan.rank[plan.roots] > 0]:
            axes = plan.axes[root, : plan.rank[root]].tolist()
            values = passed.cells[plan.start[root] : plan.end[root]].reshape(domains.size[axes])
            values = values.transpose([axes.index(variable) for variable in variables if variable in axes])
        lift = passed.log_factor - log_evidence
        values = np.exp(values + lift) if in_logs else values * math.exp(lift)
        possible = [domains.states[state_start[v] :][: domains.size[v]] for v in variables]
        return np.ix_(*possible), values.reshape([len(states) for states in possible])

    table = np.zeros([state_start[v + 1] - state_start[v] for v in variables])

    def add(found: tuple[Any, Floats]) -> None:
        table[found[0]] += found[1]

    parts.run(share, add)
    table /= table.sum()
    return table

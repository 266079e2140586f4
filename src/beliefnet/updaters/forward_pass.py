"""The forward pass alone, with its tensors kept, for questions that read them."""

import math
from typing import NamedTuple

import numpy as np

from beliefnet.kernels.contraction import forward
from beliefnet.kernels.layout import Domains, Plan
from beliefnet.kernels.leaves import load_tables
from beliefnet.kernels.propagate import SMALLEST_TRUSTED
from beliefnet.model.arrays import Floats
from beliefnet.updaters.parts import Parts
from beliefnet.updaters.problem import Problem


class ForwardPass(NamedTuple):
    """A plan with the values of its tensors."""

    domains: Domains
    plan: Plan
    cells: Floats
    # The log of the roots that have no axes, and of all that was taken out of the tensors.
    log_factor: float


def forward_pass(parts: Parts, part: int, in_logs: bool) -> ForwardPass:
    """Run one of the parts."""
    problem, plan, shifts = parts.problem, parts.plan, np.zeros(len(parts.plan.rank))
    domains, weights = parts.domains(part), problem.log_weights if in_logs else problem.weights
    cells = load_tables(problem.structure.tables, domains, plan, weights, in_logs)
    forward(plan, domains.size, cells, in_logs, False, shifts)
    constants = cells[plan.start[plan.roots[plan.rank[plan.roots] == 0]]]
    with np.errstate(divide="ignore"):
        log_factor = shifts.sum() + (constants if in_logs else np.log(constants)).sum() + problem.log_scale
    return ForwardPass(domains, plan, cells, float(log_factor))


def needs_logs(problem: Problem, log_evidence: float) -> bool:
    """Whether plain numbers could underflow on a problem with this log P(e)."""
    return log_evidence - problem.log_scale < math.log(SMALLEST_TRUSTED)

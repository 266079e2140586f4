"""Explains why a scenario has no answer: its findings conflict, or it reaches an undefined row."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from beliefnet.model import expression
from beliefnet.model.arrays import Flags, Floats
from beliefnet.model.errors import ImpossibleEvidenceError, ModelError, TooLargeError
from beliefnet.model.evidence import Finding, Scenario, describe
from beliefnet.model.expression import Formula
from beliefnet.model.network import Network
from beliefnet.updaters.problem import Problem, pose
from beliefnet.updaters.solve import solve

_Item = TypeVar("_Item")


def solve_or_refuse(
    network: Network, scenario: Scenario, problem: Problem, wanted: Flags
) -> tuple[float, Floats]:
    """As `solve`, but raises where there is no answer. `wanted` comes from `Structure.wanted`."""
    log_evidence, marginals = solve(problem, wanted)
    refuse_if_unanswered(network, scenario, problem, log_evidence, marginals)
    return log_evidence, marginals


def refuse_if_unanswered(
    network: Network, scenario: Scenario, problem: Problem, log_evidence: float, marginals: Floats
) -> None:
    """Raise if what `solve` gave shows the evidence impossible, or an undefined row possible."""
    if log_evidence == -math.inf:
        raise impossible_evidence(network, scenario)
    if problem.structure.guards and marginals[problem.structure.guard_states].any():
        raise undefined_row(network, problem)


def impossible_evidence(network: Network, scenario: Scenario) -> ImpossibleEvidenceError:
    """The error for a scenario of probability zero. Without any one of the findings it names, the rest fit."""

    def conflicts(parts: Sequence[Finding | Formula]) -> bool:
        findings = tuple(part for part in parts if isinstance(part, Finding))
        conditions = tuple(part for part in parts if not isinstance(part, Finding))
        problem = pose(network, replace(scenario, findings=findings, conditions=conditions))
        try:
            return solve(problem, problem.structure.none)[0] == -math.inf
        except TooLargeError:
            # Fewer findings can need a wider plan. The set named then still conflicts, but may not be minimal.
            return False

    entered, texts = {}, []
    for part in minimal_conflict([], [*scenario.findings, *scenario.conditions], conflicts):
        if isinstance(part, Finding):
            texts.append(describe(network, part))
            entered[network.names[part.variable]] = part.entered
        else:
            texts.append(f"({expression.to_text(network, part)})")
            entered[expression.to_text(network, part)] = True
    claim = f"{', '.join(texts)} cannot all hold" if len(texts) > 1 else f"{texts[0]} has probability zero"
    forced = ", ".join(network.names[variable] for variable in scenario.forced)
    context = f", given the manipulation of {forced}" if forced else ""
    return ImpossibleEvidenceError(f"The evidence is impossible: {claim}{context}.", entered)


def undefined_row(network: Network, problem: Problem) -> ModelError:
    """The error for a problem under which the parent states of an undefined row are possible."""
    structure, tables = problem.structure, problem.structure.tables
    counts = np.zeros(len(tables.entry_value))
    solve(problem, structure.wanted([]), counts)
    reached = np.flatnonzero((counts > 0) & (tables.entry_state == 1))[0]
    row = np.searchsorted(tables.entry_start, reached, side="right") - 1
    guard = int(np.searchsorted(tables.row_start, row, side="right") - 1)
    variable = structure.guards[guard]
    reason = ", yet those parent states are possible" if network.parent_indices[variable] else ""
    name = network.describe_row(variable, int(row - tables.row_start[guard]))
    return ModelError(f"{name} is undefined{reason}. Give it probabilities.")


def minimal_conflict(
    kept: list[_Item], candidates: list[_Item], conflicts: Callable[[Sequence[_Item]], bool]
) -> list[_Item]:
    """The fewest-by-inclusion candidates that conflict beside `kept`, which alone do not (QuickXplain)."""
    if len(candidates) == 1:
        return candidates
    front, back = candidates[: len(candidates) // 2], candidates[len(candidates) // 2 :]
    if conflicts(kept + front):
        return minimal_conflict(kept, front, conflicts)
    from_back = minimal_conflict(kept + front, back, conflicts)
    if conflicts(kept + from_back):
        return from_back
    return minimal_conflict(kept + from_back, front, conflicts) + from_back

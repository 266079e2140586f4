"""Exact updating in slices, when the plan is past the memory limit."""

import tracemalloc

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose

import beliefnet as bn
from beliefnet.model.evidence import resolve
from beliefnet.model.progress import reporting
from beliefnet.updaters.drafting import draft_for
from beliefnet.updaters.problem import pose
from beliefnet.updaters.solve import solve


def test_slices_match_enumeration_and_the_whole_plans_counts():
    sliced = 0
    for question in oracle.random_questions(300, seed=30, most_nodes=10, most_states=4):
        problem = pose(question.net, resolve(question.net, question.evidence, question.do))
        structure, heard = problem.structure, []
        draft, _ = draft_for(problem, structure.everything)
        if draft is None or draft.memory < 40 * len(draft.tree.cells):
            continue
        whole, parts = np.zeros((2, len(structure.tables.entry_value)))
        solve(problem, structure.everything, whole)
        with bn.configure(memory_limit=int(0.8 * draft.memory), threads=2), reporting(heard.append):
            log_evidence, marginals = solve(problem, structure.everything, parts)
        assert np.exp(log_evidence) == pytest.approx(question.weighted.sum(), rel=1e-12, abs=0)
        if question.possible:
            assert_allclose(marginals[: structure.state_count], question.marginals(), rtol=0, atol=1e-12)
            assert_allclose(parts, whole, rtol=0, atol=1e-12)
            sliced += heard[-1].done == heard[-1].total > 1
    assert sliced > 30


def test_memory_stays_within_the_limit_even_in_logs():
    net = oracle.grid(14)
    tiny = bn.Likelihood({"0": 1, "1": 1e-200})
    certain = [bn.Node(f"C{i}", ["0", "1"], ["G13_13"], [[0, 1], [0, 1]]) for i in range(2)]
    net, evidence = bn.Network([*net, *certain]), {"C0": tiny, "C1": tiny}
    expected = bn.update(net, evidence)
    assert bn.summarise(net, evidence).plan_bytes > 1.2e6
    with bn.configure(memory_limit="1MB"):
        bn.update(net)  # Loads the kernels, which would count as memory.
    tracemalloc.start()
    with bn.configure(memory_limit="600kB"):
        beliefs = bn.update(net, evidence)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.1e6
    assert_allclose(beliefs.to_numpy(), expected.to_numpy(), rtol=0, atol=1e-12)
    assert beliefs.log_evidence == pytest.approx(-400 * np.log(10))


def test_a_listener_can_stop_the_work():
    heard = []

    def stop_early(progress):
        heard.append(progress)
        if progress.done:
            raise KeyboardInterrupt

    with bn.configure(memory_limit="500kB"), reporting(stop_early), pytest.raises(KeyboardInterrupt):
        bn.update(oracle.grid(15))
    assert heard[0].seconds_left > 0
    assert heard[-1].done < heard[-1].total / 2

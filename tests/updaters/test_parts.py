"""Exact questions in parts, when the plan is past the memory limit."""

import math
import tracemalloc

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import beliefnet as bn
from beliefnet.model.evidence import resolve
from beliefnet.model.progress import reporting
from beliefnet.plan.slicing import Slicing, slice_plan
from beliefnet.updaters import parts
from beliefnet.updaters import solve as solving
from beliefnet.updaters.drafting import draft_for
from beliefnet.updaters.parameters import OpenTables
from beliefnet.updaters.posterior_draws import PosteriorDraws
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
        whole, added = np.zeros((2, len(structure.tables.entry_value)))
        solve(problem, structure.everything, whole)
        with bn.configure(memory_limit=int(0.8 * draft.memory), threads=2), reporting(heard.append):
            log_evidence, marginals = solve(problem, structure.everything, added)
        assert np.exp(log_evidence) == pytest.approx(question.weighted.sum(), rel=1e-12, abs=0)
        if question.possible:
            assert_allclose(marginals[: structure.state_count], question.marginals(), rtol=0, atol=1e-12)
            assert_allclose(added, whole, rtol=0, atol=1e-12)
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


@pytest.fixture
def in_parts(monkeypatch):
    """Cuts every plan that can be cut to 70% of its size, and lists how many parts each then has."""
    counts = []

    def slicing(draft, fixable=None):
        found = slice_plan(draft, 0.7 * draft.memory, math.inf, fixable) or Slicing(draft, [], 1, draft.cost)
        counts.append(found.count)
        return found

    monkeypatch.setattr(parts, "fits_memory", lambda size: size == 0)
    monkeypatch.setattr(parts, "affordable_slicing", slicing)
    monkeypatch.setattr(solving, "fits_memory", lambda _: False)
    return counts


def possible_questions(count, seed):
    for index, question in enumerate(oracle.random_questions(count, seed, most_nodes=8, most_states=4)):
        rng, net = np.random.default_rng(index), question.net
        if question.possible:
            yield question, [net.names[v] for v in rng.permutation(len(net))[: rng.integers(len(net)) + 1]]


def test_joints_and_explanations_in_parts_match_enumeration(in_parts):
    for question, names in possible_questions(120, 31):
        net, given, table = question.net, question.evidence, question.posterior(*names)
        assert_allclose(bn.joint(net, names, given, do=question.do).to_numpy(), table, rtol=0, atol=1e-12)
        best = bn.k_most_probable(net, 6, given, targets=names, do=question.do)
        places = [tuple(net[name].states.index(e.states[name]) for name in names) for e in best]
        assert len(set(places)) == len(places)
        for expected in ([table[place] for place in places], sorted(table[table > 0])[::-1][:6]):
            assert [e.probability for e in best] == pytest.approx(expected, abs=1e-12)
    assert sum(count > 1 for count in in_parts) > 100


def test_samples_in_parts_follow_the_posterior(in_parts):
    for question, names in possible_questions(40, 32):
        net, names, count = question.net, names[:2], 4000
        drawn = bn.sample(net, count, question.evidence, do=question.do, seed=1)
        expected, seen = question.posterior(*names), np.zeros([len(net[name].states) for name in names])
        np.add.at(seen, tuple([net[name].states.index(s) for s in drawn[name]] for name in names), 1)
        assert not seen[expected == 0].any()
        assert (
            abs(seen - count * expected) <= 5 * np.sqrt(count * expected * (1 - expected) + 1e-9) + 2
        ).all()
    assert sum(count > 1 for count in in_parts) > 15


def test_a_series_of_samples_in_parts_is_the_same_however_it_is_batched(in_parts):
    net = oracle.grid(4)
    problem = pose(net, resolve(net, {"G3_3": "1"}))
    draws = PosteriorDraws(problem, solve(problem, problem.structure.none)[0], seed=3)
    assert in_parts[-1] > 1
    assert_array_equal(np.hstack([draws.draw(0, 7), draws.draw(7, 0), draws.draw(7, 43)]), draws.draw(0, 50))


def test_derivatives_in_parts_count_the_parts_of_probability_zero(in_parts):
    at_zeros = 0
    for question, _ in possible_questions(150, 33):
        net, evidence = question.net, question.evidence
        weights = oracle.weights_of(net, evidence) if isinstance(evidence, dict) else np.zeros(1)
        if not (total := (oracle.joint(net) * weights).sum()):
            continue
        opened = OpenTables(net, range(len(net)))
        entries = opened.flatten({v: node.table for v, node in enumerate(net)})
        _, slopes = opened.derivatives(resolve(net, evidence), entries)
        families = [[net.index(name) for name in (*node.parents, node.name)] for node in net]
        for variable, found in opened.unflatten(slopes).items():
            tables = [np.ones(n.table.shape) if v == variable else n.table for v, n in enumerate(net)]
            operands = [part for pair in zip(tables, families, strict=True) for part in pair]
            expected = np.einsum(*operands, weights, range(len(net)), families[variable]) / total
            assert_allclose(found, expected, rtol=1e-11, atol=0)
            at_zeros += in_parts[-1] > 1 and expected[net.nodes[variable].table == 0].any()
    assert at_zeros > 30


def test_every_question_stays_within_the_limit_on_a_wide_network():
    net, evidence, corners = oracle.grid(14), {"G13_13": "1"}, ["G0_13", "G13_0"]
    questions = [
        lambda: bn.joint(net, corners, evidence).to_numpy(),
        lambda: [best.log_probability for best in bn.k_most_probable(net, 3, evidence)],
        lambda: [best.probability for best in bn.k_most_probable(net, 3, evidence, targets=corners)],
        lambda: bn.fill(net, [evidence | dict.fromkeys(corners)])["probability"].to_list(),
        lambda: len(bn.sample(net, 5, evidence, seed=0)),
    ]
    for ask in questions:
        expected, heard = ask(), []
        with bn.configure(memory_limit="400kB"), reporting(heard.append):
            assert_allclose(ask(), expected, rtol=1e-11)
        assert heard[-1].done == heard[-1].total > 1
        with bn.configure(memory_limit="400kB", time_limit=0), pytest.raises(bn.TooLargeError):
            ask()

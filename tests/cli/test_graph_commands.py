import json

import pytest

import beliefnet as bn


@pytest.mark.parametrize(
    ("words", "separated"),
    [
        ("tub smoke", True),
        ("tub smoke -g dysp", False),
        ("asia,tub xray,dysp --given either,bronc", True),
        ("asia,tub xray,dysp -g either", False),
        ("asia dysp -g either -g smoke", True),
    ],
)
def test_d_separated(command, words, separated):
    assert command("d-separated", "asia", *words.split()).out.startswith("Yes" if separated else "No")
    assert (
        json.loads(command("d-separated", "asia", *words.split(), "--json").out)["d_separated"] is separated
    )


def test_the_markov_blanket_says_how_each_member_is_related(command):
    assert json.loads(command("markov-blanket", "asia", "lung", "--json").out) == {
        "variable": "lung",
        "markov_blanket": ["tub", "smoke", "either"],
        "roles": {"tub": "parent of a child", "smoke": "parent", "either": "child"},
    }


def test_a_credal_network_has_arcs_too(command, tmp_path):
    nodes = [bn.Node(name, ["x", "y"], table=[0.5, 0.5]) for name in ("A, or so", "B")]
    bn.save(bn.contaminate(bn.Network(nodes), 0.1), path := tmp_path / "apart.json")
    assert command("d-separated", path, "A, or so", "B").out.startswith("Yes")
    assert "empty" in command("markov-blanket", path, "B").out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["d-separated", "asia", "tub", "smoek"], "'smoke'"),
        (["d-separated", "asia", "tub", ""], "no variable ''"),
        (["d-separated", "asia", "tub", "smoke", "-g", "tub"], "both asked about and given"),
        (["markov-blanket", "asia", "lugn"], "'lung'"),
    ],
)
def test_a_mistake_is_named(command, words, cause):
    code, _, err = command(*words)
    assert code == 1
    assert cause in err

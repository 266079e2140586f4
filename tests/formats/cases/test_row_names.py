"""R's `write.table` starts each row with its name, and leaves that column out of the header."""

import pytest

import beliefnet as bn
from beliefnet.formats.cases import read_cases, read_table

ASIA = bn.example("asia")
FROM_R = '"smoke" "xray"\n"1" "yes" NA\n"2" "no" "yes"\n"Ann Lee" NA "no"\n'


@pytest.mark.parametrize("separator", [" ", "\t", ",", ";"])
@pytest.mark.parametrize("quote", ['"', ""])
def test_row_names_are_a_column(saved, separator, quote):
    text = FROM_R.replace("Ann Lee", "Ann").replace(" ", separator).replace('"', quote)
    cases = read_cases(ASIA, saved(text, "a.txt"))
    assert cases.to_frame().to_dict(as_series=False) == {
        "smoke": ["yes", "no", None],
        "xray": [None, "yes", "no"],
    }
    assert cases.others.to_dict(as_series=False) == {"column_1": ["1", "2", "Ann"]}
    assert not cases.problems


@pytest.mark.parametrize("name", ["cases.txt", "cases.csv", "cases.dat"])
def test_the_default_layout(saved, name):
    assert read_cases(ASIA, saved(FROM_R, name)).codes.tolist() == [[0, 1, -1], [-1, 0, 1]]


def test_one_column(saved):
    assert read_cases(ASIA, saved('"smoke"\n"1" "no"\n"2" "yes"\n', "a.txt")).codes.tolist() == [[1, 0]]


def test_quotation_marks_decide_where_states_cannot(saved):
    text = '"insured" "smoke"\n"1" "yes" "no"\n"2" "no" "yes"\n'
    assert read_cases(ASIA, saved(text)).codes.tolist() == [[1, 0]]
    table = read_table(saved('"q1" "q2"\n"1" 1 0\n"2" 0 0\n"3" 1 1\n'))
    assert table.columns == ["column_1", "q1", "q2"]
    assert table.rows() == [("1", "1", "0"), ("2", "0", "0"), ("3", "1", "1")]


@pytest.mark.parametrize(
    "text",
    [
        "id,smoke\n1,yes,no\n2,no,yes\n",
        '"id","smoke"\n"1","yes","late"\n"2","no","early"\n',
        '"smoke","xray"\n"yes","no","no"\n"no","no","yes"\n',
        "smoke,xray\nyse,no,no\nno,no,yes\n",
    ],
)
def test_a_spare_value_that_could_be_the_last_is_refused(saved, text):
    with pytest.raises(bn.EvidenceError, match=r"line 2 has 3 values.*add its name to the header"):
        read_cases(ASIA, saved(text))


def test_closing_separators_shift_nothing(saved):
    cases = read_cases(ASIA, saved("smoke,xray\nyse,no,\nnoo,yes,\n"))
    assert (cases.codes.tolist(), list(cases.problems)) == ([[-1, -1], [1, 0]], [0, 1])


def test_the_last_column_may_be_empty(saved):
    assert read_cases(ASIA, saved("smoke,xray\n1,no,\n2,yes,\n")).codes.tolist() == [[1, 0], [-1, -1]]

"""Acts on shared states."""

import math
from fractions import Fraction as F
from itertools import product
from random import Random

import pytest

import certeq as cq
from certeq.numeric import compare
from tests import theory_oracle as oracle
from tests.theory_oracle import mp, real, same


def cubic(states):
    return sum(real(p) * real(x - y) ** 3 for x, y, p in states)


def by_laws(margin):
    def law(states, side):
        return [(x, sum(s[2] for s in states if s[side] == x)) for x in {s[side] for s in states}]

    return lambda states: margin(law(states, 0), law(states, 1))


ORACLES = {
    "regret(q=d^3)": cubic,
    "theory(margin=E[(X - Y)^3])": cubic,
    "salience": lambda states: oracle.salient(same, "0.7", "0.1", states),
    "tax(w=p^0.7, delta=-1)": by_laws(oracle.tax(same, oracle.powered("0.7"), -1)),
    "rps(phi=exp(s/20))": by_laws(oracle.rps(lambda s: mp.exp(s / 20))),
}


def written(payoffs, chances):
    return f"act({'; '.join(f'{x}, {p}' for x, p in zip(payoffs, chances, strict=True))})"


@pytest.mark.parametrize("text", ORACLES)
def test_a_margin_is_taken_over_the_states_or_from_the_laws(text):
    random = Random(text)
    for chances in ([F(1, 2), F(1, 4), F(1, 4)], [F(1, 10), 0, F(3, 10), F(3, 5)]) * 4:
        a, b = ([F(random.randint(-2, 2)) for _ in chances] for _ in "ab")
        found = compare.margin(cq.theory(text), *(cq.lottery(written(each, chances)) for each in (a, b)), 30)
        states = [state for state in zip(a, b, chances, strict=True) if state[2]]
        assert abs(mp.mpf(found.decimal) - ORACLES[text](states)) < 1e-25, (a, b)


def test_states_share_the_rest_and_print_as_they_read():
    assert [p for _, p in cq.lottery("act(10, 1/4; 20; 30)").states] == [F(1, 4), F(3, 8), F(3, 8)]
    for text in ("act(3; 1; 1)", "act(10, 1/4; 20, 3/4)"):
        assert str(cq.lottery(text)) == text


def test_an_act_and_a_lottery_are_independent():
    assert cq.compare("regret(q=d^3)", "act(3; 2; 1)", "act(1; 3; 2)").margin == 2
    assert cq.compare("regret(q=d^3)", "act(3; 2; 1)", "(1, 1/3; 3, 1/3; 2)").prefers == "neither"
    assert cq.certainty_equivalent("regret(q=d^3)", "act(3; 2; 1)").ce == 2


def test_a_state_that_cannot_occur_needs_no_value():
    claim = "prefers(regret(u=log(x)), act(0, p; 2), act(1, p; 1))"
    assert cq.prove(claim, assume="p = 0").verdict == "proved"
    assert cq.prove(claim, assume="0 <= p < 1").verdict == "undefined"


def test_a_class_can_use_the_shared_states():
    class Wins(cq.Theory):
        def margin(self, a, b):
            return cq.Pair(a, b).expect(lambda x, y: (x - y) ** 3) + a.payoffs[0] - b.payoffs[0]

    assert cq.compare(Wins, "act(3; 2; 1)", "act(1; 4; 2)").margin == F(8 - 8 - 1, 3) + 3 - 4


@pytest.mark.parametrize("theory", ["regret", "eu", "rps(k=2)"])
@pytest.mark.parametrize(
    ("a", "b", "complaint"),
    [
        ("act(1; 2)", "act(1; 2; 3)", "has 2 and .* has 3"),
        ("act(1, 1/4; 2)", "act(1; 2)", "state 1 has 1/4 and 1/2"),
    ],
)
def test_acts_on_different_states_are_refused(theory, a, b, complaint):
    with pytest.raises(cq.InputError, match=complaint):
        cq.compare(theory, a, b)
    with pytest.raises(cq.InputError, match=complaint):
        cq.prove(f"prefers({theory}, {a}, {b})")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("act(1, 2, 3)", "parted by `;`"),
        ("act(1, 1/2; 2, 1/4)", "sum to 0.75"),
        ("act(1, 3/4; 2, 1/2; 3)", "more than 1"),
        ("mix(1; 2, 1/2, 3)", "commas part"),
    ],
)
def test_a_faulty_act_names_the_cause(text, complaint):
    with pytest.raises(cq.InputError, match=complaint):
        cq.lottery(text)


def test_a_copy_does_not_pass_for_the_act_itself():
    with pytest.raises(cq.InputError, match="copy"):
        cq.compare("theory(margin=E[(X' - Y)^3])", "act(3; 2; 1)", "act(1; 3; 2)")


def test_a_fit_minds_the_states(tmp_path):
    rows = ["A,B,share_A,n"]
    for a, b in product([(3, 2, 1), (0, 2, 3)], [(1, 3, 2), (2, 1, 3), (2, 2, 0)]):
        margin = sum(x - y + 0.5 * (x - y) ** 3 for x, y in zip(a, b, strict=True)) / 3
        acts = (f"act({'; '.join(map(str, each))})" for each in (a, b))
        rows.append(",".join([*acts, str(1 / (1 + math.exp(-margin / 2))), "1000"]))
    (table := tmp_path / "choices.csv").write_text("\n".join(rows))
    fit = cq.fit("regret(q=d + g*d^3)", table, free="g=0..3", folds=0)
    assert fit.parameters["g"] == pytest.approx(0.5, abs=0.01)


def test_a_state_column_makes_acts(tmp_path):
    rows = "A,rain,3\nA,sun,1\nB,Sun,5\nB,rain,2\nC,rain,1\nD,sun,1\nD,sun,2\nE,any,7"
    (table := tmp_path / "acts.csv").write_text(f"act,state,payoff\n{rows}")
    a, b, c, d, e = cq.certainty_equivalents("eu", table)
    assert [str(each.lottery) for each in (a, b, e)] == ["act(3; 1)", "act(2; 5)", "7"]
    assert "no row for sun" in c.error
    assert "each state once" in d.error


def test_a_state_that_never_varies_within_a_lottery_is_another_column(tmp_path):
    rows = "A,Ohio,3,0.5\nA,Ohio,3,0.5\nB,Utah,5,1"
    (table := tmp_path / "lotteries.csv").write_text(f"lottery,state,outcome,probability\n{rows}")
    assert [str(each.lottery) for each in cq.certainty_equivalents("eu", table)] == ["(3, 1/2; 3, 1/2)", "5"]


def test_a_derivation_in_symbols_keeps_the_states():
    steps = str(cq.derive("regret(q=d^3)", "act(a, p; 2)", "act(0, p; 1)"))
    assert "margin = a^3*p - p + 1" in steps


def test_a_mixture_is_a_lottery():
    for other in ("0", "uniform(0, 1)"):
        assert cq.compare("regret(q=d^3)", f"mix(act(3; 2; 1), 1, {other})", "act(1; 3; 2)").margin == 0

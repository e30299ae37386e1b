"""The audit against an oracle: the axioms and the theories are both written a second time."""

from collections import Counter
from fractions import Fraction as F
from itertools import combinations, islice
from random import Random

import pytest
import sympy as sp

import certeq as cq
from certeq.proofs.axioms.audit import examine
from certeq.proofs.axioms.outcome import AxiomVerdict
from certeq.proofs.prover import new_search
from certeq.proofs.tactics import axioms as tactics
from certeq.proofs.trusted.axioms import AXIOMS, Payoffs, Satisfies, Statement
from certeq.proofs.trusted.kernel import Goal
from certeq.proofs.trusted.violation import Case, replay
from tests import theory_oracle as oracle
from tests.theory_oracle import mp, powered, same, sign

GAINS, ANY = Payoffs(), Payoffs(-sp.oo, sp.oo)
MEAN_VARIANCE = "theory(value=E[X] - E[(X-E[X])^2]/100)"
ORACLES = {
    "eu": oracle.eu(same),
    "eu(u=x-x^2/20)": oracle.eu(lambda x: x - x**2 / 20),
    "eu(u=if(x<5, x, x-1))": oracle.eu(lambda x: x if x < 5 else x - 1),
    "rps": oracle.rps(),
    "rps(phi=exp(s/20))": oracle.rps(lambda s: mp.exp(s / 20)),
    "cpt": oracle.cpt(),
    "cpt(u=x, w=p^2, w_loss=p^2)": oracle.cpt(same, powered(2), powered(2)),
    "dual(w=p^2)": oracle.rdu(same, powered(2)),
    "dual(w=4p(1-p)+p)": oracle.rdu(same, oracle.weighting(lambda p: 4 * p * (1 - p) + p)),
    "tax(w=p^0.7, delta=-1)": oracle.tax(same, powered("0.7"), -1),
    "swu(w=p^2)": oracle.swu(same, powered(2)),
    "prt(gamma=0.7)": oracle.prt(same, "0.7"),
    "weighted(weight=1/(1+x^2))": oracle.weighted(same, lambda x: 1 / (1 + x**2)),
    "regret(q=d^3)": oracle.regret(same, lambda d: d**3),
    MEAN_VARIANCE: oracle.mean_risk(lambda d: d**2 / 100),
    "theory(value=E[X] - E[abs(X-E[X])])": oracle.mean_risk(abs),
}


def mix(a, t, b):
    chances = Counter()
    for x, p in [*((x, t * p) for x, p in a), *((x, (1 - t) * p) for x, p in b)]:
        chances[x] += p
    return list(chances.items())


def above(name, a, b):
    def score(lottery, z):
        return sum(p * ((x > z) if name == "dominance" else min(x, z)) for x, p in lottery)

    return all(score(a, z) >= score(b, z) for z, _ in a + b)


def splits(a, c):
    pairs = (pair for pair in combinations(range(len(c)), 2) if c[pair[0]][0] == c[pair[1]][0])
    joined = ([(c[i][0], c[i][1] + c[j][1]), *c[:i], *c[i + 1 : j], *c[j + 1 :]] for i, j in pairs)
    return sorted(a) in map(sorted, joined)


def breaks(name, margin, within, a, b, c=None, *, t=None, k=None, shift=None):
    def weakly(first, second):
        return sign(margin(first, second)) >= 0

    moved = [[(x * (k or 1) + (shift or 0), p) for x, p in each] for each in (a, b)]
    if not all(within.low <= x <= within.high for each in (a, b, c or [], *moved) for x, _ in each):
        return False
    match name:
        case "transitivity":
            return weakly(a, b) and weakly(b, c) and not weakly(a, c)
        case "dominance" | "risk_aversion":
            return above(name, a, b) and not weakly(a, b)
        case "independence":
            return 0 < t < 1 and weakly(a, b) != weakly(mix(a, t, c), mix(b, t, c))
        case "betweenness":
            return 0 < t < 1 and weakly(a, b) and not (weakly(a, mix(a, t, b)) and weakly(mix(a, t, b), b))
        case "coalescing":
            return splits(a, c) and sign(margin(a, b)) != sign(margin(c, b))
    return (k or shift) > 0 and weakly(a, b) != weakly(*moved)


def cases(name, margin, within, branches):
    """Seeded. B is one step below A for the two orders, and otherwise a sure amount near A's worth."""
    random, low, high = Random(name), int(max(within.low, -20)), int(min(within.high, 20))
    while True:
        a, c = (oracle.draw(random, low, high, min(branches or 4, 4)) for _ in "ac")
        (x, p), *rest = a
        down, up = F(random.randint(1, 4), 4) * (x - low), F(random.randint(1, 4), 4) * (high - x)
        if name == "dominance" or (name == "risk_aversion" and not down * up):
            b = random.choice([[(x - down, p), *rest], [(min(a)[0], F(1))]])
        elif name == "risk_aversion":
            b = [(x - down, p * up / (up + down)), (x + up, p * down / (up + down)), *rest]
        else:
            ends = [F(low), F(high)]
            for _ in range(random.randint(1, 7)):
                ends[margin([(sum(ends) / 2, 1)], a) > 0] = sum(ends) / 2
            b = [(random.choice(ends), F(1))]
        c = [(x, p / 3), (x, 2 * p / 3), *rest] if name == "coalescing" else c
        move = {"scale_invariance": "k", "shift_invariance": "shift"}.get(name, "t")
        if branches is None or max(len(b), len(c)) <= branches:
            yield (a, b, c), {move: F(random.randint(1, 9), 10 if move == "t" else 2)}


def counterexample(name, margin, within, branches=None, tries=25):
    for lotteries, given in islice(cases(name, margin, within, branches), tries):
        if breaks(name, margin, within, *lotteries, **given):
            return lotteries, given
    return None


def replays(witness, margin, within):
    def fraction(number):
        return F(number.p, number.q)

    lotteries = ([tuple(map(fraction, branch)) for branch in each.branches] for each in witness.lotteries)
    given = {"shift" if key == "c" else key: fraction(value) for key, value in witness.parameters.items()}
    return breaks(witness.axiom.name, margin, within, *lotteries, **given)


def proof(theory, name, within, branches=None, effort=0):
    """With no search for a witness before it, which would hide a rule that proves too much."""
    goal = Goal((), Satisfies(Statement(cq.theory(theory), AXIOMS[name], within, branches)))
    search = new_search(600)
    return tactics.prove(goal, search) or tactics.prove(goal, search.at(effort))


# For the eight axioms in order: + is proved, - is refuted, and . is left out to save time.
# Most proofs are in the next test, which spares the search for a witness that comes before each.
@pytest.mark.parametrize(
    ("theory", "within", "verdicts"),
    [
        ("eu", GAINS, "...+...."),
        ("rps", GAINS, "-..--.-."),
        ("cpt", GAINS, "..---.-."),
        ("tax(w=p^0.7, delta=-1)", GAINS, ".-----.."),
        ("weighted(weight=1/(1+x^2))", GAINS, ".---..--"),
        ("regret(q=d^3)", GAINS, "-.--...."),
        (MEAN_VARIANCE, GAINS, ".----..-"),
        ("rps(phi=exp(s/20))", ANY, "..-...--"),
        ("tax(w=p^0.7, delta=-1)", ANY, ".-....-."),
        ("eu(u=x-x^2/20)", Payoffs(sp.S(-10), sp.S(10)), "..+...--"),
        ("cpt", Payoffs(-sp.oo, sp.S(-1)), "..--..-."),
    ],
)
def test_verdicts_are_the_known_ones_and_the_oracle_agrees(theory, within, verdicts):
    for axiom, expected in zip(AXIOMS.values(), verdicts, strict=True):
        if expected == ".":
            continue
        *_, cell = examine(cq.theory(theory), axiom, within, 600)
        assert cell.verdict == {"+": "proved", "-": "refuted"}[expected], axiom.name
        if cell.witness:
            assert replays(cell.witness, ORACLES[theory], within), cell
            assert all(len(each.branches) <= 3 for each in cell.witness.lotteries), cell
        else:
            assert cell.scope == f"all lotteries with {within}"
            assert counterexample(axiom.name, ORACLES[theory], within) is None


# The rules alone. At each -, the oracle finds a counterexample, which also shows that it can.
@pytest.mark.parametrize(
    ("theory", "within", "branches", "verdicts"),
    [
        ("eu", GAINS, None, "++++++++"),
        ("rps", GAINS, None, ".++..+.+"),
        ("cpt", ANY, None, "++...+.+"),
        ("cpt(u=x, w=p^2, w_loss=p^2)", ANY, None, ".+-...-+"),
        ("dual(w=p^2)", ANY, None, "+++--+++"),
        ("dual(w=4p(1-p)+p)", GAINS, None, ".--...++"),
        ("eu(u=x-x^2/20)", Payoffs(sp.S(0), sp.S(12)), None, ".-.++..."),
        ("eu(u=if(x<5, x, x-1))", Payoffs(sp.S(3), sp.S(6)), None, ".-......"),
        ("weighted(weight=1/(1+x^2))", ANY, None, "...-+..."),
        ("regret(q=d^3)", ANY, None, ".+--++++"),
        (MEAN_VARIANCE, ANY, None, "......+-"),
        ("theory(value=E[X] - E[abs(X-E[X])])", GAINS, None, ".-....++"),
        ("tax(w=p^0.7, delta=-1)", GAINS, 3, ".....-++"),
        ("tax(w=p^0.7, delta=-1)", ANY, 2, "......-+"),
        ("swu(w=p^2)", GAINS, 2, ".-...--+"),
        ("prt(gamma=0.7)", GAINS, 3, ".....-+."),
    ],
)
def test_the_rules_prove_nothing_that_the_oracle_refutes(theory, within, branches, verdicts):
    for name, expected in zip(AXIOMS, verdicts, strict=True):
        if expected != ".":
            found = counterexample(name, ORACLES[theory], within, branches, 25 if expected == "+" else 3000)
            proved = proof(theory, name, within, branches, effort=int(expected == "+")) is not None
            assert (proved, found is None) == (expected == "+",) * 2, (name, found)


@pytest.mark.parametrize(
    ("theory", "name", "lotteries", "parameter", "within"),
    [
        ("eu", "dominance", ["1", "2"], [], GAINS),  # A does not dominate
        ("eu(u=-x)", "dominance", ["(3, 1/2; 0)", "1"], [], GAINS),
        ("eu(u=x^2)", "risk_aversion", ["1", "(3, 1/2; 0)"], [], GAINS),  # B has the greater mean
        ("eu(u=-x)", "dominance", ["1", "-1"], [], GAINS),  # outside the range
        ("eu(u=-log(x))", "dominance", ["1", "0"], [], GAINS),  # undefined
        ("eu", "coalescing", ["2", "1", "(0, 1/2; 0)"], [], GAINS),  # C is no split of A
        ("eu", "scale_invariance", ["2", "1"], [-1], ANY),
        ("eu", "independence", ["1", "2", "0"], [0], GAINS),
        ("eu(u=min(x, 5))", "shift_invariance", ["1", "2"], [9], Payoffs(sp.S(0), sp.S(10))),
    ],
)
def test_a_case_that_fails_the_axioms_conditions_is_no_witness(theory, name, lotteries, parameter, within):
    case = Case.of((cq.lottery(each).branches for each in lotteries), map(sp.Integer, parameter))
    assert replay(cq.theory(theory), AXIOMS[name], within, case) is None


def test_a_cell_takes_no_proof_of_another_statement():
    transitive = proof("eu", "transitivity", GAINS)
    assert AxiomVerdict(transitive.goal.claim.statement, transitive).verdict == "proved"
    with pytest.raises(TypeError):
        AxiomVerdict(Statement(cq.theory("rps"), AXIOMS["transitivity"], GAINS), transitive)


def test_betweenness_needs_a_bilinear_margin_only_where_it_is_defined():
    assert proof("theory(margin=E[(X-Y)/(X+Y)])", "betweenness", GAINS, effort=1)

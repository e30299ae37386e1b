"""The search, against loops over every pair and triple in fractions."""

from fractions import Fraction
from itertools import combinations, permutations, product
from math import comb

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import certeq as cq
from certeq.core.errors import InputError, UndefinedError
from certeq.numeric.compilation import compiled_source
from certeq.numeric.cycles import exhaustive, preferences
from certeq.numeric.cycles.census import Census
from certeq.numeric.cycles.exhaustive import ExhaustiveSearch, search, stages
from certeq.numeric.cycles.kernel import OPEN
from certeq.numeric.cycles.pool import Pool
from certeq.numeric.cycles.runners import Runner


def branches(lottery):
    return tuple((Fraction(str(x)), Fraction(str(p))) for x, p in lottery.items)


def mean(a, f=lambda x: x):
    return sum(p * f(x) for x, p in a)


def rps(a, b):
    """Equation (5) of Perepelitsa (2019)."""
    first, second = mean(a), mean(b)
    return mean(b, lambda y: first / (first + second + y)) - mean(a, lambda x: second / (first + second + x))


def pairwise(q):
    return lambda a, b: mean(a, lambda x: mean(b, lambda y: q(x - y)))


def sign(x):
    return (x > 0) - (x < 0)


def rank_dependent(a):
    reached = [sum(p for _, p in a[:i]) ** 2 for i in range(len(a) + 1)]
    return sum((high - low) * x for (x, _), low, high in zip(a, reached, reached[1:], strict=False))


def signs_of(margin, pool):
    lotteries, signs = [branches(pool[i]) for i in range(len(pool))], np.zeros((len(pool),) * 2, np.int8)
    for i, j in combinations(range(len(pool)), 2):
        signs[i, j] = sign(margin(lotteries[i], lotteries[j]))
    return signs - signs.T


def triangles(signs):
    """Simplest first."""
    beats = (signs == 1).tolist()
    return sorted(
        (c, b, a)
        for a, b, c in combinations(range(len(signs)), 3)
        if (beats[a][b] and beats[b][c] and beats[c][a]) or (beats[b][a] and beats[c][b] and beats[a][c])
    )


def check(census, signs, pool, wanted):
    n, beats, found = len(signs), (signs == 1).astype(int), triangles(signs)
    tied = ((signs == 0) & ~np.eye(n, dtype=bool)).astype(int)
    undecided = np.count_nonzero(signs == OPEN) // 2
    assert (census.lotteries, census.cycles) == (n, len(found))
    assert (census.ties, census.undecided) == (tied.sum() // 2, undecided)
    cyclic = np.linalg.matrix_power(beats.astype(bool), n).any()
    assert census.acyclic is (False if cyclic else None if undecided else True)

    places = {pool[i]: i for i in range(n)}
    rings = [[places[lottery] for lottery in ring] for ring in census.examples]
    assert all(beats[ring, np.roll(ring, -1)].all() for ring in rings)
    assert bool(rings) == cyclic
    if found:
        assert [tuple(sorted(ring, reverse=True)) for ring in rings] == found[:wanted]

    assert census.intransitive_ties == (None if undecided else (tied @ tied * beats).sum())
    if not undecided:
        triples = {tuple(places[lottery] for lottery in triple) for triple in census.indifferences}
        assert len(triples) == min(wanted, census.intransitive_ties)
        assert all(tied[a, b] and tied[b, c] and beats[a, c] for a, b, c in triples)


@pytest.mark.parametrize(
    ("theory", "margin", "grid"),
    [
        ("rps", rps, ([0, 1, 3, 18], 10, 2)),
        ("rps", rps, ([0, 1, 3, 18], 5, 3)),
        ("regret(q=d^3)", pairwise(lambda d: d**3), (range(-2, 3), 4, 3)),
        ("regret(q=d*abs(d))", pairwise(lambda d: d * abs(d)), (["1/3", 0, 1, "2.5", 4], 6, 2)),
        ("theory(margin=E[if(X > Y, 1, 0) - if(X < Y, 1, 0)])", pairwise(sign), (range(5), 3, 3)),
        (
            "theory(margin=E[max(-2, min(X - Y, 2))])",
            pairwise(lambda d: max(-2, min(d, 2))),
            (range(6), 3, 2),
        ),
        ("theory(margin=E[X] - E[Y])", pairwise(lambda d: d), (range(5), 4, 2)),
        ("eu(u=x^3)", lambda a, b: mean(a, lambda x: x**3) - mean(b, lambda x: x**3), (range(-3, 4), 3, 2)),
        ("rdu(w=p^2)", lambda a, b: rank_dependent(a) - rank_dependent(b), (range(-2, 3), 4, 3)),
    ],
)
def test_counts_and_examples_agree_with_brute_force(theory, margin, grid, monkeypatch):
    monkeypatch.setattr(exhaustive, "_FIRST_STAGE", 16)
    pool = cq.grid(*grid).pool()
    check(search(cq.theory(theory), pool, 5), signs_of(margin, pool), pool, 5)


def test_the_compiled_kernel_gives_the_same_signs(monkeypatch, tmp_path):
    monkeypatch.setattr(preferences, "COMPILED_PAIRS", 0)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    pool = cq.grid(range(7), 4).pool()
    everyone = np.arange(len(pool))
    signs = preferences.preferences_for(cq.theory("rps"), pool).signs(everyone, everyone)
    assert (signs == signs_of(rps, pool)).all()
    assert list((tmp_path / "certeq").rglob("*.nbc"))


def test_a_damaged_cache_is_built_again(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def loaded():
        twice = compiled_source("def twice(n): return 2 * n", "twice", "i8(i8)")
        assert twice(21) == 42
        return bool(twice.stats.cache_hits)

    assert [loaded(), loaded()] == [False, True]
    (code,) = tmp_path.rglob("*.nbc")
    code.write_bytes(code.read_bytes().replace(b"\x48", b"\xcc"))
    assert [loaded(), loaded()] == [False, True]


class Table(preferences.Preferences):
    """Any relation at all, in small tiles."""

    tile = 8

    def __init__(self, table):
        super().__init__(None, cq.grid(range(len(table)), 1).pool())
        self.table = table

    def signs(self, rows, columns):
        return self.table[np.ix_(rows, columns)]


@st.composite
def relations(draw):
    """An order, with some of its pairs reversed, tied or undecided."""
    n, random = draw(st.integers(1, 26)), np.random.default_rng(draw(st.integers(0, 2**32)))
    ranks = random.integers(0, draw(st.sampled_from([3, 1000])), n)
    signs = np.sign(ranks[:, None] - ranks)
    for value in (-1, 0, OPEN):
        signs[random.random((n, n)) < draw(st.sampled_from([0, 0, 0.03, 0.5]))] = value
    upper = np.triu(signs, 1)
    return (upper + np.where(upper == OPEN, upper, -upper).T).astype(np.int8)


def census_of(signs, wanted, length=3):
    *_, census = ExhaustiveSearch(relation := Table(signs), Runner, wanted, length).stages()
    return census, relation.pool


@settings(max_examples=100)
@given(relations())
def test_any_relation_is_counted_right(signs):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(exhaustive, "_FIRST_STAGE", 8)
        census, pool = census_of(signs, 4)
    check(census, signs, pool, 4)


@given(relations(), st.integers(4, 5))
def test_longer_cycles_are_found_just_where_they_exist(signs, length):
    signs = signs[:7, :7]
    beats = (signs == 1).tolist()
    rings = (
        ring
        for ring in permutations(range(len(signs)), length)
        if ring[0] == min(ring) and all(beats[ring[i - 1]][ring[i]] for i in range(length))
    )
    found = census_of(signs, 1000, length)[0].examples
    assert sorted(tuple(int(each.payoffs[0]) for each in ring) for ring in found) == list(rings)


def test_a_cycle_of_four_with_tied_diagonals_is_not_missed():
    signs = np.array([np.roll([0, 1, 0, -1], i) for i in range(4)], np.int8)
    census, _ = census_of(signs, 3)
    assert (census.cycles, census.acyclic, [*map(len, census.examples)]) == (0, False, [4])


def test_every_stage_is_exact_for_the_simplest_lotteries():
    pool = cq.grid(range(7), 8).pool()
    signs = signs_of(pairwise(lambda d: d**3), pool)
    reports = list(stages(cq.theory("regret(q=d^3)"), pool, 2))
    censuses = [report for report in reports if isinstance(report, Census)]
    assert len(censuses) > 1
    for census in censuses:
        check(census, signs[: census.lotteries, : census.lotteries], pool, 2)
    assert reports[-2].done == reports[-2].total >= comb(len(pool), 2)


def test_irrational_ties_are_exact():
    """Such as sure 2 and (8, 1/2; 0), both worth the root of 2."""
    pool = cq.grid([0, 1, 2, 4, 8, 9, 18], 4).pool()

    def margin(a, b):
        with mpmath.workdps(50):
            gap = mean(a, lambda x: mpmath.sqrt(int(x))) - mean(b, lambda x: mpmath.sqrt(int(x)))
        return gap if abs(gap) > 1e-40 else 0

    signs = signs_of(margin, pool)
    for theory in ("eu(u=sqrt(x))", "regret(u=sqrt(x), q=d)"):
        check(search(cq.theory(theory), pool), signs, pool, 1)


@pytest.mark.parametrize("theory", ["eu", "theory(margin=E[(X - Y)^3])"])
@pytest.mark.parametrize("payoffs", [("1", "1 + 1e-30", "1 + 2e-30"), ("0", "1e-400", "2e-400", "1e400")])
def test_payoffs_that_floats_cannot_hold(theory, payoffs):
    pool = cq.grid(payoffs, 4).pool()
    signs = signs_of(pairwise(lambda d: d if theory == "eu" else d**3), pool)
    check(search(cq.theory(theory), pool), signs, pool, 1)


def test_a_lottery_listed_twice_ties_with_itself_alone():
    listed = ["(3, 1/2; 0)", "(3, 1/3; 0)", "(4, 1/2; 0)", 3] * 3
    census = search(cq.theory("rps(phi=exp(s/20))"), Pool.of(map(cq.lottery, listed)))
    assert (census.ties, census.undecided, census.acyclic) == (4 * 3, 0, True)
    with pytest.raises(UndefinedError):
        search(cq.theory("theory(margin=(E[X] - E[Y])/(E[X] + E[Y]))"), Pool.of(map(cq.lottery, [0, 0, 1])))


def test_a_longer_memory_agrees_with_a_chain_solved_in_floats():
    def margin(a, b, k=2):
        moves = [(side, x, p) for side, lottery in enumerate((a, b)) for x, p in lottery]
        states = list(product(moves, repeat=k))
        matrix = -np.eye(len(states))
        for i, state in enumerate(states):
            paid = [[x for played, x, _ in state if played == side] for side in (0, 1)]
            pulls = [mean(each) + sum(xs) / max(len(xs), 1) for each, xs in zip((a, b), paid, strict=True)]
            for move in moves:
                matrix[states.index((*state[1:], move)), i] += float(move[2] * pulls[move[0]] / sum(pulls))
        matrix[0] = 1
        law = np.linalg.solve(matrix, np.eye(len(states))[0])
        return round(float(law[[state[-1][0] == 0 for state in states]].sum()) - 0.5, 12)

    pool = cq.grid([0, 1, 3, 18], 4).pool()
    check(search(cq.theory("rps(k=2)"), pool), signs_of(margin, pool), pool, 1)


def test_a_margin_that_is_lopsided_only_at_large_payoffs_is_refused():
    theory = cq.theory("theory(margin=E[X] - E[Y] + E[max(X - 1000, 0)])")
    with pytest.raises(InputError, match="margin"):
        search(theory, cq.grid([0, 1, 2000], 2).pool())


@pytest.mark.parametrize("theory", ["eu(u=log(x))", "regret(u=log(x), q=d^3)", "regret(u=x^2/x, q=d^3)"])
def test_a_lottery_outside_the_domain_is_named(theory):
    with pytest.raises(UndefinedError, match=r"undefined at .*\(5, 1/2; 0, 1/2\)"):
        search(cq.theory(theory), Pool.of(map(cq.lottery, [1, 2, "(5, 1/2; 0)"])))


@given(st.sets(st.integers(-4, 9), min_size=1, max_size=4), st.integers(1, 4), st.integers(1, 4))
def test_a_grid_holds_each_lottery_once(payoffs, steps, most):
    expected = {
        frozenset((x, Fraction(n, steps)) for x, n in zip(payoffs, counts, strict=True) if n)
        for counts in product(range(steps + 1), repeat=len(payoffs))
        if sum(counts) == steps and np.count_nonzero(counts) <= most
    }
    pool = (grid := cq.grid(payoffs, steps, most)).pool()
    assert len(grid) == len(pool) == len(expected)
    assert {frozenset(branches(pool[i])) for i in range(len(pool))} == expected


@pytest.mark.parametrize(
    ("theory", "margin"), [("rps", rps), ("regret(q=if(d > 0, 1, if(d < 0, -1, 0)))", pairwise(sign))]
)
def test_long_lotteries_need_no_formula_for_their_shape(theory, margin):
    random = np.random.default_rng(3)
    sizes = [30, 30, 30, 31, 40, 2, 1]
    lotteries = [cq.lottery([(int(x), f"1/{n}") for x in random.choice(60, n, replace=False)]) for n in sizes]
    pool = Pool.of([*lotteries, lotteries[0]])
    check(search(cq.theory(theory), pool, 3), signs_of(margin, pool), pool, 3)
    with pytest.raises(UndefinedError, match="phi"):
        search(cq.theory("rps"), Pool.of([lotteries[0], cq.lottery([(x, "1/30") for x in range(-1, 29)])]))

"""A user's class, rank-dependent or pairwise, in every job: as an object, and from a file."""

import importlib
import math
import runpy
from collections import Counter
from fractions import Fraction as F
from itertools import permutations

import pytest
import sympy as sp

import certeq as cq
from certeq.core import worker
from certeq.symbolic.lotteries.shapes import Shape, template
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.library.catalogue import THEORIES

SOURCE = """
from dataclasses import dataclass
import math
import certeq as cq

@dataclass(frozen=True)
class Ranks(cq.ValueTheory):
    g: float = 2

    def value(self, lottery):
        w = [reached and reached**self.g for reached in lottery.cumulative]
        return sum((w[i + 1] - w[i]) * x for i, x in enumerate(lottery.payoffs))

@dataclass(frozen=True)
class Pairs(cq.Theory):
    g: float = 2

    def margin(self, a, b):
        return a.expect(lambda x: b.expect(lambda y: x - y + self.g * (x - y) ** 3))

class Zero(cq.ValueTheory):
    def value(self, lottery):
        return lottery.expect(lambda x: -5 if x == 0 else x)

class Text(cq.ValueTheory):
    def value(self, lottery):
        return lottery.expect(lambda x: 60 if str(x) == "100" else x)

class Formatted(cq.ValueTheory):
    def value(self, lottery):
        return lottery.expect(lambda x: 60 if f"{x}" == "100" else x)

class Distinct(cq.ValueTheory):
    def value(self, lottery):
        return lottery.expect() - len(set(lottery.payoffs))

class Jackpot(cq.ValueTheory):
    def value(self, lottery):
        return lottery.expect(lambda x: 0 if x in (77, 100) else x)

@dataclass(frozen=True)
class Half(cq.ValueTheory):
    g: float = 0.5

    def value(self, lottery):
        return lottery.expect() * (1 if self.g == 0.5 else -1)

class Guarded(cq.ValueTheory):
    def value(self, lottery):
        return sum((p if p in (0, 1) else p**2) * x for x, p in lottery.branches)

class Fallback(cq.ValueTheory):
    def value(self, lottery):
        try:
            return lottery.expect() - len(lottery.payoffs)
        except Exception:
            return lottery.expect()

class Floats(cq.ValueTheory):
    def value(self, lottery):
        return lottery.expect(math.sqrt)

class Lopsided(cq.Theory):
    def margin(self, a, b):
        return a.expect() - 2 * b.expect()
"""
GAMBLE, CHANCE = "(4, 1/2; 0)", template(Shape(2, 0), "a").probabilities[0]
EQUIVALENTS = {"Ranks": 1, "Pairs": 2}  # of the gamble: 4 (1/2)^2, and its middle


def margin(name, a, b, g=2):
    """For (high, its chance, low)."""
    if name == "Ranks":
        return sum(side * (low + p**g * (high - low)) for side, (high, p, low) in ((1, a), (-1, b)))
    (first, second) = ([(high, p), (low, 1 - p)] for high, p, low in (a, b))
    return sum(p * q * (x - y + g * (x - y) ** 3) for x, p in first for y, q in second)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("classes") / "mine.py"
    path.write_text(SOURCE)
    return path


@pytest.fixture(params=EQUIVALENTS)
def name(request):
    return request.param


def test_objects_work_in_python(file, name):
    kind, worth = runpy.run_path(file)[name], EQUIVALENTS[name]
    assert cq.compare(kind(g=3), 3, GAMBLE).margin == margin(name, (3, 1, 0), (4, F(1, 2), 0), g=3)
    assert cq.certainty_equivalent(kind, GAMBLE).ce == worth
    assert cq.prove(f"prefers(T, c, {GAMBLE}) <=> c > {worth}", theories={"T": kind()}).verdict == "proved"
    assert cq.audit(kind, axioms="independence")["independence"].verdict == "refuted"


def test_a_file_works_in_each_command(run, file, name):
    theory, worth = f"{file}:{name}", EQUIVALENTS[name]
    assert run("compare", theory, worth, GAMBLE, "--json").json["prefers"] == "neither"
    assert run("ce", theory, GAMBLE, "--json").json["ce"]["exact"] == str(worth)
    assert f"= {margin(name, (3, 1, 0), (4, F(1, 2), 0))}" in run("derive", theory, 3, GAMBLE).out
    claim = f"prefers({name}(g=2), c, {GAMBLE})"
    assert run("prove", claim, "--assume", f"c > {worth}", "--theory", theory).status == 0
    holds = run("solve", f"prefers(T, c, {GAMBLE})", "--for", "c=0..4", "--theory", f"T={theory}", "--json")
    assert [F(end["decimal"]) for end in holds.json["holds"][0]] == [worth, 4]
    assert f"0.5  {worth}" in run("plot", "ce", theory, "(4, p; 0)", "--points", 3).out


def test_cycles_are_those_of_a_plain_count(run, file, name):
    grid = [(x, 1, 0) for x in range(5)]
    grid += [(high, F(n, 4), low) for high in range(5) for low in range(high) for n in (1, 2, 3)]
    beats = {(a, b) for a, b in permutations(grid, 2) if margin(name, a, b) > 0}
    count = sum((b, c) in beats and (c, a) in beats for a, b in beats for c in grid) // 3
    assert (count > 0) == (name == "Pairs")
    assert (
        run("cycles", f"{file}:{name}", "--payoffs", "0..4", "--steps", 4, "--json").json["cycles"] == count
    )


def test_a_fit_recovers_the_parameter(run, file, name, tmp_path):
    problems = [((sure, 1, 0), (3, F(n, 5), 0)) for sure in (1, 2) for n in range(1, 5)]
    shares = [1 / (1 + math.exp(-margin(name, a, b, g=1.5) / 4)) for a, b in problems]
    rows = (f'{a[0]},"(3, {b[1]}; 0)",{share},1000\n' for (a, b), share in zip(problems, shares, strict=True))
    (table := tmp_path / "choices.csv").write_text("A,B,share_A,n\n" + "".join(rows))
    fit = run("fit", f"{file}:{name}(g=g)", "--file", table, "--free", "g=0.5..3", "--folds", 0, "--json")
    assert fit.json["parameters"]["g"] == pytest.approx(1.5, abs=0.01)


@pytest.mark.parametrize(
    ("which", "complaint"),
    [
        ("Zero", "`== 0`, which is never true of a symbol"),
        ("Text", "turns a symbol into text"),
        ("Formatted", "turns a symbol into text"),
        ("Distinct", "in a set or a dict"),
        ("Fallback", "every kind of lottery alike"),
        ("Jackpot", "`== 77`, which is never true of a symbol"),
        ("Half", "`== 0.5`, which is never true of the exact 1/2"),
        ("Floats", "use SymPy's functions"),
        ("Lopsided", "-margin(B, A)"),
        ("Absent", "defines no theory"),
        ("Ranks(h=1)", "takes g"),
    ],
)
def test_a_faulty_class_gets_one_line(run, file, which, complaint):
    result = run("compare", f"{file}:{which}", 1, GAMBLE)
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert complaint in result.err


def test_a_reloaded_module_gives_its_new_theory(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for g in (2, 3):
        padding = "\n" * g  # or Python would reload the cached bytecode of a file with the same size
        (tmp_path / "edited.py").write_text(SOURCE.replace("reached**self.g", f"reached**{g}") + padding)
        module = importlib.reload(importlib.import_module("edited"))
        assert cq.certainty_equivalent(module.Ranks, GAMBLE).ce == F(4, 2**g)


def test_a_guard_for_the_ends_of_probability_is_no_fault(file):
    assert cq.certainty_equivalent(f"{file}:Guarded", GAMBLE).ce == 1


def test_a_class_follows_what_a_notebook_changes(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (helper := tmp_path / "helper_of_mine.py").write_text("def more(): return 0")
    define = """class T(cq.ValueTheory):
        g = 1
        def value(self, lottery):
            return lottery.rank_expect(lambda x: x, lambda p: p ** (self.g + extra() + helper.more() + %d))"""
    notebook = {"__name__": "cells", "cq": cq, "importlib": importlib, "file": helper}
    exec(f"import helper_of_mine as helper\nextra = lambda: 0\n{define % 0}\nold = T()", notebook)
    # Python keeps its cached bytecode if an edit changes neither the file's size nor its second.
    edit = "file.write_text('def more(): return 0 + 1'); importlib.reload(helper)"
    for g, cell in enumerate(["", "T.g = 2", "extra = lambda: 1", edit], 1):
        exec(cell, notebook)
        for theory in (notebook["T"], notebook["old"]):
            assert cq.certainty_equivalent(theory, GAMBLE).ce == F(4, 2**g), cell
            assert worker.call(margins.shape_value, cq.theory(theory), Shape(2, 0)).expr.has(CHANCE**g), cell
    exec(define % -2, notebook)
    assert cq.certainty_equivalent(notebook["T"], GAMBLE).ce == 2


def test_a_subclass_does_not_pass_for_a_library_theory():
    class Changed(type(cq.theory("eu"))):
        pass

    assert str(cq.theory(Changed)) == "Changed(u=x)"


def test_what_a_file_prints_stays_out_of_the_json(run, tmp_path):
    (path := tmp_path / "loud.py").write_text(SOURCE + "print('loaded')")
    assert run("compare", f"{path}:Ranks", 2, GAMBLE, "--json").json["prefers"] == "A"


def test_parameters_outside_the_fields_are_refused():
    with pytest.raises(cq.InputError, match="must not define __init__"):

        class Hidden(cq.ValueTheory):
            def __init__(self, a):
                self.a = a


@pytest.mark.parametrize("theories", [{"rps": "eu"}, {"a b": "eu"}, {"e": "eu"}, ["eu"], {"T": 3}])
def test_a_bad_name_or_theory_for_a_claim_is_refused(theories):
    with pytest.raises(cq.InputError):
        cq.prove("1 < 2", theories=theories)


def swallowed(x):
    try:
        return 60 if x == 100 else x
    except Exception:
        return x


BRANCHING = [
    lambda x: 5 if x - 10 == 0 else x - 10,
    lambda x: 5 if 10 != x else x,  # noqa: SIM300
    lambda x: {100: 60}.get(x, x),
    lambda x: 60 if x in {100} else x,
    lambda x: x if (x - 10).is_positive else 2 * x,
    lambda x: x if sp.ask(sp.Q.positive(x - 10)) else 2 * x,
    lambda x: x if x - 10 else 0,
    lambda x: x if (x > 10) & (x < 20) else 0,
    lambda x: x if sp.sqrt(x).equals(10) else 0,
    lambda x: x * len(Counter([x, 100])),
    swallowed,
]


def expecting(u):
    class Mine(cq.ValueTheory):
        def value(self, lottery):
            return lottery.expect(u)

    return Mine()


@pytest.mark.parametrize("u", BRANCHING)
def test_a_test_of_a_symbol_is_refused_as_it_is_made(u):
    with pytest.raises(cq.InputError, match="Piecewise"):
        THEORIES["eu"](u=u)
    for lottery in (template(Shape(2, 0), "a"), margins.X):
        with pytest.raises(cq.InputError, match="Piecewise"):
            margins.value(expecting(u), lottery)
    assert sp.Symbol("x") + 1 and "__bool__" not in vars(sp.Expr)


def test_a_users_own_symbols_may_be_looked_up():
    t = sp.Symbol("t")
    assert cq.certainty_equivalent(expecting(lambda x: sp.sqrt(t).subs({t: x})), GAMBLE).ce == 1


def test_a_weighting_may_treat_its_ends_apart():
    rdu = THEORIES["rdu"](w=lambda p: 0 if p == 0 else 1 if p == 1 else 0.1 + 0.8 * p)
    assert cq.certainty_equivalent(rdu, "(100, 0.1; 0)").ce == 18


def unseen(x):
    return 60 if isinstance(x, sp.Integer) and x == 100 else x


@pytest.mark.parametrize("make", [expecting, lambda u: THEORIES["eu"](u=u)])
def test_an_answer_is_replayed_on_its_numbers(make):
    theory, lottery = make(unseen), "(100, 1/2; 0)"
    for job in (lambda: cq.compare(theory, 40, lottery), lambda: cq.certainty_equivalent(theory, lottery)):
        with pytest.raises(cq.InputError, match="numbers and symbols differently"):
            job()
    right, wrong = cq.certainty_equivalents(theory, [GAMBLE, lottery])
    assert right.ce == 2
    assert "numbers and symbols differently" in wrong.error


def test_a_callable_is_replayed_as_it_stood():
    theories = [THEORIES["dual"](w=lambda p: p**g) for g in (1, 2)]  # noqa: B023
    assert [cq.certainty_equivalent(theory, GAMBLE).ce for theory in theories] == [2, 1]

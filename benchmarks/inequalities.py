"""Claims with known verdicts: how many certeq, plain SymPy and plain z3 get right, and how many wrong.

A peer is given the claim as certeq's reader built it, and is asked only whether it is true. So it is right
to call an undefined claim false, or a vacuous one true.
"""

import csv
import signal
from functools import reduce
from operator import add, eq, ge, gt, le, lt, mul, ne
from pathlib import Path

import sympy as sp
import z3

from certeq.core import worker
from certeq.core.errors import UndecidedError
from certeq.core.nodes import to_sympy
from certeq.jobs.prove import prove
from certeq.symbolic.notation.reader import read, read_all

SECONDS = 10  # of processor time, for each claim
PATIENCE = 600  # on the clock
TABLES = {
    "MetiTarski, Polya and others": Path(__file__).parents[2] / "shared/data/inequalities.csv",
    "Textbook": Path(__file__).with_suffix(".csv"),
}
TRUTH = {"proved": True, "vacuous": True, "refuted": False, "undefined": False}
RELATIONS = {sp.Lt: lt, sp.Le: le, sp.Gt: gt, sp.Ge: ge, sp.Eq: eq, sp.Ne: ne}
CONNECTIVES = {sp.And: z3.And, sp.Or: z3.Or, sp.Not: z3.Not, sp.Implies: z3.Implies}


def parsed(row):
    facts = read_all(row["assume"], "claim") if row["assume"] else []
    return to_sympy(read(row["claim"], "claim").expr), sp.And(*(to_sympy(fact.expr) for fact in facts))


def by_sympy(row):
    """`simplify` with the signs declared; then `ask`; then, in one variable, the set of solutions."""
    claim, facts = parsed(row)
    symbols, given = claim.free_symbols | facts.free_symbols, sp.And.make_args(facts)
    signed = {
        x: sp.Symbol(
            x.name,
            real=True,
            positive=sp.Lt(0, x) in given or None,
            nonnegative=sp.Le(0, x) in given or None,
        )
        for x in symbols
    }
    claim, facts = claim.subs(signed), facts.subs(signed)

    def by_sets():
        (x,) = signed.values()
        allowed = facts.as_set() if facts.free_symbols else sp.Reals
        allowed &= sp.Interval(0, sp.oo, x.is_positive is True) if x.is_nonnegative else sp.Reals
        return allowed.is_subset(sp.solveset(claim, x, allowed))

    for attempt in (lambda: sp.simplify(claim), lambda: sp.ask(claim, facts), by_sets):
        try:
            if (answer := attempt()) in (True, False):
                return bool(answer)
        except Exception:  # SymPy refuses in many ways
            continue
    return None


def by_z3(row):
    """Functions that z3 lacks are left uninterpreted, and a model is then no answer."""
    lacking = []

    def term(node):
        if node.is_Rational or node.is_Symbol:
            return z3.Real(node.name) if node.is_Symbol else z3.Q(node.p, node.q)
        if node in (sp.true, sp.false):
            return z3.BoolVal(bool(node))
        if isinstance(node, sp.Piecewise):
            (then, test), (otherwise, _) = node.args
            return z3.If(term(test), term(then), term(otherwise))
        args = [term(arg) for arg in node.args]
        if operation := (RELATIONS | CONNECTIVES | {sp.Pow: pow, sp.Abs: z3.Abs}).get(node.func):
            return operation(*args)
        if node.is_Add or node.is_Mul:
            return reduce(add if node.is_Add else mul, args)
        if isinstance(node, sp.Min | sp.Max):
            return z3.If(args[0] <= args[1], *(args if isinstance(node, sp.Min) else args[::-1]))
        lacking.append(node)
        return z3.Function(node.func.__name__, *[z3.RealSort()] * (len(args) + 1))(*args)

    claim, facts = parsed(row)
    solver = z3.Solver()
    solver.add(term(facts), z3.Not(term(claim)))
    answer = solver.check()
    return True if answer == z3.unsat else False if answer == z3.sat and not lacking else None


def by_certeq(row):
    verdict = prove(row["claim"], row["assume"], timeout=PATIENCE).verdict
    return None if verdict == "unknown" else verdict


def limited(solve, row):
    """In the worker, which the timer's signal kills. Processor time does not depend on the machine's load."""
    signal.setitimer(signal.ITIMER_PROF, SECONDS)
    try:
        return solve(row)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def outcome(solve, row):
    if solve is not by_certeq and not parsed(row)[0].args:  # reading has settled it, with no peer's help
        return "unsettled"
    try:
        answer = worker.call(limited, solve, row, seconds=PATIENCE)
    except UndecidedError:
        answer = None
    right = answer in (row["verdict"], TRUTH[row["verdict"]])
    return "unsettled" if answer is None else "right" if right else "wrong"


def rows():
    for name, path in TABLES.items():
        if not path.exists():
            continue
        with path.open(encoding="utf-8") as file:
            claims = list(csv.DictReader(file))
        for prover, solve in (("certeq", by_certeq), ("SymPy", by_sympy), ("z3", by_z3)):
            outcomes = [outcome(solve, row) for row in claims]
            score = ", ".join(f"{outcomes.count(kind)} {kind}" for kind in ("right", "wrong", "unsettled"))
            wrong = [f"`{row['claim']}`" for row, got in zip(claims, outcomes, strict=True) if got == "wrong"]
            yield f"- {name}, {prover}: {score}." + f" Wrong on {', '.join(wrong)}." * bool(wrong)

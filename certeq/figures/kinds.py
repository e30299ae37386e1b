"""The figures of any theory. Each function takes checked inputs, and reports each step of its work."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import sympy as sp

from certeq.core.errors import CerteqError, InputError, UndefinedError
from certeq.core.sign import Point
from certeq.core.text import only_if
from certeq.figures import indifference
from certeq.figures.indifference import TrianglePanel
from certeq.figures.panels import Panel, PlottedSeries, Row, literal
from certeq.figures.sheets import Sheet, Work
from certeq.numeric.chains import shares as chain
from certeq.numeric.compare import equivalents
from certeq.numeric.number import Number, certify, rational_number
from certeq.symbolic.lotteries.lottery import Finite, Lottery
from certeq.symbolic.terms.formula import Formula, record
from certeq.symbolic.terms.printing import amount
from certeq.symbolic.theories.chain import Learner, longest_memory
from certeq.symbolic.theories.theory import Theory

ROUNDS = 10_000_000  # of a simulation, for a chain that is too large to solve


def equivalent_curves(
    cases: dict[str, tuple[Theory, Any]],
    title: str,
    symbol: sp.Symbol,
    values: Sequence[Fraction],
    digits: int,
) -> Work:
    """For each name a theory and a lottery, one of which has the symbol."""
    series, notes = [], []
    for pen, (name, (theory, lottery)) in enumerate(cases.items()):
        found = []
        for value in values:
            found.append(_equivalent(theory, lottery, {symbol: sp.S(value)}, digits))
            yield
        errors = [
            (value, each) for value, each in zip(values, found, strict=True) if isinstance(each, CerteqError)
        ]
        if len(errors) == len(values):
            raise errors[len(errors) // 2][1]
        if errors:
            first = f"at {symbol} = {amount(sp.S(errors[0][0]))}, {errors[0][1]}"
            notes.append(f"{name} has no certainty equivalent at {len(errors)} of the points; {first}")
        series.append(PlottedSeries(name, _rows(symbol, values, found, digits), pen=pen))
    lotteries = {lottery for _, lottery in cases.values()}
    if len(lotteries) == 1 and isinstance(lottery := lotteries.pop(), Finite):
        means = [_mean(lottery, {symbol: sp.S(value)}, digits) for value in values]
        series.append(PlottedSeries("expected value", _rows(symbol, values, means, digits), "guide"))
    chance = all(isinstance(L, Finite) and sp.Tuple(*L.probabilities).has(symbol) for _, L in cases.values())
    noun = (
        "Probability"
        if chance
        else "Parameter"
        if any(T.free_symbols for T, _ in cases.values())
        else "Value of"
    )
    x = _column(symbol), literal(f"{noun} {symbol}")
    limits = {"xlim": (float(values[0]), float(values[-1]))}
    panel = Panel(title, x, ("ce", "Certainty equivalent"), series, limits)
    return Sheet([panel], (4.8, 4.0 + 0.2 * len(series)), notes=notes)


def _equivalent(theory: Theory, lottery: Any, at: dict[sp.Symbol, sp.Expr], digits: int) -> Any:
    try:
        return equivalents(theory.at(at) if theory.free_symbols else theory, [_at(lottery, at)], digits)[0]
    except InputError as error:
        return error


def _mean(lottery: Finite, at: dict[sp.Symbol, sp.Expr], digits: int) -> Number | None:
    try:
        return certify(_at(lottery, at).expect(), digits)
    except InputError:
        return None


def _at(lottery: Any, values: dict[sp.Symbol, sp.Expr]) -> Lottery:
    """Refuses what the lottery's text requires of its symbol, which `at` forgets."""
    Formula(sp.S.Zero, getattr(lottery, "requirements", ())).check(Point(values))
    formula = record(lambda: lottery.at(values))
    formula.check(Point())
    return formula.expr


def _column(symbol: sp.Symbol) -> str:
    return f"{symbol}_" if symbol.name in ("ce", "name", "panel", "figure") else symbol.name


def _rows(symbol: sp.Symbol, values: Sequence[Fraction], found: Sequence[Any], digits: int) -> list[Row]:
    return [
        {_column(symbol): rational_number(value, digits), "ce": each if isinstance(each, Number) else None}
        for value, each in zip(values, found, strict=True)
    ]


def allais(theory: Theory, title: str, prize: Fraction, chance: Fraction, points: int, digits: int) -> Work:
    curves: list[list[Row]] = [[], []]
    for x in indifference.inner_points(points):
        for rows, t in zip(curves, (Fraction(1), chance), strict=True):
            rows.append(indifference.allais_row(theory, prize, t, x, digits))
        yield
    missing = sum(row["c"] is None for rows in curves for row in rows)
    problem = f"the preference does not turn just once as c runs from 0 to {amount(sp.S(prize))}"
    if missing == sum(map(len, curves)):
        raise UndefinedError(f"there is nothing to draw, since {problem}; try another prize")
    notes = [f"at {missing} of the points {problem}"] if missing else []
    return Sheet([indifference.allais_panel(title, prize, chance, *curves)], (4.6, 5.1), notes=notes)


def triangle(
    theory: Theory, title: str, payoffs: Sequence[sp.Expr], curves: int, points: int, digits: int
) -> Work:
    references = indifference.references(curves)
    marked = [indifference.triangle_row(*each, digits) for each in references]
    series, notes = [PlottedSeries("reference lotteries", marked, "dots")], []
    for i, reference in enumerate(references, 1):
        if rows := indifference.triangle_curve(theory, payoffs, reference, points, digits):
            series.append(PlottedSeries(f"indifferent to reference {i}", rows))
        else:
            notes.append(f"no curve was found through reference {i}")
        yield
    if len(notes) == curves:
        raise UndefinedError("there is nothing to draw, since no preference turns here; try other payoffs")
    for i, reference in enumerate(references, 1):
        series.append(
            PlottedSeries(
                f"the mean of reference {i}", indifference.equal_mean(payoffs, reference, digits), "guide"
            )
        )
    worst, middle, best = map(amount, payoffs)
    x, y = ("p_low", literal(f"Probability of {worst}")), ("p_high", literal(f"Probability of {best}"))
    limits = {"xlim": (0, 1), "ylim": (0, 1), "aspect": "equal"}
    legend = {"loc": "upper right", "title": literal(f"{middle} has the rest", 30), "alignment": "left"}
    return Sheet([TrianglePanel(title, x, y, series, limits, legend)], (4.6, 4.7), notes=notes)


def memory(theory: Learner, title: str, a: Finite, b: Finite, ks: Sequence[int], digits: int) -> Work:
    """Certified where the chain can be solved, and simulated beyond."""
    from certeq.numeric.chains.simulation import SimulatedShare, simulate  # Numba is slow to load

    solved: list[Row] = []
    simulated: list[Row] = []
    notes = ["the limit as k grows is argued on paper, not proved"]
    for k in ks:
        if k <= longest_memory(theory, a, b):
            solved.append({"k": k, "share": next(chain.shares(theory, a, b, [k], digits))})
        else:
            learner = type(theory).create(**theory.parameters | {"k": k})
            assert isinstance(learner, Learner)
            *_, run = simulate(learner, a, b, max(ROUNDS, 1000 * k), seed=0)
            assert isinstance(run, SimulatedShare)
            simulated.append({"k": k, "share": run.share, "low": run.interval[0], "high": run.interval[1]})
            if run.warning:
                notes.append(f"at k = {k}, {run.warning}")
        yield
    limit, half = chain.limit(theory, a, b, digits), rational_number(Fraction(1, 2))
    series = [
        PlottedSeries("certified", solved, "dots"),
        PlottedSeries("simulated, with interval", simulated, "intervals", 1),
        PlottedSeries("limit as k grows", [{"k": k, "share": limit} for k in (ks[0], ks[-1])], "guide", 1),
        PlottedSeries("indifference", [{"k": k, "share": half} for k in (ks[0], ks[-1])], "guide"),
    ]
    axes = {"xscale": "log"} if ks[-1] > 30 * ks[0] else {"xticks": ks[:: 1 + len(ks) // 16]}
    y = "share", "Share of rounds in which A is played"
    panel = Panel(f"{title}\nA = {a}, B = {b}", ("k", "Memory $k$"), y, [s for s in series if s.rows], axes)
    return Sheet(
        [panel], (4.8, 4.2), notes=notes + only_if(simulated, ["simulated shares are estimates, in floats"])
    )

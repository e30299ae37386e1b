"""Figures of any theory, and of the two papers."""

import inspect
import os
import re
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import partial
from itertools import product
from typing import Any

import sympy as sp

from certeq.core import limits, worker
from certeq.core.aliases import Axes, LotteryLike, TheoryLike
from certeq.core.errors import InputError
from certeq.core.limits import SizeLimit
from certeq.core.text import only_if
from certeq.figures import cycle, kinds
from certeq.figures.papers import PAPERS
from certeq.figures.sheets import Plot, Sheet, Work, check_picture_destination
from certeq.jobs import inputs
from certeq.numeric.number import check_digits
from certeq.symbolic.lotteries.distributions import DISTRIBUTIONS
from certeq.symbolic.lotteries.lottery import Finite, Lottery
from certeq.symbolic.notation.inputs import as_number
from certeq.symbolic.terms.printing import amount
from certeq.symbolic.theories.chain import Learner
from certeq.symbolic.theories.theory import Theory

POINTS = SizeLimit(2_000, "the number of points on a curve")
CURVES = SizeLimit(40, "the number of curves in a triangle")
PENS = SizeLimit(6, "the number of certainty-equivalent curves in a figure")
RING = SizeLimit(12, "the number of lotteries in a diagram")
Task = tuple[dict[str, str], list[Callable[[int], Work]]]  # how the input was read, and each figure's work
_LOTTERY = re.compile(rf"\s*([-−(.0-9]|({'|'.join(('mix', *DISTRIBUTIONS))})\()(?!.*\.py:)")


def plot(
    kind: str, *arguments: Any, ax: Axes = None, out: str | os.PathLike[str] | None = None, **options: Any
) -> Any:
    """Draw what `plotted` computes, on `ax` or in a new figure, and give the Matplotlib axes."""
    if out is not None:
        check_picture_destination(out)
    numbers = plotted(kind, *arguments, **options)
    if out is not None and ax is None:
        return numbers.save(out)
    axes = numbers.draw(ax)
    if out is not None:
        numbers.save(out, (axes[0] if isinstance(axes, list) else axes).figure.figure)
    return axes


def plotted(
    kind: str, *arguments: Any, digits: int = 6, timeout: float = limits.SECONDS, **options: Any
) -> Plot:
    """A figure's numbers. The kinds are ce, allais, triangle, cycle, memory, papers, rps-1 and so on."""
    if not isinstance(kind, str) or kind not in _KINDS:
        raise InputError(f"there is no kind of plot {kind!r}; the kinds are {', '.join(_KINDS)}")
    check_digits(digits)
    try:
        inspect.signature(_KINDS[kind]).bind(*arguments, **options)
    except TypeError as error:
        problem = str(error).replace("got an unexpected keyword argument", "it has no option")
        raise InputError(f"plot {kind}: {problem.replace('positional ', '')}") from None
    worker.warm_up()
    read, works = _KINDS[kind](*arguments, **options)
    return Plot(kind, read, tuple(filter(None, worker.stream(_sheets, works, digits, seconds=timeout))))


def _sheets(works: list[Callable[[int], Work]], digits: int) -> Iterator[Sheet | None]:
    for work in works:
        yield (yield from work(digits))


def _ce(
    theory: TheoryLike, *others: Any, lottery: LotteryLike = None, over: Any = None, points: int = 101
) -> Task:
    bets = [
        each
        for each in others
        if isinstance(each, Lottery) or (isinstance(each, str) and _LOTTERY.match(each))
    ]
    given = [theory, *(each for each in others if not any(each is bet for bet in bets))]
    theories = {_name(each, read): read for each in given for read in [inputs.theory(each)]}
    if lottery is not None:
        bets.append(lottery)
    lotteries = [inputs.lottery(each) for each in bets or ["(100, p; 0)"]]
    PENS.check(len(theories) * len(lotteries))
    parts: list[Theory | Lottery] = [*theories.values(), *lotteries]
    symbols = {symbol for each in parts for symbol in each.free_symbols}
    if len(symbols) != 1:
        found = ", ".join(sorted(map(str, symbols))) or "none"
        raise InputError(f"a curve needs just one symbol to vary, as in (100, p; 0), but there are: {found}")
    low, high = _range(symbol := symbols.pop(), over, lotteries)
    points = _points(points)
    values = [low + (high - low) * Fraction(i, points - 1) for i in range(points)]
    several, cases = len(lotteries) > 1, {}
    for (name, each), bet in product(theories.items(), lotteries):
        label = name
        if several:
            label = f"{name}, {bet!s}" if len(theories) > 1 else str(bet)
        cases[label] = each, bet
    title = "" if several and len(theories) > 1 else next(iter(theories)) if several else str(lotteries[0])
    read = _listed("theory", theories.values()) | _listed("lottery", lotteries)
    read["for"] = f"{symbol} from {_shown(low)} to {_shown(high)}"
    return read, [partial(kinds.equivalent_curves, cases, title, symbol, values)]


def _allais(theory: TheoryLike, *, prize: Any = 1, mix: Any = "1/5", points: int = 41) -> Task:
    read, prize, mix = _concrete(theory), _fraction(prize, "the prize"), _fraction(mix, "mix")
    if not (prize and 0 < mix < 1):
        raise InputError("the prize cannot be 0, and mix must lie strictly between 0 and 1")
    work = partial(kinds.allais, read, _name(theory, read), prize, mix, _points(points))
    return {"theory": str(read), "prize": _shown(prize), "mix": _shown(mix)}, [work]


def _triangle(theory: TheoryLike, *, payoffs: Any = (0, 50, 100), curves: int = 7, points: int = 31) -> Task:
    read, amounts = (
        _concrete(theory),
        sorted(sp.S(_fraction(each, "a payoff")) for each in _parts(payoffs, "[,;]")),
    )
    if not len(amounts) == len(set(amounts)) == 3:
        raise InputError("a triangle needs three different payoffs, such as 0,50,100")
    CURVES.check(curves := inputs.whole(curves, 1, "the number of curves"))
    work = partial(kinds.triangle, read, _name(theory, read), amounts, curves, _points(points))
    return {"theory": str(read), "payoffs": ", ".join(map(amount, amounts))}, [work]


def _cycle(theory: TheoryLike, *lotteries: Any, payoffs: Any = None, steps: int | None = None) -> Task:
    from certeq.jobs.cycles import find_cycles, grid

    read = _concrete(theory)
    if lotteries and (payoffs is not None or steps is not None):
        raise InputError("give either the lotteries, or payoffs and steps among which to find a cycle")
    if not lotteries:
        census = find_cycles(
            read, grid("0..20" if payoffs is None else payoffs, 10 if steps is None else steps), examples=1
        )
        if not census.examples:
            raise InputError(
                f"no cycle of three was found among these {census.lotteries:,} lotteries; try more payoffs"
            )
        lotteries = (census.examples[0],)
    if len(lotteries) == 1 and isinstance(lotteries[0], Iterable) and not isinstance(lotteries[0], str):
        lotteries = tuple(lotteries[0])
    if len(lotteries) < 3:
        raise InputError("a cycle needs three lotteries or more")
    RING.check(len(lotteries))
    inputs.concrete(*(ring := [inputs.lottery(each) for each in lotteries]))
    return {"theory": str(read)} | _listed("lottery", ring), [
        partial(cycle.cycle, read, _name(theory, read), ring)
    ]


def _memory(theory: TheoryLike, a: LotteryLike, b: LotteryLike, *, k: Any = "1..8") -> Task:
    read, first, second = _concrete(theory), inputs.lottery(a), inputs.lottery(b)
    inputs.concrete(first, second)
    if not (isinstance(read, Learner) and isinstance(first, Finite) and isinstance(second, Finite)):
        raise InputError("plot memory needs a theory with a memory, such as rps, and two finite lotteries")
    memories: set[int] = set()
    for part in _parts(k, ","):
        low, *high = (inputs.whole(_fraction(end, "k"), 1, "k") for end in _parts(part, r"\.\."))
        if len(high) > 1 or min(high, default=low) < low:
            raise InputError("write the memories as 1..8, or as 1..4,10,100")
        POINTS.check(len(memories) + max(high, default=low) - low)
        memories.update(range(low, max(high, default=low) + 1))
    if not memories:
        raise InputError("there must be at least one memory k")
    work = partial(kinds.memory, read, _name(theory, read), first, second, sorted(memories))
    return {"theory": str(read), "A": _read(first), "B": _read(second)}, [work]


def _papers(names: Iterable[str], /, *, points: int = 41) -> Task:
    return {}, [partial(PAPERS[name], _points(points)) for name in names]


def _range(symbol: sp.Symbol, over: Any, lotteries: list[Lottery]) -> tuple[Fraction, Fraction]:
    if over is None:
        if not any(
            isinstance(each, Finite) and sp.Tuple(*each.probabilities).has(symbol) for each in lotteries
        ):
            raise InputError(f"give the range of {symbol}, as in --for {symbol}=1..10")
        over = 0, 1
    if isinstance(over, str):
        name, _, over = over.rpartition("=")
        if name and as_number(name) != symbol:
            raise InputError(f"the symbol that varies is {symbol}, not {name.strip()}")
    ends = [_fraction(end, "an end of the range") for end in _parts(over, r"\.\.(?!\.)(?<!\.\.\.)")]
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise InputError(f"a range runs from a lower number to a higher one, as in {symbol}=1..10")
    return ends[0], ends[1]


def _parts(given: Any, separator: str) -> Iterable[Any]:
    if isinstance(given, str):
        return re.split(separator, given)
    return given if isinstance(given, Iterable) else [given]


def _fraction(value: Any, what: str) -> Fraction:
    if not (number := as_number(value)).is_Rational or not (number == 0 or 1e-100 < abs(number) < 1e100):
        raise InputError(
            f"{what} must be a fraction or a decimal, of a size from 1e-100 to 1e100, not {value}"
        )
    return Fraction(number.p, number.q)


def _points(points: Any) -> int:
    POINTS.check(count := inputs.whole(points, 2, "the number of points"))
    return count


def _concrete(theory: TheoryLike) -> Theory:
    inputs.concrete(read := inputs.theory(theory))
    return read


def _name(given: Any, read: Theory) -> str:
    """As typed, which leaves out the defaults."""
    return given.strip() if isinstance(given, str) else str(read)


def _shown(number: Fraction) -> str:
    return amount(sp.S(number))


def _read(each: Any) -> str:
    return str(each) + only_if(getattr(each, "rescaled", False), " (probabilities rescaled)")


def _listed(noun: str, items: Iterable[Any]) -> dict[str, str]:
    texts = [_read(each) for each in items]
    return {f"{noun} {i}" if len(texts) > 1 else noun: text for i, text in enumerate(texts, 1)}


_KINDS: dict[str, Callable[..., Task]] = {
    "ce": _ce,
    "allais": _allais,
    "triangle": _triangle,
    "cycle": _cycle,
    "memory": _memory,
    "papers": partial(_papers, PAPERS),
    **{name: partial(_papers, [name]) for name in PAPERS},
}

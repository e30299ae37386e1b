"""Find preference cycles: all those of a grid or a table, or the strongest within a range of payoffs."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import Any

import sympy as sp

from certeq.core import limits, worker
from certeq.core.aliases import TheoryLike
from certeq.core.errors import InputError, Interrupted, LimitError, UndecidedError, crash
from certeq.core.limits import SizeLimit
from certeq.jobs import cycles_search, inputs
from certeq.jobs.cycles_result import Cycles
from certeq.jobs.saved_fits import as_fitted
from certeq.numeric.cycles.census import Census
from certeq.numeric.cycles.pool import ActGrid, Grid, PayoffRange, check_sizes
from certeq.numeric.number import DIGITS, check_digits
from certeq.symbolic.lotteries.lottery import Finite, Lottery
from certeq.symbolic.notation.inputs import as_number

EXAMPLES = SizeLimit(100_000, "the number of examples")
LENGTH = SizeLimit(12, "the length of a cycle that is asked for")
STRONGEST_BRANCHES = SizeLimit(6, "in a search for the strongest cycle, the number of branches or states")

Reporter = Callable[[int, int], None]


def grid(payoffs: Any, steps: int = 10, branches: int = 2, *, states: int | None = None) -> Grid:
    """Every lottery with at most `branches` different payoffs, and probabilities in multiples of 1/`steps`.

    The payoffs are numbers, such as `range(21)`, or text: "0..20" for the whole ones, or "0..5, 10, 50".
    With `states`, it is instead every act on so many equally likely states.
    """
    if isinstance(payoffs, str):
        payoffs = (payoff for part in _parts(payoffs) for payoff in _whole_payoffs(part))
    elif not isinstance(payoffs, Iterable):
        raise InputError(
            f"a grid's payoffs are numbers, such as range(21), or text such as '0..20', not {payoffs!r}"
        )
    if states is not None:
        return ActGrid.on(payoffs, _states(states, default=(steps, branches) == (10, 2)))
    return Grid.of(payoffs, steps, branches)


def _states(states: int, *, default: bool) -> int:
    if not default:
        raise InputError("acts take a number of equally likely states, and neither steps nor branches")
    return inputs.whole(states, 1, "the number of states")


def find_cycles(
    theory: TheoryLike,
    lotteries: Any,
    *,
    examples: int = 10,
    length: int = 3,
    strongest: bool = False,
    digits: int = DIGITS,
    scheduler: Any = None,
    timeout: float = limits.SECONDS,
    progress: Reporter = lambda done, total: None,
) -> Cycles:
    """Count the cycles in a grid, a table, or a list or dict of lotteries, and give the simplest.

    `length` is that of the examples. With `strongest`, the one example is the strongest found; a grid then
    stands for its range of payoffs, as in `strongest_cycle`. `scheduler` is a Dask address or client.
    `timeout` bounds each step, not the whole search. Ctrl-C raises `Interrupted`, whose `result` is
    partial. An error that stops the search midway has such a `result` too.
    """
    source: Grid | PayoffRange | list[Lottery]
    names, rescaled = {}, 0
    worker.warm_up()
    read = inputs.theory(theory, timeout)
    inputs.concrete(read)
    examples = inputs.whole(examples, 0, "the number of examples")
    length = inputs.whole(length, 3, "the length of a cycle")
    EXAMPLES.check(examples)
    LENGTH.check(length)
    check_digits(digits)
    if isinstance(lotteries, Grid) and strongest:
        lotteries = _payoff_range(
            (lotteries.payoffs[-1], lotteries.payoffs[0]), lotteries.steps, lotteries.branches, lotteries.acts
        )
    if isinstance(lotteries, Grid | PayoffRange):
        source, described = lotteries, repr(lotteries)
    else:
        named, described = _listed(lotteries)
        source = [lottery for _, lottery in named]
        finite = [(name, each) for name, each in reversed(named) if isinstance(each, Finite)]
        names = {_key(each): name for name, each in finite if _is_name(name)}
        rescaled = sum(each.rescaled for _, each in finite)
    _check_scheduler(scheduler, source)

    def result(census: Census, stopped: str = "") -> Cycles:
        if stopped:
            census = replace(census, acyclic=False if census.acyclic is False else None)
        shown = (each for ring in census.examples + census.indifferences for each in ring)
        labels = {each: names[_key(each)] for each in shown if names.get(_key(each)) not in (None, str(each))}
        total = None if isinstance(source, PayoffRange) else len(source)
        return Cycles(
            **vars(census),
            theory=read,
            searched=described,
            total=total,
            strongest=strongest,
            length=length,
            stopped=stopped,
            names=labels,
            rescaled=rescaled,
            fitted=as_fitted(theory),
        )

    work = partial(
        cycles_search.reports, read, source, examples, length, strongest, digits, scheduler, timeout
    )
    census = Census()
    try:
        # A client cannot be sent to another process.
        reports: Any = worker.stream(work, seconds=timeout) if isinstance(scheduler, str | None) else work()
        with closing(reports):
            for report in reports:
                if isinstance(report, Census):
                    census = report
                else:
                    progress(*report)
    except KeyboardInterrupt:
        raise Interrupted(result(census, "interrupted")) from None
    except (UndecidedError, LimitError) as error:
        error.result = result(census, str(error)) if census.lotteries else None
        raise
    except Exception as error:
        if isinstance(error, InputError) or not census.lotteries:
            raise
        failure = UndecidedError(crash(error))
        failure.result = result(census, str(failure))
        raise failure from error
    return result(census)


def strongest_cycle(
    theory: TheoryLike,
    payoffs: Any,
    steps: int = 100,
    branches: int = 2,
    *,
    states: int | None = None,
    **options: Any,
) -> Cycles:
    """The strongest cycle that a search finds, for payoffs such as "0..100" or (0, 100).

    It takes the options of `find_cycles`. The cycle is certified; that none is stronger is not.
    """
    if states is not None:
        steps = branches = _states(states, default=(steps, branches) == (100, 2))
    return find_cycles(
        theory, _payoff_range(payoffs, steps, branches, states is not None), strongest=True, **options
    )


def _parts(text: str) -> list[str]:
    if re.search(r"\d,\d{3}(?!\d)", text) and ".." in text:
        raise InputError(
            f"in {text}, write thousands without commas, and put a space after a comma in a list"
        )
    return text.split(",")


def _ends(payoffs: Any) -> list[sp.Rational]:
    if isinstance(payoffs, range) and payoffs:
        payoffs = sorted((payoffs[0], payoffs[-1]))
    given = (
        payoffs.split("..") if isinstance(payoffs, str) else payoffs if isinstance(payoffs, Iterable) else ()
    )
    if (
        len(given := list(given)) == 2
        and all(str(end).strip() for end in given)
        and "..." not in str(payoffs)
    ):
        ends = [as_number(end) for end in given]
        if all(end.is_Rational for end in ends) and ends[0] <= ends[1]:
            return ends
    raise InputError(
        f"a range of payoffs runs from a lower number to a higher one, as in 0..20, not {payoffs}"
    )


def _whole_payoffs(part: str) -> Iterable[Any]:
    if ".." not in part and part.strip():
        if re.fullmatch(r"\s*[\d.]+\s*-\s*[\d.]+\s*", part):
            raise InputError(f"write a range of payoffs with two dots, as in 0..20, not {part}")
        return [part]
    low, high = _ends(part)
    whole = range(-(-low // 1), high // 1 + 1)
    limits.GRID_PAYOFFS.check(whole.stop - whole.start)
    return whole


def _payoff_range(payoffs: Any, steps: int, branches: int, acts: bool) -> PayoffRange:
    check_sizes(steps, branches)
    STRONGEST_BRANCHES.check(branches := min(branches, steps))
    low, high = _ends(payoffs)
    if max(-low, high) > 1e100 or high - low < max(1e-100, 1e-9 * max(-low, high)):
        raise InputError(
            "the strongest cycle is sought in floats, and this range is too narrow or too wide for them"
        )
    return PayoffRange(low, high, int(steps), int(branches), acts)


def _listed(given: Any) -> tuple[list[tuple[str, Lottery]], str]:
    """Names and lotteries, and what to call them all."""
    from certeq.tables.cells import is_table
    from certeq.tables.lotteries import read_lotteries

    if is_table(given) or isinstance(given, str):
        entries = read_lotteries(given)
        for entry in entries:
            if entry.error:
                raise InputError(f"lottery {entry.name}: {entry.error}")
        if getattr(given, "formulas", {}).keys() & {"A", "B", "lottery"}:  # trials repeat their lotteries
            keys = (_key(e.lottery) if isinstance(e.lottery, Finite) else e.lottery for e in entries)
            entries = list(dict(zip(keys, entries, strict=True)).values())
        where = "a table" if hasattr(given, "itertuples") else str(given)
        return [(entry.name, entry.lottery) for entry in entries if entry.lottery], f"from {where}"
    if not isinstance(given, Iterable):
        raise InputError(f"expected a grid, a table or a list of lotteries, not {given!r}")
    pairs = given.items() if isinstance(given, Mapping) else (("", each) for each in given)
    return [(str(name), inputs.lottery(each)) for name, each in pairs], "as listed"


def _is_name(text: str) -> bool:
    """A table without names calls each lottery by its own notation."""
    return bool(text) and not re.fullmatch(r"(act)?\(.*[,;].*\)", text)


def _key(lottery: Finite) -> Any:
    return lottery.states or frozenset(Counter(lottery.items).items())


def _check_scheduler(scheduler: Any, source: Any) -> None:
    if scheduler is None:
        return
    if isinstance(source, PayoffRange):
        raise InputError("the search for the strongest cycle runs on this machine, so it takes no scheduler")
    if not (scheduler.strip() if isinstance(scheduler, str) else hasattr(scheduler, "get_executor")):
        raise InputError("a scheduler is an address, such as tcp://127.0.0.1:8786, or a Dask client")
    if find_spec("distributed") is None:
        raise InputError(
            "a scheduler needs Dask: install certeq with its extra, as in pip install '.[cluster]'"
        )

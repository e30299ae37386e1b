"""What each person's choices show exactly: the values of a parameter that fit them all, and their cycles."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, permutations
from typing import Any, NamedTuple

from certeq.core import limits, worker
from certeq.core.aliases import JsonObject, Record, TheoryLike
from certeq.core.errors import InputError, Interrupted, LimitError, UndecidedError
from certeq.jobs import inputs
from certeq.jobs.display import Summary
from certeq.jobs.solve import Solution, solve
from certeq.numeric.number import DIGITS
from certeq.symbolic.lotteries.lottery import Finite
from certeq.symbolic.theories.theory import Theory
from certeq.tables.choices import Response, by_subject, constant_columns, counted, pooled, read_responses
from certeq.tables.writing import beside, write_table

_HALF = Fraction(1, 2)


@dataclass(frozen=True, repr=False)
class _ByPerson(Summary):
    groups: dict[str | None, Any]  # the key is None where the table does not tell people apart
    responses: list[Response]

    def rows(self) -> list[Record]:
        constant = constant_columns(self.responses)
        return [beside({"group": who} | self._row(each), constant[who]) for who, each in self.groups.items()]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `rows` as a table."""
        write_table(path, self.rows())

    @property
    def notes(self) -> list[str]:
        return counted(self.responses)[1]

    def _row(self, result: Any) -> Record:
        raise NotImplementedError


@dataclass(frozen=True, repr=False)
class Solutions(_ByPerson):
    groups: dict[str | None, Solution | str]  # or why there is none
    theory: Theory

    @property
    def status(self) -> int:
        return max(3 if isinstance(each, str) else each.status for each in self.groups.values())

    def to_json(self) -> JsonObject:
        def group(each: Solution | str) -> JsonObject:
            if isinstance(each, str):
                return {"holds": [], "undecided": [[None, None]], "undefined": [], "error": each}
            return {
                name: [i.to_json() for i in getattr(each, name)]
                for name in ("holds", "undecided", "undefined")
            }

        groups = [{"group": who, **group(each)} for who, each in self.groups.items()]
        return {"theory": str(self.theory), "groups": groups, "notes": self.notes}

    def lines(self) -> Iterator[tuple[str, str]]:
        yield "theory", str(self.theory)
        for who, each in self.groups.items():
            row = self._row(each)
            open_parts = (f"{name} for {row[name]}" for name in ("undecided", "undefined") if row.get(name))
            yield _title(who), "; ".join(filter(None, [row["holds"], *open_parts, row.get("error")]))
        yield from (("note", note) for note in self.notes)

    def _row(self, result: Solution | str) -> Record:
        if isinstance(result, str):
            return {"holds": "", "low": None, "high": None, "undecided": "every value", "error": result}
        holds, undecided, undefined = (
            " or ".join(each.describe(str(result.unknown)) for each in found)
            for found in (result.holds, result.undecided, result.undefined)
        )
        low, high = (
            (end and end.decimal for end in result.holds[0]) if len(result.holds) == 1 else (None, None)
        )
        nothing = "" if undecided else "no value in the range fits all the choices"
        ends = {"low": low, "high": high}
        return {"holds": holds or nothing, **ends, "undecided": undecided, "undefined": undefined}


def solve_choices(
    theory: TheoryLike,
    table: Any,
    unknown: Any = None,
    *,
    by: str | None = None,
    digits: int = DIGITS,
    timeout: float = limits.SECONDS,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Solutions:
    """For each person, the certified values of the theory's one symbol at which every choice is preferred.

    `unknown` is as for `solve`, such as "r=-3..3". `by` names the column of people, if it is not `subject`.
    """
    worker.warm_up()
    read, responses = inputs.theory(theory, timeout), read_responses(table, by)
    if len(read.free_symbols) != 1:
        raise InputError(f"the theory needs exactly one symbol, as eu(u=crra(r)) has; {read} has not")
    name = f"T_{min(read.free_symbols)}"
    claims = {
        who: " and ".join(sorted(set(_claims(name, rows)))) for who, rows in by_subject(responses).items()
    }
    solved: dict[str, Solution | str] = {"": "every response is missing"}

    def result() -> Solutions:
        unreached = "not reached: the run was interrupted"
        return Solutions(
            {who: solved.get(claim, unreached) for who, claim in claims.items()}, responses, read
        )

    patterns = [claim for claim in dict.fromkeys(claims.values()) if claim]
    for done, claim in enumerate(patterns):
        try:
            progress(done, len(patterns))
            solved[claim] = solve(claim, unknown, digits=digits, theories={name: read}, timeout=timeout)
        except (UndecidedError, LimitError) as error:
            solved[claim] = str(error)
        except KeyboardInterrupt:
            raise Interrupted(result()) from None
    return result()


def _claims(theory: str, responses: list[Response]) -> Iterator[str]:
    for each in responses:
        if len(each.lotteries) == 1:
            yield f"indifferent({theory}, {each.observed}, {each.lotteries[0]})"
        elif each.lotteries and (each.lotteries[0] != each.lotteries[1]):
            a, b = each.lotteries
            if each.observed > 0:
                yield f"prefers({theory}, {a}, {b})"
            if each.observed < 1:
                yield f"prefers({theory}, {b}, {a})"


class Majorities(NamedTuple):
    """Of one person's triples of lotteries in which all three pairs were put to them."""

    triples: int
    cycles: int
    examples: list[
        tuple[Finite, ...]
    ]  # a majority chose each lottery over the next, and the last over the first
    largest_triangle: Fraction | None  # the greatest P(A, B) + P(B, C) - P(A, C)
    violations: int  # triples in which that is above 1


@dataclass(frozen=True, repr=False)
class ObservedCycles(_ByPerson):
    groups: dict[str | None, Majorities]

    def to_json(self) -> JsonObject:
        groups = [
            {"group": who, **self._row(each), "examples": [[*map(str, cycle)] for cycle in each.examples]}
            for who, each in self.groups.items()
        ]
        return {"groups": groups, "notes": self.notes}

    def lines(self) -> Iterator[tuple[str, str]]:
        for who, each in self.groups.items():
            if each.largest_triangle is None:
                yield _title(who), "no three lotteries were all compared with each other"
                continue
            triangles = f"fail in {each.violations:,}" if each.violations else "hold"
            yield (
                _title(who),
                f"majorities cycle in {each.cycles:,} of {each.triples:,} triples; the triangle inequalities "
                f"{triangles}, with a largest sum of {float(each.largest_triangle):.6g}",
            )
            yield from (("", " ≻ ".join(map(str, (*cycle, cycle[0])))) for cycle in each.examples)
        yield from (("note", note) for note in self.notes)

    def _row(self, result: Majorities) -> Record:
        largest = None if result.largest_triangle is None else float(result.largest_triangle)
        examples = " | ".join(" > ".join(map(str, cycle)) for cycle in result.examples)
        return result._asdict() | {"examples": examples, "largest_triangle": largest}


def observed_cycles(table: Any, *, by: str | None = None, examples: int = 10) -> ObservedCycles:
    """Count the cycles of three in each person's majorities, and check the triangle inequalities."""
    responses, most = read_responses(table, by), inputs.whole(examples, 0, "the number of examples")
    if any(len(each.lotteries) == 1 for each in responses):
        raise InputError("cycles are counted in choices, and this table holds stated equivalents")
    people = by_subject(counted(responses)[0])
    groups = {who: _majorities(people.get(who, []), most) for who in by_subject(responses)}
    return ObservedCycles(groups, responses)


def _majorities(responses: list[Response], most: int) -> Majorities:
    problems = pooled(responses)
    lotteries = list(dict.fromkeys(lottery for each in problems for lottery in each.lotteries))
    places = {lottery: i for i, lottery in enumerate(lotteries)}
    shares: list[dict[int, Fraction]] = [{} for _ in lotteries]
    for each in problems:
        a, b = (places[lottery] for lottery in each.lotteries)
        shares[a][b], shares[b][a] = each.observed, 1 - each.observed
    cycles, sums = [], []
    for a, rivals in enumerate(shares):
        for b, c in combinations(sorted(rival for rival in rivals if rival > a), 2):
            if c in shares[b]:
                rings = {
                    (a, i, j): (shares[a][i], shares[i][j], shares[j][a]) for i, j in permutations((b, c))
                }
                cycles += [(-min(links), ring) for ring, links in rings.items() if min(links) > _HALF]
                sums.append(max(map(sum, rings.values())) - Fraction(1))
    shown = [tuple(lotteries[i] for i in ring) for _, ring in sorted(cycles)[:most]]
    return Majorities(len(sums), len(cycles), shown, max(sums, default=None), sum(each > 1 for each in sums))


def _title(who: str | None) -> str:
    return "everyone" if who is None else f"subject {who}"

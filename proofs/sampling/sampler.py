"""Many points that meet a goal's facts, in floats. They only propose witnesses, and prune lemmas."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, TypeAlias, TypeVar

import numpy as np
import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Equal, Relation, free_in, nodes_in
from certeq.proofs.sampling.bases import family_in
from certeq.proofs.sampling.floats import Array, Floats, newton
from certeq.proofs.sampling.ranges import by_name, range_of
from certeq.proofs.sampling.unknowns import (
    Source,
    States,
    UnknownCombination,
    UnknownLottery,
    UnknownNumber,
    UnknownPayoffs,
    is_short,
    rounded,
)
from certeq.proofs.trusted.kernel import Goal
from certeq.proofs.trusted.witness import Witness, laws_of, states_of
from certeq.symbolic.terms.binders import Binder, Equivalent, ForAll, RandomVariable, Surely
from certeq.symbolic.terms.laws import is_state
from certeq.symbolic.terms.unknowns import base, name_of

T = TypeVar("T")
Key: TypeAlias = sp.Symbol | str  # a number's symbol, a law, or a function's name
_ROUNDS = 12  # of drawing again where a fact fails
_KEPT_CALLS = 32  # of one function
_OFFSPRING = 300  # in the search for a plainer point
_FACTORS = (2, 10, 1 / 2, 1 / 3, 1 / 5, 1 / 10, 1 / 100)  # by which all amounts are changed at once


class Sample:
    """It draws each unknown when first asked for it."""

    def __init__(self, goal: Goal, source: Source, kinds: dict[Key, Any] | None = None) -> None:
        self.goal, self.source, self.kinds = goal, source, kinds or {}
        self.entries: dict[Key, Array] = {}
        self.laws: dict[Key, tuple[Array, Array]] = {}
        self.calls: dict[Key, dict[tuple[int, tuple[int, ...], bytes], Array]] = {}
        self.floats = Floats(self)

    @classmethod
    def of(cls, goal: Goal, size: int, seed: int, plain: float = 0) -> "Sample":
        """With `plain`, it has only round numbers, of about that size."""
        random, unit = np.random.default_rng(seed), unit_of(goal)
        solving = any(isinstance(fact, Equal) and fact.has(Binder, AppliedUndef) for fact in goal.facts)
        digits = random.choice([0] if plain else [0, 0, 0, 1] if solving else [0, 0, 1, 2, 3, 6], size)
        units = random.choice([plain] if plain else [1, 1, 1, unit, unit, 10, 100], size)
        return cls(goal, Source(random, digits, units))

    def number(self, symbol: Expr) -> Array:
        return self[symbol][0]

    def law(self, law: Expr) -> tuple[Array, Array]:
        if law not in self.laws:
            entries = self[law]
            self.laws[law] = self.kinds[law].branches(entries)
        return self.laws[law]

    def call(self, name: str, derivative: int, at: Array) -> Array:
        """Each expectation of a claim calls a function at the same payoffs, so the values are kept."""
        entries, known = self[name], self.calls.setdefault(name, {})
        if (key := (derivative, np.shape(at), np.asarray(at, float).tobytes())) not in known:
            if len(known) >= _KEPT_CALLS:
                known.clear()
            known[key] = self.kinds[name].call(entries, derivative, at)
        return known[key]

    def __getitem__(self, key: Key) -> Array:
        if key not in self.entries:
            self.kinds[key] = self._kind(key)
            self.entries[key] = self._draw(key)
        return self.entries[key]

    def draw(self, keys: list[Key]) -> None:
        for key in keys:
            self[key]

    def change(self, key: Key, entries: Array) -> None:
        self.entries[key] = entries
        self.floats.forget(lambda node: key in _inputs(node))
        self.laws.pop(key, None)
        self.calls.pop(key, None)

    def truth(self, condition: Any) -> Array:
        value, shape = self.floats.value(condition), self.source.digits.shape
        return value if value.shape == shape else np.broadcast_to(value, shape)

    def fails(self, claim: Boolean) -> Array:
        """Among numbers that are not round, a tie is more likely a small gap."""
        return self.truth(claim) <= np.where(self.source.digits, -2, -1)

    def meets_facts(self) -> Array:
        met = np.all([self.truth(fact) > 0 for fact in (sp.true, *self.goal.facts)], axis=0)
        return np.all([met, *(self.kinds[key].is_valid(each) for key, each in self.entries.items())], axis=0)

    def fit(self, roughly: bool = False) -> "Sample":
        """Where a fact fails, draw one of its unknowns again; where an equation does, solve.

        `roughly`, it seeks no short fractions, and soon gives up if hardly a point meets the facts.
        """
        facts = [fact for fact in self.goal.facts if unknowns_in(fact) and not fact.has(Equivalent)]
        for count in range(_ROUNDS):
            broken = [self.truth(fact) <= 0 for fact in facts]
            if (share := np.mean(np.any(broken, axis=0))) < 0.6 or (roughly and share > 0.95 and count > 3):
                break
            again: dict[Key, Array] = {}
            for fact, points in zip(facts, broken, strict=True):
                key = self._one_of(unknowns_in(fact))
                again[key] = again.get(key, False) | points
            for key in (key for key, points in again.items() if points.any()):
                old = self[key]  # first, as a fact may fail without ever asking for it
                self.change(key, np.where(again[key], self._draw(key), old))
            if count % 2:
                self.solve(not roughly and count < _ROUNDS - 3, roughly)
        return self

    def solve(self, exactly: bool = False, roughly: bool = False) -> None:
        """The equations among the facts, all at once, each for one entry; `exactly`, in short fractions."""
        equations = [fact for fact in self.goal.facts if isinstance(fact, Equal) and unknowns_in(fact)]
        failing = np.any([self.truth(each) <= 0 for each in (sp.true, *equations)], axis=0)
        if not len(broken := np.flatnonzero(failing)[:_OFFSPRING]):
            return
        keys = unknowns_in(sp.And(*equations))
        # A number is the easiest to solve for. But `corrected` can make only the other kinds exact.
        preferred = [key for key in keys if (type(key) is sp.Symbol) == roughly]
        trial, favourite = self.taken(broken), self._one_of(keys if exactly else preferred or keys)
        places: list[tuple[Key, int]] = []
        for equation in equations:  # they are likelier to be linear in the entries of one unknown
            options = [(key, place) for key in unknowns_in(equation) for place in self.kinds[key].solvable]
            if options := [each for each in options if each not in places]:
                places.append(self._one_of([each for each in options if each[0] == favourite] or options))

        def gaps(values: Array) -> Array:
            for (key, place), value in zip(places, values, strict=True):
                trial[key][place] = value
                trial.change(key, trial[key])
            return np.array([trial.truth(each.lhs - each.rhs) for each in equations])

        gaps(newton(gaps, np.array([trial[key][place] for key, place in places])))
        solved = np.all([trial.truth(each) > 0 for each in equations], axis=0)
        solved &= np.all([self.kinds[key].is_valid(trial[key]) for key, _ in places], axis=0)
        solved &= np.all([is_short(trial[key][place]) | (not exactly) for key, place in places], axis=0)
        for key, _ in places:
            self[key][:, broken[solved]] = trial[key][:, solved]
            self.change(key, self[key])

    def taken(self, points: Array, keeping_digits: bool = False) -> "Sample":
        """These points, which may repeat. By default, whatever is drawn anew there is round."""
        source = Source(
            self.source.random, self.source.digits[points] * keeping_digits, self.source.unit[points]
        )
        part = Sample(self.goal, source, self.kinds)
        part.entries = {key: each[:, points] for key, each in self.entries.items()}
        return part

    def complexity(self) -> Array:
        parts = (self.kinds[key].complexity(each) for key, each in self.entries.items())
        # Nor are the claim's two sides plain, if they are huge or tiny.
        sides = self.goal.claim.args if isinstance(self.goal.claim, Relation) else ()
        size = np.log10(sum((abs(self.truth(side)) for side in sides), np.zeros(len(self.source.digits))))
        return sum(parts, np.where(np.isfinite(size), np.maximum(abs(size) - 3, 0), 0))

    def witness(self, point: int) -> Witness:
        values = {key: self.kinds[key].exact(each[:, point]) for key, each in self.entries.items()}
        return Witness(
            {key: value for key, value in values.items() if type(key) is sp.Symbol},
            {key: value for key, value in values.items() if isinstance(key, RandomVariable)},
            {key: value for key, value in values.items() if isinstance(key, str)},
        )

    def _kind(self, key: Key) -> Any:
        parts = (self.goal.claim, *self.goal.facts)
        if is_state(key):
            return States()
        if not isinstance(key, str):
            return (UnknownLottery if isinstance(key, RandomVariable) else UnknownNumber)(*self._range(key))
        if state := states_of(*parts).get(key):
            return UnknownPayoffs(*self._range(sp.Function(key)(state)))
        if (found := family_in(self.goal, key)) is None:
            raise NoSampleError
        return UnknownCombination(found, _landmarks(self.goal, key), _rates(self.goal))

    def _range(self, x: Expr) -> tuple[Expr, Expr]:
        """In the numbers that are drawn already."""
        sure = (fact.body for fact in self.goal.facts if isinstance(fact, Surely) and x.has(fact.variable))
        facts = [part for each in (*self.goal.facts, *sure) for part in sp.And.make_args(each)]
        plain = [fact for fact in facts if not fact.has(Binder) and fact.atoms(AppliedUndef) <= {x}]
        _, low, high = range_of(tuple(plain), x, [key for key in self.entries if type(key) is sp.Symbol])
        return low.at if low else -sp.oo, high.at if high else sp.oo

    def _draw(self, key: Key) -> Array:
        kind = self.kinds[key]
        others = [each for k, each in self.entries.items() if k != key and type(self.kinds[k]) is type(kind)]
        return kind.draw(self.source, self.floats, others)

    def _one_of(self, options: list[T]) -> T:
        return options[self.source.random.integers(len(options))]


class NoSampleError(Exception):
    """No function is known that meets a declaration."""


def failures(goal: Goal, keys: list[Key], size: int, seed: int, patience: int = 4) -> Iterator[Witness]:
    """Values of these unknowns at which the facts seem to hold and the claim to fail, the plainest first.

    The search for a plainer one stops after `patience` generations in vain.
    """
    parts = (goal.claim, *goal.facts)
    size //= 8 if any(part.has(Equivalent, ForAll) for part in parts) else 1
    with np.errstate(all="ignore"):
        try:
            sample = Sample.of(goal, size, seed)
            sample.draw(keys)
        except NoSampleError:
            return
        failing = sample.fit().fails(goal.claim)
        if not failing.any():
            return
        sample = sample.taken(np.flatnonzero(failing))
        points = np.flatnonzero(sample.meets_facts())
        points = points[np.argsort(sample.complexity()[points], kind="stable")]
        found = [_plainest(sample.taken(points[:8]), patience)] if patience and len(points) else []
    yield from found
    yield from map(sample.witness, points.tolist())


def _plainest(sample: Sample, patience: int) -> Witness:
    """Change the unit or a few entries, and keep the plainest points at which the claim still fails."""
    random, kept = sample.source.random, len(sample.source.digits)
    clear, best, idle = sample.truth(sample.goal.claim).max(), np.inf, 0
    while idle < patience and sample.entries:
        young = sample.taken(np.resize(np.arange(len(sample.source.digits)), _OFFSPRING))
        rate = young.source.choice((1, 2, 4)) / sum(map(len, young.entries.values()))
        factor = np.where(young.source.chance(0.3), young.source.choice(_FACTORS), 1)
        for key, entries in [*young.entries.items()]:
            cut = rounded(entries, young.source.choice((1, 2, 3)) * (abs(entries) > 0))
            others = (young._draw(key), cut, np.round(entries), np.ones_like(entries))
            new = np.choose(random.integers(len(others), size=entries.shape), others)
            new = np.where(random.random(entries.shape) < rate * (factor == 1), new, entries)
            new *= (
                np.where(young.source.chance(0.8), factor, 1) ** np.array(young.kinds[key].scaling)[:, None]
            )
            young.change(key, np.where(np.arange(_OFFSPRING) < kept, entries, new))
        young.solve()
        good = young.meets_facts() & (young.truth(sample.goal.claim) <= clear)
        if not good.any():
            break
        scores, points = np.unique(young.taken(np.flatnonzero(good)).complexity(), return_index=True)
        sample = young.taken(np.flatnonzero(good)[points[:kept]])
        idle, best = (idle + 1 if scores[0] >= best else 0), scores[0]
    return sample.witness(0)


@lru_cache(maxsize=4096)
def unknowns_in(term: sp.Basic) -> list[Key]:
    names = {base(name_of(call)) for call in nodes_in(term, AppliedUndef)}
    return [*by_name(free_in(term)), *laws_of(term), *sorted(names)]


@lru_cache(maxsize=1 << 14)
def _inputs(node: sp.Basic) -> frozenset[Key]:
    """At least those unknowns on which its value depends."""
    if node.is_Symbol:
        return frozenset({node.law if isinstance(node, RandomVariable) else node})
    own = [base(name_of(node))] if isinstance(node, AppliedUndef) else []
    return frozenset(own).union(*map(_inputs, node.args))


def _landmarks(goal: Goal, name: str | None = None) -> tuple[float, ...]:
    """The constants in the arguments of a function, or of any."""
    calls = (call for part in (goal.claim, *goal.facts) for call in nodes_in(part, AppliedUndef))
    arguments = (
        call.args[0] for call in calls if not is_state(call.args[0]) and name in (None, base(name_of(call)))
    )
    return tuple(sorted({float(each.as_coeff_Add()[0]) for each in arguments}))


def _rates(goal: Goal) -> tuple[float, ...]:
    """Those at which a basis function has a constant of the facts for its absolute or relative aversion."""
    constants = {abs(float(n)) for fact in goal.facts if fact.has(ForAll) for n in fact.atoms(sp.Rational)}
    rates = {rate for c in constants - {0, 1} for rate in (c, c - 1, c / (1 - c))}
    return tuple(sorted(rate for rate in rates if 0 < rate < 20))


@lru_cache(maxsize=256)
def unit_of(goal: Goal) -> float:
    """The size of the constants in the functions' arguments."""
    largest = min(max(map(abs, _landmarks(goal)), default=1), 1e12)
    return 10 ** np.floor(np.log10(largest)) if largest > 10 else 1

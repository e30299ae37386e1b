"""Round points that meet a goal's facts, in floats, by which to prune the lemmas that are false.

A goal mostly has the facts of an earlier one and a few more, so it takes over those points that still do.
No sample is changed once it is made, and so a goal's points do not depend on what was asked before.
"""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.proofs.sampling.floats import Array
from certeq.proofs.sampling.sampler import NoSampleError, Sample, unit_of, unknowns_in
from certeq.proofs.trusted.kernel import Goal
from certeq.symbolic.terms.binders import ForAll

_DRAWN, _ENOUGH = 120, 30
_RARE = 2  # ties, which may be gaps that are too small for floats
_MOST_INHERITED = 100  # facts, each of which takes a level of recursion


class _Points(NamedTuple):
    sample: Sample
    good: Array


def seems_false(goal: Goal, claim: Boolean) -> bool:
    """At a plain point that meets the goal's facts."""
    truths = _truths(goal, claim)
    return bool((truths == -2).any() or (truths == -1).sum() > _RARE)


def seems_true(goal: Goal, claim: Boolean) -> bool:
    """At some such points, and false at none."""
    truths = _truths(goal, claim)
    return bool((truths > 0).any()) and not seems_false(goal, claim)


def _truths(goal: Goal, claim: Boolean) -> Array:
    with np.errstate(all="ignore"), suppress(NoSampleError):
        given = goal.asking(sp.true)
        sample, good = _covering(_points(given, unit_of(goal)), given, claim)
        if good.any():
            return sample.truth(claim)[good]
    return np.empty(0)


@lru_cache(maxsize=1024)
def _points(goal: Goal, unit: float) -> _Points:
    if 0 < len(goal.facts) <= _MOST_INHERITED and not (last := goal.facts[-1]).has(ForAll):
        earlier = _points(replace(goal, facts=goal.facts[:-1]), unit)
        if not earlier.good.any():
            return earlier
        sample, good = _covering(earlier, goal, last)
        good = good & (sample.truth(last) > 0)
        if good.sum() >= min(_ENOUGH, 0.8 * len(good)):
            return _Points(sample, good)
    sample = Sample.of(goal, _DRAWN, 0, plain=unit)
    sample.draw([key for fact in goal.facts for key in unknowns_in(fact)])
    met = np.flatnonzero(sample.fit(roughly=True).meets_facts())
    return _Points(sample.taken(met), np.ones(len(met), bool))


def _covering(points: _Points, goal: Goal, condition: Boolean) -> _Points:
    """With values for the condition's unknowns too."""
    sample, good = points
    new = [key for key in unknowns_in(condition) if key not in sample.entries]
    if not (new and good.any()):
        return points
    source = replace(sample.source, random=np.random.default_rng(len(sample.entries)))
    wider = Sample(goal, source, dict(sample.kinds))
    wider.entries = dict(sample.entries)
    wider.draw(new)
    return _Points(wider, good & np.all([wider.kinds[key].is_valid(wider[key]) for key in new], axis=0))

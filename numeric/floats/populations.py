"""A population's leads and shares on batches of lotteries."""

from functools import partial

import numpy as np
import sympy as sp

from certeq.numeric.chains.bounds import Floats
from certeq.numeric.floats.batches import Batch
from certeq.numeric.floats.margins import margins
from certeq.numeric.floats.programs import Symbols
from certeq.numeric.populations.majorities import estimated_lead
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.theories.lambdified import Evaluator, lambdified
from certeq.symbolic.theories.population import TRAIT, Population, chosen


def shares(theory: Population, a: Batch, b: Batch, symbols: Symbols) -> Evaluator:
    lead, lapse = leads(theory, a, b, symbols), lambdified(Formula(theory.lapse), symbols)
    return lambda *parameters: chosen(lead(*parameters), lapse(*parameters))


def leads(theory: Population, a: Batch, b: Batch, symbols: Symbols) -> Evaluator:
    members = margins(theory.member(TRAIT), a, b, (*symbols, TRAIT))

    def lead(*setting: Floats) -> Floats:
        numbers: dict[sp.Symbol, float] = {s: each[0] for s, each in zip(symbols, setting, strict=True)}
        return estimated_lead(theory.law, numbers, partial(members, *setting))

    def evaluate(*parameters: Floats) -> Floats:
        return np.array([lead(*setting) for setting in zip(*parameters, strict=True)]) if symbols else lead()

    return evaluate

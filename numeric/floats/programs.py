"""Formulas on fixed rows of numbers, for many settings of their parameters, with no work done twice.

What depends on no parameter is computed once. Any other operation is done once for each distinct choice of
its operands, in whichever rows and formulas it occurs, so u(x) costs as many powers as there are payoffs.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import sympy as sp

from certeq.core.nodes import If
from certeq.numeric.chains.bounds import Floats
from certeq.numeric.floats.batches import Indices
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.theories.lambdified import Evaluator, lambdified

Symbols = tuple[sp.Symbol, ...]
Numbers = Mapping[sp.Symbol, Floats]
_CACHED = 1 << 19  # numbers that are worked on at a time


@dataclass(eq=False)
class _Term:
    """A node of a formula, in each of its rows. One of depth 0 is a constant."""

    depth: int
    entries: Any  # a constant's numbers at first, and in the end every term's registers
    operands: Sequence["_Term"] = ()


class Program:
    """Called with a column for each parameter, it gives a row for each setting."""

    def __init__(self, symbols: Symbols, parts: Sequence[tuple[Formula, Indices, Numbers]]) -> None:
        self.terms: dict[tuple[int, Evaluator | None], list[_Term]] = defaultdict(list)
        outputs, conditions = [], []
        for formula, rows, numbers in parts:
            known = {symbol: self._constant(column) for symbol, column in numbers.items()}
            known |= {symbol: _Term(1, np.full(len(rows), i)) for i, symbol in enumerate(symbols)}
            outputs.append((rows, self._term(formula.expr, known, len(rows))))
            for need in formula.requirements:
                term = self._term(If(need.condition, 0, sp.nan), known, len(rows))
                if term.depth or np.isnan(term.entries).any():
                    conditions.append((rows, term))

        self.size = len(symbols)
        constants = self.terms.pop((0, None))
        entries = np.concatenate([term.entries for term in constants])
        self.constants = entries[self._allot(constants, entries), np.newaxis]
        self.steps = [self._step(key[1], self.terms[key]) for key in sorted(self.terms, key=lambda k: k[0])]
        self.outputs = _by_row(outputs)[1]
        self.rows, self.conditions = _by_row(conditions + outputs)  # every row has a place among them
        self.distinct = np.unique(_by_row(conditions)[1]) if conditions else np.empty(0, np.intp)

    def _constant(self, numbers: Floats) -> _Term:
        self.terms[0, None].append(term := _Term(0, numbers))
        return term

    def _term(self, node: Any, known: dict[Any, _Term], rows: int) -> _Term:
        if node not in known:
            args: list[sp.Expr] = []
            operation = _operation(_pattern(node, args), len(args))
            operands = [self._term(arg, known, rows) for arg in args]
            if depth := max((operand.depth for operand in operands), default=0):
                known[node] = _Term(depth + 1, None, operands)
                self.terms[depth + 1, operation].append(known[node])
            else:
                known[node] = self._constant(operation(*(each.entries for each in operands)) + np.zeros(rows))
        return known[node]

    def _step(self, operation: Any, terms: list[_Term]) -> tuple[Evaluator, slice, Indices]:
        operands = np.hstack([[operand.entries for operand in term.operands] for term in terms])
        keys = operands[0]
        for registers in operands[1:]:
            keys = np.unique(keys, return_inverse=True)[1] * self.size + registers
        for term in terms:
            term.entries = term.operands[0].entries  # for their number
        start, places = self.size, self._allot(terms, keys)
        return operation, slice(start, self.size), operands[:, places]

    def _allot(self, terms: list[_Term], keys: Any) -> Indices:
        """Give the terms a register for each distinct key, and say where each key first occurs."""
        _, places, codes = np.unique(keys, return_index=True, return_inverse=True)
        ends = np.cumsum([len(term.entries) for term in terms])
        for term, registers in zip(terms, np.split(self.size + codes, ends[:-1]), strict=True):
            term.entries = registers
        self.size += len(places)
        return places

    def __call__(self, *parameters: Floats) -> Floats:
        settings = np.array(np.broadcast_arrays(*parameters)).reshape(len(parameters), -1)
        most = max(8, _CACHED // self.size)
        return np.vstack([self._run(settings[:, i : i + most]) for i in range(0, settings.shape[1], most)])

    def _run(self, settings: Floats) -> Floats:
        registers = np.empty((self.size, settings.shape[1]))
        registers[: len(settings)] = settings
        registers[len(settings) : len(settings) + len(self.constants)] = self.constants
        for operation, results, operands in self.steps:
            registers[results] = operation(*registers.take(operands, axis=0))
        found = registers.take(self.outputs, axis=0)
        if np.isnan(registers.take(self.distinct, axis=0)).any():
            broken = np.isnan(registers).take(self.conditions, axis=0)
            found[np.logical_or.reduceat(broken, np.searchsorted(self.rows, range(len(found))))] = np.nan
        return found.T


def _by_row(terms: list[tuple[Indices, _Term]]) -> tuple[Indices, Indices]:
    """The rows in order, and the terms' registers in them."""
    rows, registers = np.hstack([(rows, term.entries) for rows, term in terms])
    order = np.argsort(rows)
    return rows[order], registers[order]


def _pattern(node: sp.Basic, operands: list[sp.Expr]) -> Any:
    """One operation, with the conditions in it, as nested tuples. Its operands are added to the list."""
    if isinstance(node, Binder):
        operands += sorted(node.free_symbols, key=str)
        return node.xreplace(dict(zip(operands, _slots(len(operands)), strict=True)))
    parts = []
    for arg in node.args:
        if isinstance(arg, sp.Expr) and not arg.is_Number:
            operands.append(arg)
            parts.append(_slots(len(operands))[-1])
        else:
            parts.append(_pattern(arg, operands))
    return (node.func, *parts) if parts else node


@cache
def _slots(count: int) -> Symbols:
    return tuple(sp.Symbol(f"_operand{i}") for i in range(count))


@cache
def _operation(pattern: Any, operands: int) -> Evaluator:
    def built(part: Any) -> Any:
        return part[0](*map(built, part[1:])) if isinstance(part, tuple) else part

    return lambdified(Formula(built(pattern)), _slots(operands))

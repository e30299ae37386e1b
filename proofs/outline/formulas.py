"""The formulas behind the calls of a claim, where the argument rests on them without showing them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.proofs.outline.arithmetic.certificates import in_factors
from certeq.proofs.outline.draft import NOTHING, Ground, Part, citing, listed, words
from certeq.proofs.outline.entailment import follows, needed
from certeq.proofs.outline.names import Named, arguments, pruned, size
from certeq.proofs.outline.roots import bounds_of
from certeq.proofs.outline.trimming import fewest
from certeq.proofs.outline.writer import Writer
from certeq.proofs.trusted.kernel import InapplicableError, Phrase, conjuncts
from certeq.proofs.trusted.rules.pruning import forks
from certeq.proofs.trusted.rules.signs import Signs, comparison, signs_from
from certeq.symbolic.notation.reader import read
from certeq.symbolic.terms.binders import Binder, Equivalent, Integral, Limit
from certeq.symbolic.terms.printing import text
from certeq.symbolic.terms.sums import Sum

_LONGEST = 180  # characters
_LARGEST = 400  # nodes of a formula that may still simplify


def written_out(writer: Writer, all_calls: bool) -> list[Part]:
    """That of each share and value, and of calls that are one term. A calculation needs `all_calls`."""
    typed = writer.notes.names.typed
    twins = [value for value in typed.values() if [*typed.values()].count(value) > 1]
    wanted = {
        call: value
        for call, value in sorted(typed.items(), key=lambda pair: pair[0].count("diff("))
        if (value.free_symbols or value.has(Binder))
        and (
            call.startswith(("share(", "value(", "sum("))
            or value in twins
            or (all_calls and _is_operation(call))
        )
    }
    equations = {call: each for call, value in wanted.items() for each in _equation(writer, call, value)}
    conditions = writer.cited(fact for call in equations for fact in _deciding(writer, wanted[call]))
    said = words("Written out{}, {}.", citing(conditions, " where {}"), listed(equations.values()))
    return [said] if equations else []


def _is_operation(call: str) -> bool:
    return "diff(" in call or call.startswith(("ce(", "wtp(", "wta("))


def _reads_as(term: Expr, call: str) -> bool:
    return text(term).replace(" ", "") == call.replace(" ", "")


def _on_its_branches(term: Expr, signs: Signs) -> Expr:
    truths = ((fork, signs.holds(fork.test)) for fork in forks(term))
    return term.xreplace(
        {f.node: f.then if truth else f.otherwise for f, truth in truths if truth is not None}
    )


def _deciding(writer: Writer, term: Expr) -> list[Boolean]:
    """The facts that choose its branches."""

    def chosen(facts: Sequence[Boolean]) -> Expr:
        signs = signs_from(tuple(facts))
        return _on_its_branches(pruned(term, signs), signs)

    whole = chosen(facts := [fact for fact in writer.facts if comparison(fact)])
    return fewest(facts, lambda some: chosen(some) == whole)


def _needs(writer: Writer, call: str) -> Iterator[Boolean]:
    """The comparisons on which a closed form holds."""
    facts = [fact for fact in writer.facts if comparison(fact)]
    for need in conjuncts(read(call, "number", writer.notes.names.scope).domain):
        options = need.args if isinstance(need, sp.Or) else (need,)
        held = next((each for each in options if not each.has(Binder) and follows(each, facts)), sp.true)
        yield from filter(comparison, conjuncts(held))


def _with_reason(writer: Writer, need: Boolean) -> Ground:
    used = (fact for fact in needed(need, filter(comparison, writer.facts)) or () if fact != need)
    return words("{}{}", writer.shown(need), citing(writer.cited(used), " (from {})"))


def _equation(writer: Writer, call: str, value: Expr) -> Iterator[Phrase]:
    if isinstance(value, Integral | Limit | Sum) or size(writer.pruned(value)) > _LARGEST:
        return
    name = writer.notes.names.lets.get(value) or Named.of(call)
    if isinstance(value, Equivalent):
        value = writer.notes.names.opened(value)
        if value.variable in (rest := value.variable - writer.pruned(value.body)).free_symbols:
            where = citing(bounds_of(value, signs_from(writer.facts)), ", where {}")
            yield words(
                "{} is the zero in {} of {}{}", name, value.variable, writer.pruned(value.body), where
            )
        else:
            yield words("{} = {}", name, rest)
        return
    needs = list(_needs(writer, call)) if call.startswith("sum(") else []
    value = _on_its_branches(writer.pruned(value), signs_from((*writer.facts, *needs)))
    forms = [writer.pruned(value) if isinstance(value, Binder) else writer.unfolded(value)]
    with suppress(InapplicableError):
        forms += [] if value.has(Binder) else [writer.unfolded(in_factors(value, writer.facts))]
    best = min(forms, key=lambda form: len(text(form)))
    if len(text(best)) <= _LONGEST and not isinstance(best, sp.Symbol | Named) and not _reads_as(best, call):
        how = NOTHING
        if call.startswith("sum(") and arguments(call)[-1] == "oo":
            applies = citing((_with_reason(writer, need) for need in needs), ", which applies as {}")
            how = words(", by the table of power series{}", applies)
        yield words("{} = {}{}", name, best, how)

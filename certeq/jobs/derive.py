"""The steps from a theory's definition to its margin, as text and as LaTeX."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from html import escape
from typing import Any

import sympy as sp

from certeq.core import limits, worker
from certeq.core.aliases import JsonObject, LotteryLike, TheoryLike
from certeq.core.errors import CerteqError, InputError, UndecidedError
from certeq.core.nodes import to_sympy
from certeq.core.sign import holds
from certeq.core.text import only_if
from certeq.jobs import inputs
from certeq.jobs.display import as_read
from certeq.numeric.number import DIGITS, certify, check_digits
from certeq.symbolic.calculus.mixtures import READINGS
from certeq.symbolic.derivation.stages import NamedValue, Stage
from certeq.symbolic.derivation.steps import stages
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.terms.printing import latex, text
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.library.magnitude import Magnitude, MagnitudePopulation
from certeq.symbolic.theories.theory import Theory

_VERDICTS = {
    1: "A is preferred",
    -1: "B is preferred",
    0: "Neither is preferred: an exact tie",
    None: "The sign of the margin is undecided",
}
_WORDS = ("margin", "share", "states", "lead")
_IN_LATEX = {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "<": "$<$", ">": "$>$", ">=": r"$\ge$"}


@dataclass(frozen=True)
class DerivationStep:
    title: str
    lines: tuple[str, ...]  # in the notation
    typeset: tuple[str, ...]  # the same in LaTeX
    exprs: tuple[Any, ...]  # and in SymPy: each line's right-hand side, or its condition
    verdict: str | None = None  # the prover's, on a step that SymPy proposed

    @property
    def formula(self) -> str:
        return "; ".join(self.lines)

    @property
    def latex(self) -> str:
        joined = r" \\ ".join(self.typeset)
        return rf"\begin{{gathered}} {joined} \end{{gathered}}" if len(self.typeset) > 1 else joined

    @property
    def heading(self) -> str:
        return self.title + {None: "", "proved": " [proved]"}.get(self.verdict, " [NOT verified]")


@dataclass(frozen=True, repr=False)
class Derivation:
    theory: Theory
    lotteries: tuple[Lottery, ...]  # A and B, if they were given
    steps: tuple[DerivationStep, ...]

    @property
    def status(self) -> int:
        return 0 if all(step.verdict in (None, "proved") for step in self.steps) else 3

    def to_json(self) -> JsonObject:
        keys = ("title", "formula", "latex", "verdict")
        steps = [{key: getattr(step, key) for key in keys} for step in self.steps]
        return {"steps": steps} | {label: read.text for label, read in self._read()}

    def latex(self) -> str:
        """A fragment of a document; it needs amsmath and amssymb."""
        read = [rf"\noindent {label}: \texttt{{{_escaped(each.text)}}}\par" for label, each in self._read()]
        items = [f"\\item {_escaped(step.heading)}\n\\[ {step.latex} \\]" for step in self.steps]
        return "\n".join([*read, r"\begin{enumerate}", *items, r"\end{enumerate}"])

    def __repr__(self) -> str:
        lines = [f"{label:8}{each.text}" for label, each in self._read()]
        for number, step in enumerate(self.steps, 1):
            lines += ["", f"{number}. {step.heading}", *(f"     {line}" for line in step.lines)]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        read = "".join(f"<p>{label}: <code>{escape(each.text)}</code></p>" for label, each in self._read())
        items = (f"<li>{escape(step.heading)} $${escape(step.latex)}$$</li>" for step in self.steps)
        return f"{read}<ol>{''.join(items)}</ol>"

    def _read(self) -> Any:
        return as_read(theory=self.theory, **dict(zip("AB", self.lotteries, strict=False)))


def derive(
    theory: TheoryLike,
    a: LotteryLike = None,
    b: LotteryLike = None,
    digits: int = DIGITS,
    *,
    timeout: float = limits.SECONDS,
) -> Derivation:
    """In general form, or for two lotteries, which may have symbols."""
    worker.warm_up()
    check_digits(digits)
    if (a is None) != (b is None):
        raise InputError("derive takes two lotteries, or none")
    model, lotteries = (
        inputs.theory(theory, timeout),
        () if a is None else (inputs.lottery(a), inputs.lottery(b)),
    )
    return Derivation(
        model, lotteries, tuple(worker.stream(_steps, model, lotteries, digits, timeout, seconds=timeout))
    )


def _steps(
    theory: Theory, lotteries: tuple[Lottery, ...], digits: int, seconds: float
) -> Iterator[DerivationStep]:
    from certeq.jobs.symbolic_cases import split

    known: dict[Any, Any] = {}
    concrete = bool(lotteries) and not (theory.free_symbols or any(each.free_symbols for each in lotteries))
    # The outcome is worked out first, as that checks the domain.
    ending = [_outcome(theory, *lotteries, digits=digits)] if concrete else []
    if lotteries and not concrete:
        for need in margins.margin(theory, *lotteries).requirements:
            if not need.condition.atoms(sp.Symbol) and holds(need.condition) is False:
                raise InputError(need.reason)
    if isinstance(theory, Magnitude | MagnitudePopulation) and not lotteries:
        from certeq.proofs.mixtures import derived  # the prover loads only here

        for stage, verdicts in (
            each for mixture in READINGS.values() for each in derived(mixture, seconds / 4)
        ):
            yield _step(stage, None, digits, "proved" if all(verdicts) else "unknown")
    for stage in stages(theory, split, *lotteries):
        yield _step(stage, known if concrete else None, digits)
    yield from ending


def _outcome(theory: Theory, a: Lottery, b: Lottery, *, digits: int) -> DerivationStep:
    from certeq.numeric import compare

    sign = compare.preference(theory, a, b)
    name = "share" if margins.has_share(theory) else "margin"
    with suppress(UndecidedError):
        if number := getattr(compare, name)(theory, a, b, digits):
            shown = f"{number!r}" + only_if(repr(number) != number.decimal, f" ≈ {number.decimal}")
            typeset = rf"\text{{{name}}} = {number._repr_latex_().strip('$')}"
            return DerivationStep(
                _VERDICTS[sign],
                (f"{name} = {shown}",),
                (typeset,),
                (number.exact or sp.Float(number.decimal, digits),),
            )
    return DerivationStep(_VERDICTS[sign], (), (), ())


def _step(
    stage: Stage, known: dict[Any, Any] | None, digits: int, verdict: str | None = None
) -> DerivationStep:
    """With `known`, the values of the names so far, each constant also gets its digits."""
    shown = (
        _equation(part, known, digits) if isinstance(part, NamedValue) else (text(part), latex(part))
        for part in stage.parts
    )
    lines, typeset = zip(*shown, strict=True)
    exprs = (part.value if isinstance(part, NamedValue) else part for part in stage.parts)
    return DerivationStep(stage.title, lines, typeset, tuple(map(to_sympy, exprs)), verdict)


def _equation(part: NamedValue, known: dict[Any, Any] | None, digits: int) -> tuple[str, str]:
    name, value = sp.Symbol(part.name) if isinstance(part.name, str) else part.name, part.value
    word = rf"\text{{{name}}}" if name.is_Symbol and name.name in _WORDS else latex(name)
    if value.is_Matrix:
        rows = ", ".join(f"[{', '.join(map(text, row))}]" for row in value.tolist())
        return f"{name} = [{rows}]", f"{word} = {latex(value)}"
    line, typeset = f"{text(name)} = {text(value)}", f"{word} = {latex(value)}"
    if known is not None and name.is_Symbol:
        known[name] = constant = substitute(value, known)
        if not (constant.free_symbols or constant.is_Rational or constant.has(Binder)):
            with suppress(CerteqError):
                number = replace(certify(constant, digits), form=None)
                return f"{line} ≈ {number.decimal}", rf"{typeset} \approx {number._repr_latex_().strip('$')}"
    return line, typeset


def _escaped(words: str) -> str:
    return re.sub(r">=|[\\^~<>{}$&#_%]", lambda found: _IN_LATEX.get(found[0], "\\" + found[0]), words)

"""A claim with its declarations, written as `declaration | … | claim`."""

from certeq.proofs.deciding import decide_typed
from certeq.proofs.trusted.problem import Problem
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.lines import statements


def typed(text):
    """The context, and the claim's statement. A bar with spaces around it parts the lines."""
    *declarations, claim = text.split(" | ")
    context = Context()
    for line in statements("\n".join(declarations)):
        context = context.after(line)
    return context, statements(f"claim: {claim}")[0]


def problem(text):
    context, claim = typed(text)
    return Problem.of(context.claim(claim), context.assumptions, context.functions)


def verdict(text, effort=8):
    context, claim = typed(text)
    return decide_typed(context.claim(claim), context, claim, 600, effort)

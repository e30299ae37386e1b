"""Magnitude-sensitive preference formation (Srivastava, Vul and Schrater), in exact arithmetic."""

from certeq.magnitude.equations import (
    anchoring,
    choice,
    demand,
    desirability,
    desirability_over_labels,
    labels,
    update,
    willingness_to_pay,
)
from certeq.magnitude.history import count
from certeq.magnitude.money import psi, sampled_choice, sampled_psi, theory

__all__ = [
    "anchoring",
    "choice",
    "count",
    "demand",
    "desirability",
    "desirability_over_labels",
    "labels",
    "psi",
    "sampled_choice",
    "sampled_psi",
    "theory",
    "update",
    "willingness_to_pay",
]

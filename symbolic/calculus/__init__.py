"""Limits and integrals in closed form. A result holds under the conditions that its `Assumptions` recorded."""

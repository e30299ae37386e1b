"""Derivatives, limits and integrals in closed form, with the conditions that each relies on."""

"""Estimates of a theory's parameters from choices, in floats."""

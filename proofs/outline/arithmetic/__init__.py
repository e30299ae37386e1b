"""Reasons for a step of real arithmetic that a reader can check by hand."""

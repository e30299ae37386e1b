"""Nearby claims that are proved, for a claim that fails: `amendments` proposes, and `selection` proves."""

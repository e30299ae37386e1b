"""Certainty equivalents: the complete search for one lottery, and Newton's method for many."""

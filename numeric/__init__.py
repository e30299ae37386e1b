"""Evaluators generated from a margin, and the certified answers that they give."""

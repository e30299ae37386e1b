"""Figures: each kind computes its numbers as panels, and `sheets` lays them out and draws them."""

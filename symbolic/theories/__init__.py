"""What a theory is, its kinds, and the formulas that follow from it."""

"""Formulas with their domains, the variables that they bind, and their printed forms."""

"""Rules that reduce an axiom, for a theory given by its formula, to claims about real numbers."""

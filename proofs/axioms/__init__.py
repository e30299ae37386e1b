"""The audit of a theory against the axioms: a search for witnesses, and arguments for the kernel."""

"""Verdicts on claims: the kernel, its rules, and the tactics that search for proofs."""

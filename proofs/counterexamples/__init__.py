"""The search for points at which a claim fails, and their replay against the claim as typed."""

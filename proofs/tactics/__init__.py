"""The search for proofs. None of it is trusted: a fault here can only give `unknown`."""

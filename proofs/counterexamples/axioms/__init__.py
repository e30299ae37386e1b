"""The search for lotteries that break an axiom."""

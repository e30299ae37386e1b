"""Rigorous integration, for continuous lotteries."""

"""Finite, continuous and arbitrary lotteries."""

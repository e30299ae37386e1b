"""The notation, lotteries and theories, as SymPy expressions."""

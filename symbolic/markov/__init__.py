"""The long run of a Markov chain."""

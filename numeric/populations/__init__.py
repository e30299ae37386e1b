"""Theories with a random parameter: the share of agents who prefer each lottery."""

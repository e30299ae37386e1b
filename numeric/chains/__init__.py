"""Theories that describe a learner: the long run of its chain, solved or simulated."""

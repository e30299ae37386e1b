"""What every other folder stands on: errors, limits, the worker and the exact sign of a constant."""

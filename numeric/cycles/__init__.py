"""The exhaustive search for preference cycles."""

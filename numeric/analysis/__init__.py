"""Functions of one real variable, in balls: their ranges, their roots and where they are positive."""

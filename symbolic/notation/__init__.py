"""One grammar for formulas, claims, lotteries and theories: tokens, then a tree, then its meaning."""

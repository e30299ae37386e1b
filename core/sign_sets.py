"""The signs that a term may take, and those of sums and products."""

from functools import cache

SignSet = frozenset[int]
ANY, POSITIVE, NEGATIVE, ZERO = map(frozenset, ({-1, 0, 1}, {1}, {-1}, {0}))
NONNEGATIVE = POSITIVE | ZERO


@cache
def sum_of(a: SignSet, b: SignSet) -> SignSet:
    return ANY if any(s * t < 0 for s in a for t in b) else frozenset(s or t for s in a for t in b)


@cache
def product_of(a: SignSet, b: SignSet) -> SignSet:
    return frozenset(s * t for s in a for t in b)

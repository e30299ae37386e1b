"""The axioms' operations on batches of lotteries."""

import numpy as np

from certeq.numeric.floats.batches import Batch, rational
from certeq.proofs.trusted.axioms import Operations

__all__ = ["FLOATS", "rational"]

FLOATS = Operations(
    lambda a, t, b: Batch.of(np.hstack([a.x, b.x]), np.hstack([t[:, None] * a.p, (1 - t[:, None]) * b.p])),
    lambda a, c: Batch(a.x + c[:, None], a.p),
    lambda a, k: Batch(a.x * k[:, None], a.p),
)

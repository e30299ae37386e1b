"""Moved to `proofs/trusted/violation.py`."""

from certeq.proofs.trusted.violation import Case as Case
from certeq.proofs.trusted.violation import exact_sign as exact_sign

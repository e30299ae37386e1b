"""How large an input may be. Past a limit the refusal is quick, where the work would not be."""

from dataclasses import dataclass

from certeq.core.errors import LimitError


@dataclass(frozen=True)
class SizeLimit:
    most: int
    what: str

    def check(self, size: float) -> None:
        if size > self.most:
            raise LimitError(f"{self.what} may be at most {self.most:,}")


FORMULA_LENGTH = SizeLimit(50_000, "a formula's length in characters")
NESTING = SizeLimit(60, "a formula's depth of nesting")
EXPONENT = SizeLimit(10_000, "the size of an exponent")
NUMBER_LENGTH = SizeLimit(100_000, "the number of digits in an exact number")
DERIVATIVE_ORDER = SizeLimit(12, "the order of a derivative")
DIGITS = SizeLimit(10_000, "the number of digits")
WORKSHEET_LENGTH = SizeLimit(1_000_000, "a worksheet's length in characters")
STATEMENTS = SizeLimit(2_000, "the number of a worksheet's statements")
BRANCHES = SizeLimit(1_000, "the number of a lottery's branches")
TERMS = SizeLimit(2_000, "the number of terms of a sum that has no closed form")
CASES = SizeLimit(5_000, "the number of ways in which symbolic branches can be ranked")
GRID_PAYOFFS = SizeLimit(100_000, "the number of a grid's payoffs")
GRID_STEPS = SizeLimit(100_000, "the number of a grid's probability steps")
GRID_LOTTERIES = SizeLimit(10_000_000, "the number of a grid's lotteries")
TIED_PAIRS = SizeLimit(50_000_000, "the number of tied pairs in a search for cycles")

PRECISION = 1 << 17  # bits, at which a sign is given up as undecided
SECONDS = 60.0  # for one answer, unless the caller gives another limit
REPAIR_SECONDS = 8.0  # for the repairs of one claim, under the default limit
WORKER_MEMORY = 6 << 30  # bytes

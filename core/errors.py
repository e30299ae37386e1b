"""The errors that certeq raises on purpose. Each message is one line that a user can act on."""

from typing import Any


class CerteqError(Exception):
    """The base of all of them."""

    result: Any = None  # of a long job that this error stopped: what was settled until then


class InputError(CerteqError, ValueError):
    """Bad input. The command line exits with 2."""


class NotationError(InputError):
    """Text that cannot be read, and the column (from 1) where the trouble starts."""

    def __init__(self, problem: str, column: int, text: str = "") -> None:
        super().__init__(problem, column, text)
        self.problem, self.column, self.text = problem, column, text

    def __str__(self) -> str:
        start, end = max(self.column - 30, 0), self.column + 30
        before, after = "…" if start > 0 else "", "…" if end < len(self.text) else ""
        excerpt = before + " ".join(self.text[start:end].split()) + after
        return f"column {self.column}{f' of `{excerpt}`' if excerpt else ''}: {self.problem}"


class UndefinedError(InputError):
    """A formula or a theory has no value on this input."""


class NoEquivalentError(UndefinedError):
    """No sure amount is as good as the lottery, or a whole stretch of them is."""


class LimitError(InputError):
    """Input beyond one of the stated limits."""


class UndecidedError(CerteqError):
    """A question that could not be settled. The command line exits with 3."""


class TimeLimitError(UndecidedError):
    """Work that was stopped at its time limit."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C in a long job, with what was settled until then."""

    def __init__(self, result: Any) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return "what was settled is in this exception's `result`"


def crash(error: BaseException) -> str:
    """What to say of an error that was not raised on purpose."""
    return f"certeq failed here with {error!r}"

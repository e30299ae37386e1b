"""A first answer from the command line, against importing SymPy."""

import subprocess
import sys
import time
from pathlib import Path

CERTEQ = str(Path(sys.executable).with_name("certeq"))
GAMBLE = "(200, 1/2; 0)"


def seconds(*command):
    def once():
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - start

    return min(once() for _ in range(7))


def rows():
    peer = seconds(sys.executable, "-c", "import sympy")
    for arguments, most in (
        (("ce", "rps", GAMBLE), 4),
        (("compare", "rps", "100", GAMBLE), 4),
        (("--help",), 1),
    ):
        work = f"A first `certeq {arguments[0]}`"
        yield (
            work,
            '`python -c "import sympy"`',
            seconds(CERTEQ, *arguments),
            peer,
            f"at most {most}× its time",
        )

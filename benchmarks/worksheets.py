"""Worksheets and audits, each as a whole process. No other tool takes this work, so most have no peer."""

from pathlib import Path
from tempfile import TemporaryDirectory

from cycles import CERTEQ, run

AUDITED = ("eu", "rps", "cpt", "tax(w=p^0.7, delta=-1)", "regret(q=d^3)")


def derivation(claims):
    """That the chance of leaving falls with the payoff, with other constants in each claim."""
    lines = (
        f"claim b/({n}a + b + x) <= b/({n}a + b) and log({n} + x) < {n} + x" for n in range(1, claims + 1)
    )
    return "\n".join(["assume a > 0, b > 0, x >= 0", *lines])


def row(work, *arguments):
    result = run(CERTEQ, *arguments, "--json")
    assert all(claim["verdict"] == claim["expected"] for claim in _claims(result.found))
    return f"{work} ({result.cpu:.3g} s of CPU, {result.megabytes} MB)", None, result.wall, None


def _claims(found):
    return found["claims"] if isinstance(found, dict) else []


def rechecking(file):
    """Against `check` itself, which searches. Both print every proof as JSON."""
    run(CERTEQ, "check", "rps", "--save", file, "--json")
    searched, rechecked = (
        run(CERTEQ, *command, "--json") for command in (("check", "rps"), ("recheck", file))
    )
    assert rechecked.found["stands"]
    yield "`recheck` of the RPS audit", "`check rps`", rechecked.wall, searched.wall, "4× faster"
    yield "`recheck` of the RPS audit, CPU time", "`check rps`", rechecked.cpu, searched.cpu, ""


def rows():
    for paper in ("rps", "magnitude"):
        yield *row(f"`check {paper}`", "check", paper), "30 s"
    with TemporaryDirectory() as folder:
        yield from rechecking(str(Path(folder, "proofs.json")))
        for claims in (100, 1000):
            (file := Path(folder, "long.ceq")).write_text(derivation(claims))
            yield *row(f"`check` of {claims:,} short claims", "check", str(file)), None
    for theory in AUDITED:
        yield *row(f"`axioms {theory}`", "axioms", theory), "30 s"

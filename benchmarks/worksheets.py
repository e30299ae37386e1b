"""Worksheets and audits, each as a whole process. No other tool takes this work, so most have no peer."""

import subprocess
import sys
from compileall import compile_dir
from io import BytesIO
from pathlib import Path
from statistics import median_low
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from cycles import CERTEQ, run

RELEASE = "31a26fa"
PARTS = ("core", "numeric", "proofs", "symbolic")  # the folders that install inside certeq
AUDITED = ("eu", "rps", "cpt", "tax(w=p^0.7, delta=-1)", "regret(q=d^3)")


def derivation(claims):
    """That the chance of leaving falls with the payoff, with other constants in each claim."""
    lines = (
        f"claim b/({n}a + b + x) <= b/({n}a + b) and log({n} + x) < {n} + x" for n in range(1, claims + 1)
    )
    return "\n".join(["assume a > 0, b > 0, x >= 0", *lines])


def named(work, result):
    return f"{work} ({result.cpu:.3g} s of CPU, {result.megabytes} MB)"


def verdicts(result):
    return [(claim["line"], claim["verdict"]) for claim in result.found["claims"]]


def row(work, *arguments):
    result = run(CERTEQ, *arguments, "--json")
    assert all(claim["verdict"] == claim["expected"] for claim in _claims(result.found))
    return named(work, result), None, result.wall, None


def _claims(found):
    return found["claims"] if isinstance(found, dict) else []


def released(folder):
    """The peer's command, or None where there is no git history to take it from."""
    command = ["git", "-C", Path(__file__).parents[1], "archive", "--format=zip", RELEASE]
    try:
        archive = subprocess.run(command, check=True, capture_output=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None
    with ZipFile(BytesIO(archive)) as files:
        links = [name for name in files.namelist() if name in (f"certeq/{part}" for part in PARTS)]
        files.extractall(folder, set(files.namelist()) - set(links))
    for part in PARTS:  # as an installer lays them out
        Path(folder, part).rename(Path(folder, "certeq", part))
    compile_dir(folder, quiet=1)
    start = f"import sys; sys.path.insert(0, {str(folder)!r}); from certeq.cli.main import main; main()"
    return sys.executable, "-P", "-c", start


def rps_audit(folder):
    """Each prints its verdicts as JSON, with the proofs. They take turns, and the median of three counts."""
    file = str(Path(folder, "proofs.json"))
    run(CERTEQ, "check", "rps", "--save", file, "--json")
    commands = [(CERTEQ, "check", "rps"), (CERTEQ, "recheck", file)]
    if release := released(Path(folder, "release")):
        commands.append((*release, "check", "rps"))
    rounds = [[run(*command, "--json") for command in commands] for _ in range(3)]
    searched, rechecked, *others = map(median_low, zip(*rounds, strict=True))
    assert rechecked.found["stands"]
    if others:
        (old,) = others
        assert verdicts(old) == verdicts(searched)
        yield (
            named("`check rps`", searched),
            named(f"commit {RELEASE}", old),
            searched.wall,
            old.wall,
            "2× faster",
        )
    else:
        yield named("`check rps`", searched), None, searched.wall, None, None
        yield f"There is no git history here, so `check rps` was not timed against commit {RELEASE}."
    yield (
        named("`recheck` of the RPS audit", rechecked),
        "`check rps`",
        rechecked.wall,
        searched.wall,
        "4× faster",
    )


def rows():
    with TemporaryDirectory() as folder:
        yield from rps_audit(folder)
        yield *row("`check magnitude`", "check", "magnitude"), "30 s"
        (file := Path(folder, "long.ceq")).write_text(derivation(100))
        yield *row("`check` of 100 short claims", "check", str(file)), None
    for theory in AUDITED:
        yield *row(f"`axioms {theory}`", "axioms", theory), "30 s"

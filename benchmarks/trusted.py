"""The size of the trusted code: the lines of each part with all of certeq that it imports."""

from importlib.util import find_spec
from pathlib import Path

import grimp

TRUSTED = "certeq.proofs.trusted"
REAL = "logic signs algebra arithmetic reshaping mean_value bisection pruning"


def lines(modules):
    return sum(len(Path(find_spec(name).origin).read_text("utf-8").splitlines()) for name in modules)


def rows():
    graph = grimp.build_graph("certeq", cache_dir=None)
    checker = [f"{TRUSTED}.{name}" for name in ("kernel", "problem", "recheck", "arguments", "terms")]
    parts = {
        "The kernel, and the check of a saved proof": checker,
        "With the rules for real claims": [*checker, *(f"{TRUSTED}.rules.{name}" for name in REAL.split())],
        "With every rule": [*checker, *graph.find_descendants(f"{TRUSTED}.rules")],
        "With the replays of witnesses": graph.find_descendants(TRUSTED),
    }
    for part, own in parts.items():
        imported = {*own}.union(*map(graph.find_upstream_modules, own))
        yield f"{part}: {lines(own):,} lines, and {lines(imported):,} with what they import."

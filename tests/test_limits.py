"""Bad input, and input past a limit, gets one line and exit 2 from the command line."""

import re
from importlib import import_module
from pathlib import Path

import pytest

from certeq.cli.main import COMMANDS

ROOT = Path(__file__).parents[1]
COIN = "(200, 1/2; 0)"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ce", "eu", "(1, .5; 2, .4)"], "sum to 0.9"),
        (["ce", "nonesuch", COIN], "unknown theory nonesuch"),
        (["ce", "eu(u=log(x))", "(-1, .5; 2)"], "log"),
        (["prove", "__import__('os').getcwd() = 1"], "column 1"),
        (["ce", "eu", "9^9^9^9"], "exponent"),
        (["prove", "1e999999999 > 0"], "exponent"),
        (["prove", "(" * 10_000 + "x" + ")" * 10_000 + " = x"], "nesting"),
        (["prove", "x" + " + x" * 20_000 + " = x"], "length"),
        (["ce", "eu", COIN, "--digits", "1000000"], "digits"),
        (["ce", "eu", "(" + "1, 1/2000; " * 1999 + "0)"], "branches"),
        (["cycles", "rps", "--payoffs", "0..1000000000"], "payoffs"),
        (["cycles", "rps", "--payoffs", "0..5000", "--steps", "100"], "lotteries"),
        (["compare", "rps(k=40)", "100", COIN], "simulate"),
        (["simulate", "rps", "100", COIN, "--rounds", "10000000000000"], "rounds"),
        (["check", "nowhere.ceq"], "nowhere.ceq"),
        (["ce", "eu", COIN, "--digits", "many"], "--digits"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_refusals(arguments, cause, run):
    result = run(*arguments)
    assert (result.status, result.out) == (2, "")
    (line,) = result.err.splitlines()
    assert cause in line and len(line) < 300


def test_the_manual_states_every_limit():
    from certeq.core.limits import SizeLimit

    sources = [file for top in ("certeq", "core", "numeric", "proofs", "symbolic") for file in _python(top)]
    modules = [import_module(name) for name, text in sources if re.search(r"\bSizeLimit\(\d", text)]
    limits = {value for module in modules for value in vars(module).values() if isinstance(value, SizeLimit)}
    page = (ROOT / "docs" / "limits.md").read_text("utf-8")
    assert len(limits) > 10
    assert [limit for limit in limits if not re.search(rf"(?<![\d,]){limit.most:,}(?!,?\d)", page)] == []


def _python(top):
    for file in (ROOT / top).rglob("*.py"):
        parts = file.relative_to(ROOT).with_suffix("").parts
        yield ".".join(parts if top == "certeq" else ("certeq", *parts)), file.read_text("utf-8")


@pytest.mark.parametrize("command", COMMANDS.split())
def test_help_has_an_example(command, run):
    assert f"Example: certeq {command}" in run(command, "--help").out

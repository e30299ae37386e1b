import csv
import json
import os
import re
import select
import signal
import subprocess
import sys
from dataclasses import dataclass
from fractions import Fraction

import psutil
import pytest

import certeq as cq
from certeq.symbolic.theories.theory import Theory

RING = ["(3, 1/2; 0, 1/2)", "(18, 1/10; 0, 9/10)", "(3, 1/5; 1, 4/5)"]
SHARES = ["2275/4547", "147552/294895", "728/1453"]


def branches(lottery):
    return [(Fraction(str(x)), Fraction(str(p))) for x, p in cq.lottery(lottery).items]


def share(a, b):
    """Equation (5) of Perepelitsa (2019)."""
    first, second = (sum(p * x for x, p in branches(each)) for each in (a, b))
    alpha = sum(p * second / (first + second + x) for x, p in branches(a))
    beta = sum(p * first / (first + second + y) for y, p in branches(b))
    return beta / (alpha + beta)


def shares(ring):
    return [share(a, b) for a, b in zip(ring, [*ring[1:], ring[0]], strict=True)]


@pytest.mark.parametrize(
    ("top", "steps", "counts"), [(20, 10, (1911, 2, 3)), (30, 10, (4216, 10, 6)), (46, 20, (20586, 944, 78))]
)
def test_known_counts_for_rps(run, top, steps, counts):
    result = run("cycles", "rps", "--payoffs", f"0..{top}", "--steps", steps, "--json")
    found = result.json
    assert (result.status, found["lotteries"], found["cycles"], found["ties"]) == (0, *counts)
    assert (found["undecided"], found["acyclic"], len(found["examples"])) == (0, False, min(counts[1], 10))
    for ring, links in zip(found["examples"], found["links"], strict=True):
        assert shares(ring) == [Fraction(link["share"]["exact"]) for link in links]
        assert min(shares(ring)) > Fraction(1, 2)


def test_the_simplest_cycle_comes_first_and_needs_a_payoff_of_18(run):
    assert run("cycles", "rps", "--json").json["examples"][0] == RING
    assert run("cycles", "rps", "--payoffs", "0..17", "--json").json["acyclic"] is True


@pytest.mark.parametrize("theory", ["eu", "cpt"])
def test_a_theory_with_a_value_has_no_cycle(run, theory):
    found = run("cycles", theory, "--payoffs", "-10..10", "--branches", 3, "--json").json
    assert (found["lotteries"], found["cycles"], found["acyclic"]) == (21 + 210 * 9 + 1330 * 36, 0, True)


def test_a_table_keeps_its_names_and_the_examples_can_be_saved(run, tmp_path):
    table, out = tmp_path / "lotteries.csv", tmp_path / "cycle.csv"
    rows = [f"{name},{x},{p}" for name, each in zip("abc", RING, strict=True) for x, p in branches(each)]
    table.write_text("\n".join(["lottery,outcome,probability", *rows, "[bold]d,50,1"]))
    result = run("cycles", "rps", "--file", table, "--out", out)
    assert result.status == 0 and f"a = {RING[0]}" in result.out
    saved = list(csv.DictReader(out.read_text("utf-8-sig").splitlines()))
    assert [(row["name"], row["exact"]) for row in saved] == list(zip("abc", SHARES, strict=True))


def test_a_class_defined_on_the_spot_is_searched():
    @dataclass(frozen=True)
    class Dice(Theory):
        def margin(self, a, b):
            return a.expect(lambda x: b.expect(lambda y: (x - y) / (abs(x - y) + 1)))

    dice = ["(9, 1/3; 4, 1/3; 2)", "(8, 1/3; 6, 1/3; 1)", "(7, 1/3; 5, 1/3; 3)"]
    scaled = [
        [(100 * x, p) for x, p in branches(each)] for each in dice
    ]  # so each beats the next 5 times in 9
    assert cq.find_cycles(Dice(), scaled).cycles == 1


def test_intransitive_indifference_in_the_form_of_the_paper():
    x, y = "(0, 23/28; 21, 5/126; 30, 5/36)", "(0, 41/50; 15, 2/75; 30, 23/150)"
    result = cq.find_cycles("rps", [x, y, 4])
    (triple,) = result.indifferences
    assert (result.ties, result.intransitive_ties, result.acyclic) == (2, 1, True)
    assert shares(triple) == [Fraction(1, 2), Fraction(1, 2), 1 - Fraction(53878, 107753)]


def test_longer_cycles(run):
    rings = run("cycles", "rps", "--payoffs", "0..30", "--length", 4, "--json").json["examples"]
    assert rings and all(len(set(ring)) == 4 and min(shares(ring)) > Fraction(1, 2) for ring in rings)


def test_the_strongest_cycle_beats_the_best_known(run):
    (ring,) = run("cycles", "rps", "--payoffs", "0..100", "--strongest", "--json").json["examples"]
    assert min(shares(ring)) > Fraction("0.50122")
    assert all(0 <= x <= 100 and (100 * p).denominator == 1 for each in ring for x, p in branches(each))


def test_the_strongest_cycle_of_a_list():
    stronger = ["(3, .28; 0)", "(100, .01; 0)", "0.71"]
    (ring,) = cq.find_cycles("rps", RING + stronger, strongest=True).examples
    assert min(shares(ring)) == min(shares(stronger))


@pytest.mark.parametrize("lotteries", [[], [5], [5, 5]])
@pytest.mark.parametrize("theory", ["rps", "eu", "rps(k=2)"])
def test_too_few_lotteries_have_no_cycle(theory, lotteries):
    result = cq.find_cycles(theory, lotteries)
    assert (result.acyclic, result.cycles, result.ties) == (True, 0, len(lotteries) // 2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("rps --payoffs 0..1000000000", "at most 100,000"),
        ("rps --payoffs 0..1e999", "at most 100,000"),
        ("rps --payoffs 0..1000 --branches 4", "at most 10,000,000"),
        ("rps --steps 1000000000", "at most"),
        ("rps(k=3) --payoffs 0..50 --steps 20", "states of a chain"),
        ("rps --payoffs 0-20", "two dots"),
        ("rps --payoffs 0..1,000", "thousands"),
        ("rps --payoffs 5..1", "lower number"),
        ("rps --payoffs -3..3", "phi"),
        ("rps --steps 0", "steps"),
        ("rps --length 2", "length"),
        ("rps --file absent.csv", "absent.csv"),
        ("rps --file absent.csv --steps 4", "either"),
        ("rps --strongest --payoffs 3..3", "narrow"),
        ("rps(u=x^a)", "value for a"),
    ],
)
def test_bad_input_gets_one_line(run, arguments, cause):
    result = run("cycles", *arguments.split())
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err


def test_an_interrupted_search_is_exact_as_far_as_it_went():
    def interrupt(done, total):
        if done > 4000**2 / 2:
            raise KeyboardInterrupt

    with pytest.raises(cq.Interrupted) as stop:
        cq.find_cycles("rps", cq.grid("0..100"), progress=interrupt)
    result = stop.value.result
    assert result.partial and 1911 <= result.lotteries < result.total == 45_551
    assert [*map(str, result.examples[0])] == RING
    assert f"exact for the {result.lotteries:,} simplest" in str(result)


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_shows_the_time_left_and_ctrl_c_leaves_no_worker():
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "certeq", "cycles", "rps", "--payoffs", "0..200", "--json"]
    options = {
        "env": os.environ | {"TERM": "xterm"},
        "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    }
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, **options) as process:
        os.close(terminal)
        try:
            shown = b""
            while not re.search(rb"\d:\d\d:\d\d", shown):
                assert select.select([screen], [], [], 120)[0]
                shown += os.read(screen, 4096)
            workers = psutil.Process(process.pid).children(recursive=True)
            process.send_signal(signal.SIGINT)
            found = json.loads(process.communicate(timeout=120)[0])
        finally:
            process.kill()
            os.close(screen)
    assert (process.returncode, found["partial"]) == (130, True) and found["acyclic"] is not True
    assert workers and not any(worker.is_running() for worker in workers)

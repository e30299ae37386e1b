"""Work that stops early gives what was settled, and no failure looks like `refuted`."""

import csv
import os
import signal
import stat
import subprocess
import sys
from contextlib import contextmanager

import pytest
import sympy as sp

import certeq as cq
from certeq.cli import common
from certeq.core import worker
from certeq.jobs import batches, prove

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and permissions")


@pytest.fixture
def on_progress(monkeypatch):
    def install(report):
        monkeypatch.setattr(common, "progress", contextmanager(lambda title: (yield report)))

    return install


def rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


@posix
def test_a_search_whose_worker_is_killed_keeps_its_last_stage(run, on_progress, monkeypatch, tmp_path):
    stream, busy = worker.stream, set()
    monkeypatch.setattr(worker, "stream", lambda *args, **options: stream(*args, **options, busy=busy))
    on_progress(lambda done, total: done > 4000**2 / 2 and [process.kill() for process in busy])
    result = run("cycles", "rps", "--payoffs", "0..100", "--json", "--out", out := tmp_path / "found.csv")
    assert (result.status, result.json["partial"], result.json["acyclic"]) == (3, True, False)
    assert "killed" in result.err and "killed" in result.json["stopped"]
    assert 1911 <= result.json["lotteries"] < 45_551
    assert {(row["partial"], int(row["lotteries"])) for row in rows(out)} == {
        ("yes", result.json["lotteries"])
    }


def test_the_limit_on_ties_keeps_the_stages_below_it(run, monkeypatch, tmp_path):
    from certeq.core.limits import TIED_PAIRS

    monkeypatch.setattr(worker, "_serving", True)
    monkeypatch.setitem(vars(TIED_PAIRS), "most", 10_000)
    result = run("cycles", "regret(q=0*d)", "--payoffs", "0..10", "--out", out := tmp_path / "found.csv")
    assert result.status == 2 and "exact for the 126 simplest" in result.out and "7,875" in result.out
    assert rows(out) == [{"partial": "yes", "lotteries": "126", "cycles": "0"}]


@posix
def test_a_terminated_table_keeps_its_rows(run, on_progress, monkeypatch, tmp_path):
    (table := tmp_path / "in.csv").write_text(
        "lottery\n" + "".join(f'"({n}, 1/2; 0)"\n' for n in range(2, 802, 2))
    )
    monkeypatch.setattr(batches, "_MOST_WORKERS", 1)
    on_progress(lambda done, total: done == 2 and os.kill(os.getpid(), signal.SIGTERM))
    result = run("ce", "eu(u=x)", "--file", table, "--exact", "--out", out := tmp_path / "out.csv")
    assert result.status == 143 and "partial: interrupted" in result.out
    first, second, *_, last = written = rows(out)
    assert (float(first["ce"]), float(second["ce"]), last["ce"], last["partial"]) == (1, 2, "", "yes")
    assert len(written) == 400 and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@posix
@pytest.mark.parametrize("command", ["fit", "solve"])
def test_an_interrupted_run_keeps_the_people_who_were_done(run, on_progress, tmp_path, command):
    lines = (
        f'{who},"(100, 0.5; 0)",{x},{"AB"[x > who]}\n' for who in range(20, 60) for x in (10, who, who + 1)
    )
    (table := tmp_path / "in.csv").write_text("subject,A,B,choice\n" + "".join(lines))
    signals = [signal.SIGTERM]
    on_progress(lambda done, total: done >= 2 and signals and os.kill(os.getpid(), signals.pop()))
    result = run(
        command, "eu(u=x^a)", "--file", table, "--by", "subject", "--out", out := tmp_path / "out.csv"
    )
    assert result.status == 143 and len(rows(out)) == 40
    assert {row["error"] for row in rows(out)} == {"", "not reached: the run was interrupted"}


def test_an_interrupted_check_keeps_its_verdicts(run, on_progress, tmp_path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    (sheet := tmp_path / "sheet.ceq").write_text("claim x^2 >= 0\n" + "claim exp(x) >= 1 + x\n" * 30)
    on_progress(interrupt)
    result = run("check", sheet, "--json", "--report", page := tmp_path / "page.html")
    assert (result.status, result.json["partial"], len(result.json["claims"])) == (130, True, 31)
    assert {claim["verdict"] for claim in result.json["claims"]} == {"proved", "unknown"}
    assert "This check is partial" in page.read_text(encoding="utf-8")


@posix
def test_a_file_keeps_its_permissions_and_a_read_only_one_is_refused_before_the_work(run, tmp_path):
    (out := tmp_path / "out.csv").write_text("old")
    out.chmod(0o640)
    assert run("ce", "eu", "5", "--out", out).status == 0
    assert stat.S_IMODE(out.stat().st_mode) == 0o640 and (written := out.read_text()) != "old"
    out.chmod(0o444)
    os.mkfifo(pipe := tmp_path / "pipe.csv")
    for path, cause in (
        (out, "read-only"),
        (pipe, "no ordinary file"),
        (tmp_path / f"{'n' * 300}.csv", "long"),
    ):
        result = run("cycles", "no such theory", "--out", path)
        assert result.status == 2 and cause in result.err
    assert out.read_text() == written and len(list(tmp_path.iterdir())) == 2


def test_a_crash_does_not_look_like_a_refutation(run, monkeypatch):
    monkeypatch.setattr(prove, "prove", lambda *_, **__: 1 / 0)
    result = run("prove", "x = x")
    assert result.status == 3 and "ZeroDivisionError" in result.err.splitlines()[-1]


@posix
def test_nor_does_a_closed_pipe_and_redirected_output_is_utf8():
    command, env = (
        [sys.executable, "-m", "certeq"],
        os.environ | {"PYTHONIOENCODING": "cp1252", "PYTHONUNBUFFERED": "1"},
    )
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run([*command, "--version"], stdout=writer, env=env, check=False).returncode == 141
    os.close(writer)
    assert "≻" in subprocess.run([*command, "≻"], capture_output=True, env=env, check=False).stderr.decode()


def test_a_worker_does_not_wait_on_its_standard_input():
    assert worker.call(os.read, 0, 1, seconds=30) == b""


def test_sympys_calculus_is_refused_by_name():
    x = sp.Symbol("x")
    with pytest.raises(cq.InputError, match="SymPy's Integral"):
        cq.prove(sp.Eq(sp.Integral(x, (x, 0, 1)), sp.S.Half, evaluate=False))


def test_numbers_of_thousands_of_digits_get_their_verdict(run):
    result = run("prove", "x^2 + y^2 > 10^5000*x*y + 7", "--assume", "x*y > 10^5000 + 1", "--json")
    x, y = (sp.sympify(result.json["witness"][name]) for name in "xy")
    assert result.json["verdict"] == "refuted"
    assert x * y > 10**5000 + 1 and x**2 + y**2 <= 10**5000 * x * y + 7

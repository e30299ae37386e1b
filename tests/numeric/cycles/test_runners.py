"""A real Dask scheduler and two worker processes, all started here and all on 127.0.0.1."""

import json
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from types import SimpleNamespace

import pytest

import certeq as cq
from certeq.core.errors import InputError, UndecidedError, UndefinedError
from certeq.numeric.cycles import runners, shortcut
from certeq.numeric.cycles.census import Progress
from certeq.numeric.cycles.exhaustive import search, stages

distributed = pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
REGRET = "regret(q=d^3)"  # it has many ties, so both kinds of task run


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The tests below wear it down in turn."""
    folder = tmp_path_factory.mktemp("dask")
    file = folder / "scheduler.json"
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file", file]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0")
        while not (file.exists() and file.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]
        options = ["--no-nanny", "--nthreads", "1", "--local-directory", folder]
        workers = [start("worker", *options) for _ in range(2)]
        client = stack.enter_context(distributed.Client(address, timeout=120, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        yield SimpleNamespace(address=address, client=client, workers=workers)


def executed(client):
    return list(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_an_address_gives_the_local_result(cluster, run):
    arguments = ("cycles", "rps", "--payoffs", "0..30", "--json")
    found = run(*arguments, "--scheduler", cluster.address).json
    assert found == run(*arguments).json
    assert (found["lotteries"], found["cycles"], found["ties"]) == (4216, 10, 6)
    assert min(executed(cluster.client)) > 0


def test_a_client_gives_the_local_result_and_stays_open(cluster):
    grid = cq.grid("0..6", 5, 3)
    found = cq.find_cycles(REGRET, grid, scheduler=cluster.client)
    assert found.to_json() == cq.find_cycles(REGRET, grid).to_json()
    assert cluster.client.status == "running"


def test_staircases_give_the_result_of_all_pairs(cluster, monkeypatch):
    monkeypatch.setattr(shortcut, "FEWEST", 0)
    grid = cq.grid("0..20", 4)
    found, local = cq.find_cycles(REGRET, grid, scheduler=cluster.client), cq.find_cycles(REGRET, grid)
    assert (found.method.name, local.method.name) == ("staircases", "all pairs")
    assert found.to_json() | {"method": None} == local.to_json() | {"method": None}


def test_an_error_on_a_worker_keeps_its_message(cluster):
    with pytest.raises(UndefinedError, match="phi"):
        cq.find_cycles("rps", cq.grid("-2..2"), scheduler=cluster.client)


def test_a_worker_with_other_code_is_refused(cluster, monkeypatch):
    monkeypatch.setattr(runners, "edition", lambda: "an edited checkout")
    with pytest.raises(InputError, match=r"has certeq .*code \w+.* needs an edited checkout"):
        cq.find_cycles("rps", cq.grid("0..2"), scheduler=cluster.client)


def test_a_worker_killed_midway_changes_nothing(cluster):
    theory, pool, victim = cq.theory(REGRET), cq.grid("0..30").pool(), cluster.workers[0]
    for report in stages(theory, pool, 3, runner=partial(runners.Cluster, cluster.client, 60)):
        if isinstance(report, Progress) and 0.4 < report.done / report.total < 0.8:
            victim.kill()
    assert victim.wait(timeout=60) != 0 and len(cluster.client.nthreads()) == 1
    assert report == search(theory, pool, 3)


def test_a_cluster_without_workers_is_given_up(cluster):
    for worker in cluster.workers:
        worker.kill()
    with pytest.raises(UndecidedError, match="no worker"):
        cq.find_cycles("rps", cq.grid("0..5"), scheduler=cluster.client, timeout=0.5)


def test_an_unreachable_scheduler_gets_one_clear_line(run):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # and never listens
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        result = run("cycles", "rps", "--scheduler", address)
    assert (result.status, result.out) == (2, "")
    assert result.err == f"certeq: cannot reach a Dask scheduler at {address}: nothing answers there\n"


def test_a_scheduler_is_an_address_or_a_client():
    with pytest.raises(InputError, match="an address"):
        cq.find_cycles("rps", cq.grid("0..2"), scheduler=object())

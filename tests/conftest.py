import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from certeq.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "MATH.md").exists():
        pytest.skip("the reference data in ../shared is absent")
    return folder


@pytest.fixture(autouse=True)
def no_repairs(request, monkeypatch):
    """The search for repairs takes seconds for each false claim, so only tests marked `repairs` make it."""
    if not request.node.get_closest_marker("repairs"):
        monkeypatch.setattr("certeq.jobs.prove.find_repairs", lambda *_: ())
        monkeypatch.setattr("certeq.jobs.check.find_repairs", lambda *_: ())


@pytest.fixture
def run(capsys, monkeypatch):
    """Run the command line in this process, giving its status, out, err and json."""

    def run(*args):
        monkeypatch.setattr(sys, "argv", ["certeq", *map(str, args)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        parsed = json.loads(out) if "--json" in args and out else None
        return SimpleNamespace(status=stop.value.code or 0, out=out, err=err, json=parsed)

    return run

"""Every rule has a direct test with a false twin. `twins.py` says how to write one."""

import re
from importlib import import_module
from pathlib import Path

from certeq.proofs.trusted import rules
from certeq.proofs.trusted.recheck import all_rules
from tests.proofs.twins import TESTED

ROOT = Path(__file__).parents[2]


def test_every_rule_has_a_false_twin():
    for path in (ROOT / "tests").rglob("test_*.py"):
        if re.search(r"= twins\(", path.read_text("utf-8")):
            import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
    assert sorted(all_rules().keys() - TESTED) == []


def test_no_two_rules_share_a_key():
    sources = [path.read_text("utf-8") for path in Path(rules.__file__).parent.rglob("*.py")]
    assert len(all_rules()) == sum(source.count("\n@rule(") for source in sources)

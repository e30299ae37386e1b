"""Every example in the manual runs, page by page, in a scratch folder.

A `console` block is commands with their output, a `pycon` block is a doctest, and a block marked
`file=NAME` is saved under that name. In output, `...` stands for anything and white space is loose.
"""

import doctest
import re
import shlex
from pathlib import Path

import pytest

pytestmark = pytest.mark.repairs
ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)(?: file=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def output_of(command, run):
    program, *args = shlex.split(command.replace("\\\n", " "), comments=True)
    if program == "cat":
        return Path(*args).read_text(encoding="utf-8-sig")
    assert program == "certeq", f"a console block can run only certeq and cat, not {program}"
    result = run(*args)
    return result.out + result.err + f"[exit {result.status}]\n" * bool(result.status)


def check_console(block, run):
    examples = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE)
    assert examples, f"no command in {block!r}"
    for command, shown in examples:
        got = output_of(command, run)
        assert doctest.OutputChecker().check_output(shown, got, LOOSELY), f"$ {command}\n{got}"
        assert ("[exit " in got) == ("[exit " in shown), f"$ {command}\n{got}"


def check_doctest(block, names, page):
    test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
    complaints = []
    result = doctest.DocTestRunner(optionflags=LOOSELY).run(test, out=complaints.append, clear_globs=False)
    assert result.attempted and not result.failed, "".join(complaints)
    return test.globs


@pytest.mark.parametrize("page", [p for p in PAGES if "```" in p.read_text("utf-8")], ids=lambda p: p.stem)
def test_examples_give_the_output_shown(page, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "110")
    names = {"__name__": "__main__"}
    for language, file, block in BLOCK.findall(page.read_text("utf-8")):
        if file:
            Path(file).write_text(block, encoding="utf-8")
        elif language == "console":
            check_console(block, run)
        elif language == "pycon":
            names = check_doctest(block, names, page)
        else:
            assert language in ("sh", "text"), f"a `{language}` block would never be run"


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    links = {
        page: {page.parent / to for to in re.findall(r"\]\((?!http)([\w./-]+)[#)]", page.read_text("utf-8"))}
        for page in PAGES
    }
    assert [to for targets in links.values() for to in targets if not to.exists()] == []
    assert set(PAGES[1:]) - links[PAGES[0]] == set()

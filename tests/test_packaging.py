import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_every_folder_of_code_is_installed():
    """An editable install finds a folder that the list forgets. A wheel does not."""
    setup = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
    found = {
        ".".join([package, *file.parent.relative_to(ROOT / folder).parts])
        for package, folder in setup["package-dir"].items()
        for file in (ROOT / folder).rglob("*.py")
    }
    assert found == set(setup["packages"])

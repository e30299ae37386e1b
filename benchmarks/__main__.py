"""`python benchmarks [NAME...]` runs certeq and each peer on the same work, and prints ratios as Markdown.

Each file here that defines `rows()` is a benchmark. It yields (work, peer, our seconds, the peer's seconds
or None, target), or a remark.
"""

import os
import platform
import sys
from importlib import import_module
from pathlib import Path


def seconds(time):
    return "" if time is None else f"{time:.3g} s"


def ratio(ours, peers):
    if peers is None:
        return ""
    return f"{peers / ours:.1f}× faster" if 1.5 * ours < peers else f"{ours / peers:.2f}× its time"


def report(name):
    print(f"\n## {name}\n", flush=True)
    results = list(import_module(name).rows())
    if timed := [row for row in results if not isinstance(row, str)]:
        print("| Work | Peer | certeq | Peer's time | Ratio | Target |\n" + "| --- " * 6 + "|")
        for work, peer, ours, peers, target in timed:
            cells = work, peer or "", seconds(ours), seconds(peers), ratio(ours, peers), target or ""
            print("|", " | ".join(cells), "|")
        print()
    for remark in results:
        if isinstance(remark, str):
            print(remark, flush=True)


def main():
    files = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    known = [file.stem for file in files if "\ndef rows(" in file.read_text(encoding="utf-8")]
    if set(sys.argv[1:]) - set(known):
        sys.exit(f"the benchmarks are {', '.join(known)}")
    print(f"{os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}")
    for name in sys.argv[1:] or known:
        report(name)


if __name__ == "__main__":
    main()

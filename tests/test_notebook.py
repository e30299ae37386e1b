"""The tour runs in a real Jupyter kernel."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

TOUR = Path(__file__).parents[1] / "docs" / "tour.ipynb"
HANG = """
import time

class Stuck(cq.ValueTheory):
    def value(self, lottery):
        time.sleep(600)

try:
    cq.compare(Stuck(), 1, gamble, timeout=0.5)
except cq.UndecidedError as error:
    print(error)
"""


def test_the_tour_is_typeset_and_time_limits_hold_in_a_notebook(tmp_path):
    notebook = nbformat.read(TOUR, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(HANG))
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": str(tmp_path)}}).execute()
    *results, figure, stuck = (cell.outputs for cell in notebook.cells if cell.cell_type == "code")

    typeset = [output.data.get("text/latex") or output.data["text/html"] for (output,) in results]
    assert all("$" in shown or "<math" in shown for shown in typeset)
    # The published share and equivalent, and Wary's value (100/201) / (101/201).
    for expected in (r"\frac{9}{17}", "91.0044687187393839145481993977", r"\frac{100}{101}"):
        assert any(expected in shown for shown in typeset)
    assert "image/png" in figure[0].data
    assert "time limit of 0.5 s" in stuck[0].text

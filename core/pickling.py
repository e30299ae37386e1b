"""What goes to and from a worker, as bytes."""

import copyreg
import io
from typing import Any

import cloudpickle
import sympy as sp


def dumps(value: Any) -> bytes:
    with io.BytesIO() as file:
        _Pickler(file).dump(value)
        return file.getvalue()


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if type(value) in (sp.Add, sp.Mul, sp.Pow):
            return _as_it_stands, (type(value), value.args)
        if type(value) in copyreg.dispatch_table:  # or it would seek an unknown function in every module
            return NotImplemented
        return super().reducer_override(value)


def _as_it_stands(head: Any, args: tuple[sp.Expr, ...]) -> sp.Expr:
    """SymPy would simplify each term again as it arrives."""
    return head(*args, evaluate=False)

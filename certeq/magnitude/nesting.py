"""Dicts, arrays, Series and DataFrames, as dicts and lists around their entries."""

from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from typing import Any

import sympy as sp

from certeq.core.errors import InputError


def nest(name: str, source: Any) -> Any:
    """An empty cell of a DataFrame is left out."""
    if isinstance(source, str | sp.Basic) and not isinstance(source, sp.MatrixBase | sp.Dict):
        return source
    if isinstance(source, sp.MatrixBase):
        return nest(name, source.tolist() if min(source.shape) > 1 else list(source))
    if hasattr(source, "index") and hasattr(source, "to_numpy"):
        return _frame(name, source)
    if not isinstance(source, Iterable) or getattr(source, "ndim", 1) == 0:
        return source
    if isinstance(source, set | frozenset):
        raise InputError(f"{name} is a set, which has no order; give a dict or a list")
    if isinstance(source, Mapping | sp.Dict):
        nested: Any = {_plain(key): nest(name, inner) for key, inner in source.items()}
    else:
        nested = [nest(name, inner) for inner in source]
    if not nested:
        raise InputError(f"{name} is empty, or has an empty row")
    return nested


def _frame(name: str, source: Any) -> dict[Any, Any]:
    columns = [()] if source.ndim == 1 else [(column,) for column in source.columns]
    if source.index.has_duplicates or len(set(columns)) < len(columns):
        raise InputError(f"{name} has two rows or columns of the same name")
    nested: dict[Any, Any] = {}
    for i, column in enumerate(columns):
        series = source.iloc[:, i] if column else source
        for row, cell, empty in zip(source.index, series.to_numpy(), series.isna(), strict=True):
            *outer, last = map(_plain, (*(row if source.index.nlevels > 1 else (row,)), *column))
            if not empty:
                reduce(lambda table, key: table.setdefault(key, {}), outer, nested)[last] = cell
    return nest(name, nested)


def _plain(key: Any) -> Any:
    return key.item() if hasattr(key, "item") else key


def entries(nested: Any, depth: int = 0) -> Iterator[tuple[int, Any]]:
    """Each entry, after its depth."""
    if isinstance(nested, dict | list):
        for inner in nested.values() if isinstance(nested, dict) else nested:
            yield from entries(inner, depth + 1)
    else:
        yield depth, nested

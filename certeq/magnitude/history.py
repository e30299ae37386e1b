"""The model's tables, counted from a history of observed choices."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy as sp

from certeq.core.errors import InputError
from certeq.magnitude.tables import Table
from certeq.tables.cells import ColumnLayout, blank, is_table, naming, read_table
from certeq.tables.numerals import Numerals

_LAYOUT = ColumnLayout(
    {"options": "options", "choice": "choice chosen", "context": "context", "label": "label price"},
    [{"options", "choice"}],
    "it needs the columns options and choice, and may have context and label",
)


class Observation(NamedTuple):
    context: Hashable
    label: Hashable
    options: tuple[Hashable, ...]
    choice: Hashable


@dataclass(frozen=True)
class Counts:
    """Relative frequencies. The last four are None for a history without money labels."""

    contexts: Table  # p(c)
    present: Table  # p(x|c)
    best: Table  # p(r|x,c)
    prices: Table | None = None  # p(m|c)
    labels: Table | None = None  # p(m)
    offered: Table | None = None  # p(x|m,c)
    best_by_label: Table | None = None  # p(r|x,m,c)


def count(history: Any) -> Counts:
    """From a file, a DataFrame or dicts with `options` and `choice`, and perhaps `context` and `label`.

    Where no context is named, each set of options is a context of its own.
    """
    seen = [_observation(place, row) for place, row in _rows(history)]
    if not seen:
        raise InputError("the history is empty")
    if len({each.label is None for each in seen}) > 1:
        raise InputError("some observations have a label and some have none")

    def shares(given: str, outcomes: Callable[[Observation], Iterable[Any]]) -> Table:
        groups = _grouped(seen, given)
        return _table({keys: _shares(group, outcomes) for keys, group in groups.items()})

    def wins(given: str) -> Table:
        return _table({keys: _wins(group) for keys, group in _grouped(seen, given).items()})

    plain = shares("", lambda o: [o.context]), shares("context", lambda o: o.options), wins("context")
    if seen[0].label is None:
        return Counts(*plain)
    prices, labels = (shares(given, lambda o: [o.label]) for given in ("context", ""))
    return Counts(*plain, prices, labels, shares("context label", lambda o: o.options), wins("context label"))


def _grouped(seen: list[Observation], fields: str) -> dict[tuple[Any, ...], list[Observation]]:
    groups = defaultdict(list)
    for each in seen:
        groups[tuple(getattr(each, field) for field in fields.split())].append(each)
    return groups


def _shares(group: list[Observation], outcomes: Callable[[Observation], Iterable[Any]]) -> dict[Any, Any]:
    counts = Counter(outcome for each in group for outcome in outcomes(each))
    return {outcome: sp.Rational(n, len(group)) for outcome, n in counts.items()}


def _wins(group: list[Observation]) -> dict[Any, Any]:
    chosen = Counter(each.choice for each in group)
    return {x: sp.Rational(chosen[x], n) for x, n in Counter(x for o in group for x in o.options).items()}


def _table(rows: dict[tuple[Any, ...], dict[Any, Any]]) -> Table:
    whole: dict[Any, Any] = {}
    for keys, row in rows.items():
        place = whole
        for key in keys:
            place = place.setdefault(key, {})
        place |= row
    return Table(whole)


def _rows(history: Any) -> Iterator[tuple[str, Mapping[str, Any]]]:
    if is_table(history) and not hasattr(history, "to_dict"):
        table = read_table(history, _LAYOUT)
        numerals = Numerals((row.cells.get("label", "") for row in table.rows), table.delimiter)
        for row in table.rows:
            cells: dict[str, Any] = {name: None if blank(c) else str(c) for name, c in row.cells.items()}
            with naming(row, "label"):
                if re.search("[0-9]", cells.get("label") or ""):
                    label = numerals.read(row.cells["label"])
                    cells["label"] = int(label) if label.is_Integer else label
            yield f"row {row.number}", cells
        return
    if hasattr(history, "to_dict"):
        history = history.astype(object).where(history.notna(), None).to_dict("records")
    if isinstance(history, str | Mapping) or not isinstance(history, Iterable):
        raise InputError("a history is a table's file, a DataFrame or a list of dicts")
    for i, record in enumerate(history, 1):
        if not isinstance(record, Mapping):
            raise InputError(f"observation {i} must be a dict with the keys options and choice")
        entries = list(record.values())
        found = _LAYOUT.columns([str(key) for key in record])
        yield f"observation {i}", {name: entries[places[0]] for name, places in found.items()}


def _observation(place: str, row: Mapping[str, Any]) -> Observation:
    options, choice = row.get("options"), row.get("choice")
    if isinstance(options, str):
        options, choice = [x.strip() for x in re.split("[,;|]", options) if x.strip()], str(choice).strip()
    if not isinstance(options, Iterable) or row.get("choice") is None:
        raise InputError(f"{place} needs its options and a choice")
    options = list(options)
    if not all(isinstance(part, Hashable) for part in (*options, row.get("context"), row.get("label"))):
        raise InputError(f"{place}: each option, context and label must be a name or a number")
    if choice not in options:
        raise InputError(f"{place}: the choice {choice!r} is not among the options {options}")
    if "context" in row and row["context"] is None:
        raise InputError(f"{place} has no context")
    names = tuple(sorted(set(options), key=str))
    return Observation(row.get("context", names), row.get("label"), names, choice)

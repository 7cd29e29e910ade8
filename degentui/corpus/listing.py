"""Columns that a list can be shown, searched and sorted by."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

T = TypeVar("T")

TERM = re.compile(r'(?:[^\s"]|"[^"]*"?)+')
CONDITION = re.compile(r"(\w+)(>=|<=|[<>=:])(.*)")
COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}


@dataclass(frozen=True)
class Column(Generic[T]):
    name: str
    value: Callable[[T], str | float | None]
    width: int  # in a terminal's cells; 0 takes what is left
    digits: int | None = None  # None for text
    heat: bool = False  # coloured as a token with that score is

    def text(self, item: T) -> str:
        if (value := self.value(item)) is None:
            return ""
        return str(value) if self.digits is None else f"{value:,.{self.digits}f}"


def ordered(items: Sequence[T], column: Column[T], descending: bool) -> list[T]:
    """Those with no value come last, either way."""
    known = [item for item in items if column.value(item) is not None]

    def key(item: T) -> Any:
        value = column.value(item)
        return value.casefold() if isinstance(value, str) else value

    return sorted(known, key=key, reverse=descending) + [item for item in items if column.value(item) is None]


def matching(
    items: Sequence[T], columns: Sequence[Column[T]], query: str, text_of: Callable[[T], str]
) -> list[T]:
    """Every term must hold: words of the text, `source:math`, `peak>0.8`, `alarm:no`. Raises ValueError."""
    named, kept = {column.name: column for column in columns}, list(items)
    for term in TERM.findall(query.casefold()):
        if (found := CONDITION.fullmatch(term)) and found[1] in named:
            holds = _condition(named[found[1]], found[2], found[3].replace('"', ""))
            kept = list(filter(holds, kept))
        else:
            kept = [item for item in kept if term.replace('"', "") in text_of(item)]
    return kept


def _condition(column: Column[T], sign: str, wanted: str) -> Callable[[T], bool]:
    if not wanted:  # still being typed
        return lambda _: True
    if column.digits is None:
        compare = {**COMPARISONS, "=": operator.eq}.get(sign, operator.contains)
        return lambda item: bool(compare(column.text(item).casefold(), wanted))
    if wanted in ("yes", "no"):
        return lambda item: (column.value(item) is not None) == (wanted == "yes")
    try:
        number = float(wanted)
    except ValueError:
        raise ValueError(f"{column.name} takes a number, yes or no, and not {wanted}.") from None
    compare = COMPARISONS.get(sign, operator.eq)
    return lambda item: (value := column.value(item)) is not None and bool(compare(value, number))

"""Text whose lines depend on their position: calendars, matrices and cumulative verses."""

from calendar import TextCalendar
from collections.abc import Callable, Iterator


def months(year: int, first: int, last: int) -> Iterator[str]:
    for month in range(first, last + 1):
        yield TextCalendar().formatmonth(year, month)


def identity(size: int, opening: str, separator: str, closing: str) -> Iterator[str]:
    for row in range(size):
        yield opening + separator.join(str(int(row == column)) for column in range(size)) + closing


def cumulative(opening: str, link: str, *things: str) -> Iterator[str]:
    """Verses that each add one thing and then recite all the earlier ones."""
    for newest, thing in enumerate(things):
        yield f"\n{opening} {thing}" + "".join(f",\n{link} {old}" for old in things[:newest][::-1]) + "."


FUNCTIONS: dict[str, Callable[..., Iterator[str]]] = {
    "months": months,
    "identity": identity,
    "cumulative": cumulative,
}

"""The loops found in a file, and the summary that `scan` and `score` end with."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from degentui.corpus.tables import table
from degentui.records.printable import one_line

TOP = 20
LONGEST_UNIT = 60  # characters on the screen


class Finding(NamedTuple):
    place: str
    id: str | int | None
    tokens: int  # in the whole reply
    loop_start: int  # the first token of the second copy
    unit: str = ""  # empty where no repeat shows in the text
    copies: int = 0
    loop_end: int | None = None  # None where the loop runs to the reply's end
    kind: str = "loop"

    @property
    def wasted(self) -> int:
        return (self.tokens if self.loop_end is None else self.loop_end) - self.loop_start


def ranked(findings: Sequence[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -finding.wasted)


def render_summary(
    findings: Sequence[Finding], replies: int, tokens: int, top: int = TOP, token_name: str = "tokens"
) -> str:
    """The `top` most wasteful loops, then the totals. `tokens` counts those of all the replies."""
    figures = summary_figures(findings, replies, tokens, top=0)
    totals = (
        f"Loop rate: {figures['loop_rate']:.1%} ({len(findings):,} of {replies:,} replies)\n"
        f"Tokens wasted: {figures['wasted_share']:.1%} "
        f"({figures['wasted_tokens']:,} of {tokens:,} {token_name})"
    )
    shown = ranked(findings)[:top]
    if not shown:
        return totals
    rows = [("reply", "id", "tokens", "wasted", "kind", "repeating unit"), *map(_cells, shown)]
    align = "<<>><<"
    if all(finding.id is None for finding in shown):
        listing = table([(row[0], *row[2:]) for row in rows], align[1:])
    else:
        listing = table(rows, align)
    more = f"\n… and {len(findings) - top:,} more" if len(findings) > top else ""
    return f"{listing}{more}\n\n{totals}"


def summary_figures(
    findings: Sequence[Finding], replies: int, tokens: int, top: int | None = None
) -> dict[str, Any]:
    """The same, for JSON."""
    wasted = sum(finding.wasted for finding in findings)
    return {
        "replies": replies,
        "loops": len(findings),
        "loop_rate": len(findings) / max(replies, 1),
        "tokens": tokens,
        "wasted_tokens": wasted,
        "wasted_share": wasted / max(tokens, 1),
        "findings": [{**finding._asdict(), "wasted": finding.wasted} for finding in ranked(findings)[:top]],
    }


def _cells(finding: Finding) -> tuple[str, ...]:
    unit = one_line(finding.unit)
    if len(unit) > LONGEST_UNIT:
        unit = unit[: LONGEST_UNIT - 1] + "…"
    return (
        finding.place.replace("\\", "/").rpartition("/")[2],
        "" if finding.id is None else str(finding.id),
        f"{finding.tokens:,}",
        f"{finding.wasted:,}",
        finding.kind,
        f'"{unit}" × {finding.copies:,}' if unit else "none shows in the text",
    )

"""Running the text rules over rows."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from degentui.corpus.findings import Finding
from degentui.corpus.rows import Row
from degentui.repetition.pieces import to_pieces
from degentui.repetition.text_rules import find_text_loop


@dataclass
class Scan:
    findings: list[Finding] = field(default_factory=list)
    textless: list[Row] = field(default_factory=list)
    replies: int = 0
    pieces: int = 0


def scan_rows(rows: Iterable[Row]) -> Scan:
    scan = Scan()
    for row in rows:
        record = row.record
        if not record.completion:
            scan.textless.append(row)
            continue
        pieces = to_pieces(record.completion)
        length = len(pieces.texts)
        scan.replies += 1
        scan.pieces += length
        if loop := find_text_loop(pieces, record.request, record.finish):
            scan.findings.append(
                Finding(row.place, record.id, length, loop.start, loop.unit, loop.copies, loop.end, loop.kind)
            )
    return scan

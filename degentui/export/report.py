"""What an export says, whatever its format."""

from collections.abc import Sequence
from typing import NamedTuple

from degentui.corpus.listing import Column
from degentui.corpus.replies import Entry, columns_for
from degentui.corpus.tables import share
from degentui.records.describe import describe_alarm, describe_finish
from degentui.records.measures import DEGENERATING, name_of
from degentui.records.reply import Reply
from degentui.repetition.copying import repeated_stretches

SHOWN_OF_A_REPEAT, SHOWN_AT_ITS_END, LEAST_FOLDED = 48, 16, 48  # tokens


class Report(NamedTuple):
    title: str
    summary: list[tuple[str, str]]
    columns: Sequence[Column[Entry]]
    entries: Sequence[Entry]
    flagged: Sequence[Entry]


def make_report(title: str, entries: Sequence[Entry]) -> Report:
    scored, unscored = ([each for each in entries if each.scored == wanted] for wanted in (True, False))
    labelled = [each for each in entries if each.peak_label is not None]
    judged = [each for each in labelled if each.scored]
    parts = {
        "Raised the alarm": (sum(each.alarm_at is not None for each in scored), len(scored)),
        "Not scored, with a loop by the text rules": (
            sum(e.alarm_at is not None for e in unscored),
            len(unscored),
        ),
        f"Label reaches {DEGENERATING}": (
            sum((e.peak_label or 0) >= DEGENERATING for e in labelled),
            len(labelled),
        ),
        "Alarm and label disagree": (sum(each.disagrees for each in judged), len(judged)),
    }
    summary = [("Replies", f"{len(entries):,}")]
    summary += [
        (name, f"{share(part, whole)} of {whole:,}") for name, (part, whole) in parts.items() if whole
    ]
    return Report(title, summary, columns_for(entries), entries, [each for each in entries if each.flagged])


def describe_reply(reply: Reply) -> str:
    facts = [f"{len(reply.tokens):,} tokens", *([describe_finish(reply)] if reply.finish else [])]
    if heats := [heat for heat in reply.heats if heat is not None]:
        facts.append(f"peak {name_of(reply, 'score')} {max(heats):.2f}")
    if labels := [label for label in reply.labels if label is not None]:
        facts.append(f"peak label {max(labels):.2f}")
    return " · ".join([*facts, *(describe_alarm(reply, alarm) for alarm in reply.alarms)])


def describe_scorer(reply: Reply) -> str:
    assert reply.opened
    by = reply.opened.scored_by
    probe = "no probe" if by.probe is None else f"probe {by.probe}"
    block = "" if by.block is None else f", block {by.block}, alarm at {by.threshold:.2f}"
    return f"{by.model} · {probe}{block}"


def folds(reply: Reply) -> list[range]:
    """The tokens to leave out: the middle of each long repeat, but never an alarm or a loop's start."""
    marks = sorted({at for alarm in reply.alarms for at in (alarm.index, alarm.loop.start)})
    found = []
    for stretch in repeated_stretches(reply.token_ids):
        start, stop = stretch.start + SHOWN_OF_A_REPEAT, stretch.stop - SHOWN_AT_ITS_END
        for mark in (each for each in marks if start <= each < stop):
            found.append(range(start, mark - SHOWN_AT_ITS_END))
            start = mark + SHOWN_AT_ITS_END
        found.append(range(start, stop))
    return [fold for fold in found if len(fold) >= LEAST_FOLDED]

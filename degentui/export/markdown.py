"""Exports as Markdown. Text from a user or a model goes in code, where nothing can be markup."""

import re

from degentui.corpus.playback import Recording
from degentui.export.report import Report, describe_reply, describe_scorer, folds
from degentui.records.printable import one_line, printable
from degentui.records.reply import Reply


def recording_page(recording: Recording) -> str:
    talk = recording.conversation
    assert talk.opened
    parts = [f"# {_span(recording.title)}", _span(describe_scorer(talk.turns[-1])), recording.note]
    for message in talk.opened.preamble:
        parts += [f"## {_span(message.role)}", _block(message.content)]
    for reply in talk.turns:
        parts += [
            "## User",
            _block(reply.prompt),
            "## Assistant",
            _block(reply.text),
            _span(describe_reply(reply)),
        ]
    return "\n\n".join(filter(None, parts)) + "\n"


def report_page(report: Report) -> str:
    rows = [
        [column.name for column in report.columns],
        ["---" if c.digits is None else "--:" for c in report.columns],
    ]
    for entry in report.entries:
        rows.append([c.text(entry) if c.digits is not None else _cell(c.text(entry)) for c in report.columns])
    parts = [
        f"# {_span(report.title)}",
        "\n".join(f"- {name}: {value}" for name, value in report.summary),
        "\n".join(f"| {' | '.join(row)} |" for row in rows),
    ]
    for entry in report.flagged:
        reply = entry.open().conversation.turns[0]
        parts += [f"## Row {entry.number} {_span(entry.id or '')}".strip(), _span(describe_reply(reply))]
        parts += [_block(reply.prompt), _block(_folded(reply))]
    return "\n\n".join(parts) + "\n"


def _folded(reply: Reply) -> str:
    tokens = list(reply.tokens)
    for fold in reversed(folds(reply)):
        tokens[fold.start : fold.stop] = [f"\n[… {len(fold):,} tokens of repetition …]\n"]
    return "".join(tokens)


def _fence(text: str, least: int) -> str:
    return "`" * max(least, *(len(run) + 1 for run in re.findall("`*", text)))


def _block(text: str) -> str:
    text = printable(text.replace("\r\n", "\n"))
    return f"{_fence(text, 3)}text\n{text}\n{_fence(text, 3)}"


def _span(text: str) -> str:
    text = one_line(text)
    padded = f" {text} " if "`" in text[:1] + text[-1:] else text
    return f"{_fence(text, 1)}{padded}{_fence(text, 1)}" if text.strip() else ""


def _cell(text: str) -> str:
    """Renderers disagree on how a bar is escaped in a table, so it gives way to a look-alike."""
    return _span(text.replace("|", "¦"))

"""Writes an export in the format that its name ends in."""

import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from degentui.corpus.output import check_free, replacing, write_records
from degentui.corpus.playback import Recording
from degentui.corpus.replies import Entry
from degentui.errors import UserError
from degentui.export import html, markdown
from degentui.export.report import make_report

HTML, MARKDOWN, RECORDS = (".html", ".htm"), (".md", ".markdown"), (".jsonl", ".jsonl.gz")


def check_export(path: Path, force: bool, *formats: tuple[str, ...]) -> None:
    """Before any long work."""
    if not any(path.name.lower().endswith(endings) for endings in formats):
        listed = " or ".join(endings[0] for endings in formats)
        raise UserError(f"Cannot tell what to write to {path}. End its name in {listed}.")
    if path.is_dir():
        raise UserError(f"{path} is a folder. Give a file's name.")
    check_free(path, force)


def free_name(title: str, suffix: str) -> Path:
    """In the working folder. The title may come from someone else's file."""
    stem = re.sub(r"[^\w-]+", "-", title)[:60].strip("-") or "replay"
    names = (Path(f"{stem}{f'-{number}' * (number > 1)}{suffix}") for number in count(1))
    return next(name for name in names if not name.exists())


def write_text(path: Path, text: str) -> None:
    with replacing(path) as unfinished:
        unfinished.write_text(text, encoding="utf-8")


def export_recording(recording: Recording, path: Path, force: bool = False) -> None:
    check_export(path, force, HTML, MARKDOWN, RECORDS)
    recording.add_labels()
    if path.name.lower().endswith(RECORDS):
        write_records(path, recording.records())
    else:
        write_text(path, (html if path.suffix.lower() in HTML else markdown).recording_page(recording))


def export_report(title: str, entries: Sequence[Entry], path: Path, force: bool = False) -> None:
    check_export(path, force, HTML, MARKDOWN, RECORDS)
    if path.name.lower().endswith(RECORDS):
        write_records(path, (entry.row() for entry in entries))
    else:
        write_text(
            path, (html if path.suffix.lower() in HTML else markdown).report_page(make_report(title, entries))
        )

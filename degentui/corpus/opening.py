"""Opens whatever can be replayed."""

from pathlib import Path
from typing import TYPE_CHECKING

from degentui.corpus.columns import FieldMapping
from degentui.corpus.playback import Recording, session_recording
from degentui.errors import UserError
from degentui.records.jsonl import PROJECTIONS, format_of
from degentui.records.session import is_session

if TYPE_CHECKING:
    from degentui.corpus.replies import Entry


def read_playback(source: Path | str, mapping: FieldMapping) -> "Recording | list[Entry]":
    if is_session(path := Path(source).expanduser()):
        return session_recording(path)
    if format_of(path) == PROJECTIONS:
        raise UserError(f"{source} holds projections. Open it with `degentui explore`.")
    from degentui.corpus.replies import read_entries  # it needs numpy, which a saved chat need not wait for

    return read_entries(source, mapping)

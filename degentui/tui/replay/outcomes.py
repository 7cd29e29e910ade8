"""What a replay can ask for as it ends. Each needs a model, which no screen loads."""

from dataclasses import dataclass

from degentui.corpus.playback import Recording
from degentui.tui.cursor import Cursor


@dataclass
class GoLive:
    recording: Recording
    at: Cursor


@dataclass
class Score:
    source: str

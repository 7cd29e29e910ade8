"""Hidden states on their first two principal components, and the file that carries them to a laptop."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from degentui.corpus.columns import checked
from degentui.corpus.output import write_records
from degentui.corpus.playback import Recording
from degentui.corpus.replies import entry_of
from degentui.corpus.rows import Row
from degentui.errors import UserError
from degentui.records.events import Count, Fraction
from degentui.records.jsonl import PROJECTIONS, Header, damaged, format_of, lines_after
from degentui.records.measures import Measure, known_measures, value_of
from degentui.records.reply import Reply

HEADER = Header(PROJECTIONS, version=1)
Variant = Literal["base", "LoRA"]


class Panel(msgspec.Struct, frozen=True, tag="panel", tag_field="kind"):
    """A point for each token of each reply, in order."""

    block: Count
    variant: Variant
    explained: tuple[Fraction, Fraction]  # each component's share of the variance
    x: list[float]
    y: list[float]
    outliers: list[Count] = []  # points that the PCA was not fitted on

    def __post_init__(self) -> None:
        if len(self.x) != len(self.y) or max(self.outliers, default=0) >= len(self.x):
            raise ValueError("its lists differ in length")
        if len(self.outliers) >= len(self.x):
            raise ValueError("all its points are outliers")

    def points(self) -> NDArray[np.float64]:
        """[2, points], with the outliers brought to the edge of the others."""
        both = np.array([self.x, self.y])
        usual = np.delete(both, self.outliers, axis=1)
        return both.clip(usual.min(1, keepdims=True), usual.max(1, keepdims=True))

    @property
    def name(self) -> str:
        return f"block {self.block} {self.variant}"


class Scored(msgspec.Struct, frozen=True, tag="reply", tag_field="kind"):
    record: dict[str, Any]


@dataclass
class Projections:
    title: str
    recordings: list[Recording]
    panels: list[Panel]

    @property
    def replies(self) -> list[Reply]:
        return [recording.conversation.turns[0] for recording in self.recordings]

    @cached_property
    def first_points(self) -> list[int]:
        """Of each reply, and then their end."""
        return list(accumulate((len(reply.tokens) for reply in self.replies), initial=0))

    @cached_property
    def blocks(self) -> list[int]:
        return sorted({panel.block for panel in self.panels})

    @cached_property
    def variants(self) -> list[Variant]:
        return list(dict.fromkeys(panel.variant for panel in self.panels))

    @property
    def usual_measure(self) -> Measure:
        """The write-up colours by the label, which a short reply lacks."""
        return "label" if all("label" in known_measures(reply) for reply in self.replies) else "score"

    def values(self, measure: Measure) -> NDArray[np.float64]:
        """For each point. NaN where it is not known."""
        each = (value_of(reply, measure, at) for reply in self.replies for at in range(len(reply.tokens)))
        return np.array(list(each), dtype=float)

    def across_blocks(self, variant: Variant) -> tuple[list[int], NDArray[np.float64]]:
        """The blocks, and [blocks, points] of the first component. Scaled, since deep states are huge."""
        panels = [panel for panel in self.panels if panel.variant == variant]
        firsts = np.array([panel.points()[0] for panel in panels])
        return [panel.block for panel in panels], firsts / np.maximum(firsts.std(1, keepdims=True), 1e-12)


def recording_of(number: int, record: dict[str, Any]) -> Recording:
    return entry_of(number, Row(f"reply {number}", checked(record), record)).open()


def is_projections(path: Path) -> bool:
    return format_of(path) == HEADER.format


def save_projections(projections: Projections, path: Path) -> None:
    def lines() -> Iterator[msgspec.Struct]:
        yield HEADER
        yield from (Scored(record) for each in projections.recordings for record in each.records())
        yield from projections.panels

    write_records(path, map(msgspec.to_builtins, lines()))


def read_projections(path: Path) -> Projections:
    recordings: list[Recording] = []
    panels: list[Panel] = []
    for number, line in lines_after(HEADER, path, "holds no projections."):
        try:
            read = msgspec.json.decode(line, type=Scored | Panel)
            tokens = sum(len(each.conversation.turns[0].tokens) for each in recordings)
            if isinstance(read, Scored) and not panels:
                recordings.append(recording_of(len(recordings) + 1, read.record))
            elif isinstance(read, Panel) and len(read.x) == tokens:
                panels.append(read)
            else:
                raise ValueError(f"it should be a panel with a point for each of the {tokens:,} tokens")
        except (ValueError, RecursionError) as error:
            raise damaged(path, number, line, error) from error
    if not panels:
        raise UserError(f"{path} holds no projections. Save them again.")
    return Projections(path.stem, recordings, panels)

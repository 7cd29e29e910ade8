"""The gauge, its trace and the loop risk: a side panel, or one line on a narrow terminal."""

from rich.text import Text

from degentui.records.describe import CAUSES, describe_unit
from degentui.records.events import ScoredBy
from degentui.records.reply import Reply
from degentui.repetition.label import DEGENERATING
from degentui.tui import meters
from degentui.tui.lines import Lines
from degentui.tui.theme import Theme
from degentui.tui.wrapping import wrap

TRACE_HEIGHT = 5
NO_VALUE = " –  "

# What the bar and the trace show: for the panel, and for the single line.
NAMES = {
    "degentui": ("repetition", "repetition"),
    "write-up": ("repetition (write-up)", "repetition"),
    "PREWARN": ("loop ahead (PREWARN)", "loop ahead"),
    "text": ("text measure, no probe", "text measure"),
}


class Gauge(Lines):
    BORDER_TITLE = NAMES["degentui"][0]

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self._reply: Reply | None = None
        self._scored_by: ScoredBy | None = None
        self._scores: list[float] = []

    def show(self, reply: Reply | None, scored_by: ScoredBy | None) -> None:
        self._reply, self._scored_by = reply, scored_by
        self._scores = [heat for heat in reply.heats if heat is not None] if reply else []
        if self.border_title != NAMES[self._shows][0]:
            self.border_title = NAMES[self._shows][0]
        self.redraw()

    @property
    def _shows(self) -> str:
        """A scored reply speaks for itself, since a chat can be resumed with a probe that it lacked."""
        scored_by, scores = self._scored_by, self._reply.scores if self._reply else []
        if (scores[-1] is None) if scores else (scored_by and scored_by.probe is None):
            return "text"
        return scored_by.origin if scored_by else "degentui"

    @property
    def _mark(self) -> float:
        return (
            min(self._scored_by.threshold, 1)
            if self._scored_by and self._shows == "PREWARN"
            else DEGENERATING
        )

    @property
    def _ringing(self) -> bool:
        risks = self._reply.risks if self._reply and self._reply.alarms else []
        return bool(risks and self._scored_by and risks[-1] >= self._scored_by.threshold)

    def draw(self) -> list[Text]:
        width = max(self.size.width, 12)
        return [self._line(width)] if self.size.height == 1 else self._panel(width)

    def _line(self, width: int) -> Text:
        label = Text.styled(f"{NAMES[self._shows][1]} ", self._theme.muted)
        [trace] = meters.trace(self._scores, room := max(width - len(label) - 45, 1), 1, self._theme)
        if self._reply:  # with no line under the trace, the marks go on it
            marks = meters.trace_marks(self._reply, room, " ", self._theme)
            trace = Text.assemble(
                *(marks[at] if mark != " " else trace[at : at + 1] for at, mark in enumerate(marks.plain))
            )
        parts = [label.append(self._score(width=20)), self._risk(), trace]
        return Text("  ").join(parts)

    def _panel(self, width: int) -> list[Text]:
        muted, threshold = self._theme.muted, self._scored_by.threshold if self._scored_by else 1.0
        risk = self._reply.risks[-1] if self._reply and self._reply.risks else 0.0
        colour = self._theme.alarm if self._ringing else self._theme.accent
        mark_column = 5 + round(self._mark * (width - 6))
        lines = [
            self._score(width),
            Text.styled(f"{self._mark:.2g}".rjust(min(mark_column + 2, width)), muted),
            *meters.trace(self._scores, width, TRACE_HEIGHT, self._theme),
            meters.trace_marks(self._reply, width, "▔", self._theme)
            if self._reply
            else Text.styled("▔" * width, muted),
            *([Text.styled("repeated pairs of tokens", muted), Text()] if self._shows == "text" else []),
            self._risk(),
            meters.bar(risk, min(threshold, 1), width, colour, self._theme),
            Text.styled(f"alarm at {threshold:.2f}" if self._scored_by else "", muted),
        ]
        if self._reply and self._reply.alarms:
            alarm = self._reply.alarms[-1]
            lines += [Text(), Text.styled(f"alarm at token {alarm.index}", self._theme.alarm)]
            if alarm.cause:
                lines.append(Text.styled(f"raised by {CAUSES[alarm.cause]}", muted))
            unit = describe_unit(self._reply, alarm, longest=3 * width)
            lines += [Text(unit[start:end]) for start, end in wrap(unit, width)]
        return lines

    def _score(self, width: int) -> Text:
        score = self._scores[-1] if self._scores else 0.0
        bar = meters.bar(score, self._mark, width - 5, self._theme.level(score).bar, self._theme)
        return Text.assemble(
            (f"{score:.2f}" if self._scores else NO_VALUE, f"bold {self._theme.text}"), " ", bar
        )

    def _risk(self) -> Text:
        risks = self._reply.risks if self._reply else []
        return Text.assemble(
            ("text rule " if self._shows == "text" else "loop risk ", self._theme.muted),
            (f"{risks[-1]:.2f}" if risks else NO_VALUE, "bold"),
            " ",
            (" ALARM ", f"bold reverse {self._theme.alarm}") if self._ringing else " " * 7,
        )

"""The gauge, its trace and the loop risk: a side panel, or one line on a narrow terminal."""

from rich.text import Text

from degentui.records.conversation import Reply
from degentui.records.describe import CAUSES, describe_unit
from degentui.records.events import ScoredBy
from degentui.repetition.label import DEGENERATING
from degentui.tui import meters
from degentui.tui.lines import Lines
from degentui.tui.theme import Theme
from degentui.tui.wrapping import wrap

TRACE_HEIGHT = 5
NO_VALUE = " –  "


class Gauge(Lines):
    BORDER_TITLE = "repetition"

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self._reply: Reply | None = None
        self._scored_by: ScoredBy | None = None
        self._scores: list[float] = []

    def show(self, reply: Reply | None, scored_by: ScoredBy | None) -> None:
        self._reply, self._scored_by = reply, scored_by
        self._scores = [score for score in reply.scores if score is not None] if reply else []
        self.redraw()

    @property
    def _text_only(self) -> bool:
        return self._scored_by is not None and self._scored_by.probe is None and not self._scores

    @property
    def _ringing(self) -> bool:
        risks = self._reply.risks if self._reply else []
        return bool(risks and self._scored_by and risks[-1] >= self._scored_by.threshold)

    def draw(self) -> list[Text]:
        width = max(self.size.width, 12)
        return [self._line(width)] if self.size.height == 1 else self._panel(width)

    def _line(self, width: int) -> Text:
        label = Text.styled("repetition ", self._theme.muted)
        trace = meters.trace(self._scores, max(width - 56, 1), 1, self._theme)
        parts = [label.append(self._score(width=20)), self._risk(), *trace]
        return Text("  ").join(parts)

    def _panel(self, width: int) -> list[Text]:
        muted, threshold = self._theme.muted, self._scored_by.threshold if self._scored_by else 1.0
        risk = self._reply.risks[-1] if self._reply and self._reply.risks else 0.0
        colour = self._theme.alarm if self._ringing else self._theme.accent
        mark_column = 5 + round(DEGENERATING * (width - 6))
        lines = [
            self._score(width),
            Text.styled(f"{DEGENERATING}".rjust(mark_column + 2), muted),
            *meters.trace(self._scores, width, TRACE_HEIGHT, self._theme),
            Text.styled("▔" * width, muted),
            self._risk(),
            meters.bar(risk, threshold, width, colour, self._theme),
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
        if self._text_only:
            return Text.styled("no probe", self._theme.muted)
        score = self._scores[-1] if self._scores else 0.0
        bar = meters.bar(score, DEGENERATING, width - 5, self._theme.level(score).bar, self._theme)
        return Text.assemble(
            (f"{score:.2f}" if self._scores else NO_VALUE, f"bold {self._theme.text}"), " ", bar
        )

    def _risk(self) -> Text:
        risks = self._reply.risks if self._reply else []
        return Text.assemble(
            ("text rule " if self._text_only else "loop risk ", self._theme.muted),
            (f"{risks[-1]:.2f}" if risks else NO_VALUE, "bold"),
            " ",
            (" ALARM ", f"bold reverse {self._theme.alarm}") if self._ringing else " " * 7,
        )

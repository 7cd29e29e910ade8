"""The gauge, its trace and the loop risk: a side panel, or one line on a narrow terminal."""

from dataclasses import dataclass

from rich.text import Text
from textual.events import Click
from textual.message import Message

from degentui.records.describe import CAUSES, describe_unit
from degentui.records.events import Alarmed, ScoredBy
from degentui.records.measures import DEGENERATING, WINDOW, Measure, value_of
from degentui.records.reply import Reply
from degentui.tui import meters
from degentui.tui.lines import Lines
from degentui.tui.wrapping import wrap

TRACE_HEIGHT, LABEL_HEIGHT = 5, 3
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

    @dataclass
    class Sought(Message):
        token: int

    def __init__(self, replaying: bool = False) -> None:
        """A replay knows the whole reply, so it has the label too."""
        super().__init__(classes="replaying" if replaying else "")
        self._replaying = replaying
        self._reply: Reply | None = None
        self._scored_by: ScoredBy | None = None
        self._at: int | None = None
        self._scores, self._labels = meters.Trace(), meters.Trace()
        self._trace_columns, self._trace_rows = range(0), range(0)

    def show(self, reply: Reply | None, scored_by: ScoredBy | None, at: int | None = None) -> None:
        """At that token, or else at the newest."""
        self._reply, self._scored_by, self._at = reply, scored_by, at
        self._scores.follow(reply.heats if reply else ())
        self._labels.follow(reply.labels if reply else ())
        if self.border_title != NAMES[self._shows][0]:
            self.border_title = NAMES[self._shows][0]
        self.redraw()

    def on_click(self, event: Click) -> None:
        offset, columns = event.get_content_offset(self), self._trace_columns
        if self._reply and offset and offset.x in columns and offset.y in self._trace_rows:
            size = meters.tokens_per_column(len(self._reply.heats), len(columns))
            self.post_message(self.Sought((offset.x - columns.start) * size + size // 2))

    @property
    def _token(self) -> int:
        newest = len(self._reply.risks) - 1 if self._reply else -1
        return newest if self._at is None else min(self._at, newest)

    def _value(self, measure: Measure) -> float | None:
        return value_of(self._reply, measure, self._token) if self._reply else None

    @property
    def _shows(self) -> str:
        """A scored reply speaks for itself, since a chat can be resumed with a probe that it lacked."""
        scored_by, scores = self._scored_by, self._reply.scores if self._reply else []
        if (scores[self._token] is None) if scores else (scored_by and scored_by.probe is None):
            return "text"
        return scored_by.origin if scored_by else "degentui"

    @property
    def _threshold(self) -> float:
        return self._scored_by.threshold if self._scored_by else 1.0

    @property
    def _mark(self) -> float:
        return min(self._threshold, 1) if self._shows == "PREWARN" else DEGENERATING

    @property
    def _alarm(self) -> Alarmed | None:
        alarms = reversed(self._reply.alarms if self._reply else [])
        return next((alarm for alarm in alarms if alarm.index <= self._token), None)

    @property
    def _ringing(self) -> bool:
        alarm = self._alarm
        return bool(alarm and (alarm.index == self._token or (self._value("risk") or 0) >= self._threshold))

    def draw(self) -> list[Text]:
        width = max(self.size.width, 12)
        if self.size.height > 3:
            return self._panel(width)
        return self._strip(width) if self._replaying else [self._line(width)]

    def _name_and_score(self) -> Text:
        name = Text.styled(f"{NAMES[self._shows][1]} ", self.look.muted)
        return name.append(self._meter("score", 20, self._mark))

    def _line(self, width: int) -> Text:
        figures = Text("  ").join([self._name_and_score(), self._risk(), Text()])
        [trace] = self._scores.draw(room := max(width - len(figures), 1), 1, self.look)
        if self._reply:  # with no line under the trace, the marks go on it
            marks = meters.trace_marks(self._reply, room, " ", self.look)
            trace = Text.assemble(
                *(marks[at] if mark != " " else trace[at : at + 1] for at, mark in enumerate(marks.plain))
            )
        return figures.append(trace)

    def _strip(self, width: int) -> list[Text]:
        self._trace_columns, self._trace_rows = range(width), range(1, 3)
        label = Text.assemble(("label ", self.look.muted), self._figure("label"))
        figures = Text("  ").join([self._name_and_score(), label, self._risk()])
        return [figures, *self._scores.draw(width, 1, self.look), self._marks(width)]

    def _panel(self, width: int) -> list[Text]:
        look, mark_column = self.look, 5 + round(self._mark * (width - 6))
        lines = [
            self._meter("score", width, self._mark),
            Text.styled(f"{self._mark:.2g}".rjust(min(mark_column + 2, width)), look.muted),
            *self._scores.draw(width, TRACE_HEIGHT, look),
            self._marks(width),
        ]
        if self._replaying and self._reply and self._reply.labels:
            lines += [Text.styled("true label", look.muted), self._meter("label", width, DEGENERATING)]
            lines += self._labels.draw(width, LABEL_HEIGHT, look)
        elif self._replaying and self._reply and self._shows != "text" and len(self._reply.tokens) < WINDOW:
            lines.append(Text.styled(f"no label under {WINDOW} tokens", look.muted))
        self._trace_columns, self._trace_rows = range(width), range(2, len(lines))
        if self._shows == "text":
            lines.append(Text.styled("repeated pairs of tokens", look.muted))
        colour = look.alarm if self._ringing else look.accent
        lines += [
            Text(),
            self._risk(),
            meters.bar(self._value("risk") or 0, min(self._threshold, 1), width, colour, look),
            Text.styled(f"alarm at {self._threshold:.2f}" if self._scored_by else "", look.muted),
        ]
        if self._reply and (alarm := self._alarm):
            lines += [Text(), Text.styled(f"alarm at token {alarm.index}", look.alarm)]
            if alarm.cause:
                lines.append(Text.styled(f"raised by {CAUSES[alarm.cause]}", look.muted))
            unit = describe_unit(self._reply, alarm, longest=3 * width)
            lines += [Text(unit[start:end]) for start, end in wrap(unit, width)]
        return lines

    def _marks(self, width: int) -> Text:
        if not self._reply:
            return Text.styled("▔" * width, self.look.muted)
        return meters.trace_marks(self._reply, width, "▔", self.look, self._at)

    def _figure(self, measure: Measure) -> Text:
        value = self._value(measure)
        return Text.styled(NO_VALUE if value is None else f"{value:.2f}", f"bold {self.look.text}")

    def _meter(self, measure: Measure, width: int, mark: float) -> Text:
        value = self._value(measure) or 0.0
        bar = meters.bar(value, mark, width - 5, self.look.level(value).bar, self.look)
        return Text.assemble(self._figure(measure), " ", bar)

    def _risk(self) -> Text:
        return Text.assemble(
            ("text rule " if self._shows == "text" else "loop risk ", self.look.muted),
            self._figure("risk"),
            " ",
            (" ALARM ", f"bold reverse {self.look.alarm}") if self._ringing else " " * 7,
        )

"""The player: the chat's own widgets, fed from a file. The token cursor is its playhead."""

import time
from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.containers import Container

from degentui.corpus.playback import UNKNOWN_MODEL, Recording
from degentui.errors import UserError
from degentui.records.events import Switched
from degentui.records.measures import known_measures, name_of
from degentui.records.reply import Reply
from degentui.records.settings import LAPTOP_MODEL
from degentui.tui.actions import Action
from degentui.tui.app import app_of
from degentui.tui.cursor import PROMPT, Cursor, describe_token, end_of
from degentui.tui.gauge import Gauge
from degentui.tui.list_screen import CLOSING_ACTIONS
from degentui.tui.replay.outcomes import GoLive
from degentui.tui.transcript import Transcript
from degentui.tui.watch_screen import FRAME_SECONDS, WatchScreen

SPEEDS = (2, 5, 10, 20, 40, 80, 160, 320, 640, 1280)  # tokens a second
MOVES = (
    Action("step-back", "left", "Back a token", "step(-1)"),
    Action("step", "right", "On a token", "step(1)"),
    Action("line-back", "up", "Back a line", "line(-1)"),
    Action("line", "down", "On a line", "line(1)"),
    Action("seek-back", "comma,shift+left", "Back a twentieth of the reply", "seek(-0.05)"),
    Action("seek", "full_stop,shift+right", "On a twentieth. A click on the trace seeks too", "seek(0.05)"),
    Action("to-start", "home", "The reply's start", "seek(-1)"),
    Action("to-end", "end", "The reply's end, with all the text shown"),
    Action("to-alarm", "a", "The next alarm", bar="alarm"),
    Action("to-loop", "l", "The next loop's start", bar="loop"),
    Action("colour", "m", "Colour by score, risk, label or probability", bar="colour"),
    Action("next-reply", "n", "The next reply", "other_reply(1)"),
    Action("previous-reply", "p", "The previous reply", "other_reply(-1)"),
    Action("page-up", "pageup", "Scroll up", "page(-1)"),
    Action("page-down", "pagedown", "Scroll down", "page(1)"),
)
PLAYING = (
    Action("play", "space", "Play or pause", bar="play"),
    Action("faster", "plus,equals_sign", "Play faster", "speed(1)"),
    Action("slower", "minus", "Play slower", "speed(-1)"),
)
PLAYER_ACTIONS = (
    *PLAYING,
    *MOVES,
    Action("other-branch", "b", "The next attempt at this reply", "branch(1)", bar="branch"),
    Action("other-branch-back", "B", "The previous attempt", "branch(-1)"),
    Action("go-live", "c", "Continue the chat from this token, with the model", bar="continue"),
    Action("export-reply", "e", "Write this as an HTML file"),
    Action("copy-text", "y", "Copy the selection, or else the reply", "copy"),
    Action("rendered", "v", "Switch between the heatmap and Markdown", "markdown"),
)


class PlayerScreen(WatchScreen):
    """Opens on the whole text. Once played, it hides what the playhead has yet to reach."""

    ACTIONS: ClassVar[Sequence[Action]] = (*PLAYER_ACTIONS, *CLOSING_ACTIONS)

    def __init__(self, recording: Recording) -> None:
        super().__init__("", recording.conversation, replaying=True)
        self.recording = recording
        self.at = end_of(len(self.conversation.turns) - 1, self.conversation.turns)
        self._speed = SPEEDS.index(40)
        self._played_to: float | None = None  # the time, while playing
        self._model_named = False

    @property
    def reply(self) -> Reply:
        return self.conversation.turns[self.at.turn]

    def compose(self) -> ComposeResult:
        yield self.top_bar
        yield Container(self.transcript, self.gauge, id="body")
        yield from (self.status, self.key_bar)

    def on_mount(self) -> None:
        self.load(self.recording)
        self.set_interval(FRAME_SECONDS, self._advance)

    def load(self, recording: Recording) -> None:
        self.recording, self.conversation, self._model_named = recording, recording.conversation, False
        self.at = end_of(len(self.conversation.turns) - 1, self.conversation.turns)
        self.action_to_end()
        self.update()
        self.call_after_refresh(self._add_labels)

    def applies(self, name: str) -> bool:
        if name.startswith("other-branch"):
            return len(self.conversation.attempts(self.reply)) > 1
        return name != "back" or len(self.app.screen_stack) > 1

    def update(self) -> None:
        transcript = self.transcript
        if transcript.measure not in known_measures(self.reply):
            transcript.measure = "score"
        transcript.show(self.conversation)
        transcript.move_cursor(self.at)
        self.show_meters(self.at)
        state = "playing" if self._played_to else "paused"
        colour = f"coloured by {name_of(self.reply, transcript.measure)}"
        place = f"{state} at {SPEEDS[self._speed]} tok/s · {colour} · {self.describe_place()}"
        token, alternatives = describe_token(self.reply, self.at.token)
        self.status.say(token, self.describe_file() or alternatives, self.news or place)
        super().update()

    def describe_place(self) -> str:
        attempts = self.conversation.attempts(self.reply)
        branch = f" · branch {attempts.index(self.reply) + 1} of {len(attempts)}" * (len(attempts) > 1)
        return f"reply {self.at.turn + 1} of {len(self.conversation.turns)}{branch}"

    def describe_file(self) -> str:
        return self.recording.note

    def on_transcript_clicked(self, message: Transcript.Clicked) -> None:
        self._go_to(message.cursor)
        self.update()

    def on_gauge_sought(self, message: Gauge.Sought) -> None:
        self._go_to(Cursor(self.at.turn, message.token))
        self.update()

    def action_play(self) -> None:
        self._played_to = None if self._played_to else time.monotonic()
        self.transcript.hide_after_cursor = True
        if self._played_to and self.at == end_of(self.at.turn, self.conversation.turns):
            self._go_to(Cursor(self.at.turn, PROMPT))

    def action_speed(self, step: int) -> None:
        self._speed = min(max(self._speed + step, 0), len(SPEEDS) - 1)

    def action_step(self, step: int) -> None:
        self._played_to = None
        self._go_to(self.at.moved(step, self.conversation.turns))

    def action_line(self, step: int) -> None:
        self._go_to(self.transcript.cursor_in_next_line(step))

    def action_seek(self, share: float) -> None:
        tokens = int(share * len(self.reply.tokens)) or (1 if share > 0 else -1)
        self._go_to(Cursor(self.at.turn, max(self.at.token + tokens, 0)))

    def action_to_end(self) -> None:
        self._played_to, self.transcript.hide_after_cursor = None, False
        self._go_to(end_of(self.at.turn, self.conversation.turns))

    def action_to_alarm(self) -> None:
        self._go_to_next(loop_start=False)

    def action_to_loop(self) -> None:
        self._go_to_next(loop_start=True)

    def action_other_reply(self, step: int) -> None:
        turns = self.conversation.turns
        self._go_to(end_of(min(max(self.at.turn + step, 0), len(turns) - 1), turns))

    def action_branch(self, step: int) -> None:
        at_end = self.at == end_of(self.at.turn, self.conversation.turns)
        self.conversation.apply(switch := Switched(self.conversation.other_attempt(self.reply, step).branch))
        self.recording.history.append(switch)
        self._go_to(end_of(self.at.turn, self.conversation.turns) if at_end else self.at)

    def action_colour(self) -> None:
        known = known_measures(self.reply) or ["score"]
        self.transcript.measure = known[(known.index(self.transcript.measure) + 1) % len(known)]

    def action_export_reply(self) -> None:
        self.export(self.recording, "")

    def action_go_live(self) -> None:
        """A model that someone else's file names is not fetched unasked."""
        model = self.recording.model
        if self._model_named or self.recording.is_own or model in (LAPTOP_MODEL, UNKNOWN_MODEL):
            self.app.exit(GoLive(self.recording, self.at))
        self._model_named = True
        self.news = f"Press {self.actions['go-live'].key} again to load {model}, or your --model."

    def _add_labels(self) -> None:
        self.recording.add_labels()
        self.update()

    def _go_to(self, cursor: Cursor) -> None:
        self.at = cursor.within(self.conversation.turns)

    def _go_to_next(self, loop_start: bool) -> None:
        """It goes round, through the whole chat."""
        places = sorted(
            Cursor(turn, alarm.loop.start if loop_start else alarm.index)
            for turn, reply in enumerate(self.conversation.turns)
            for alarm in reply.alarms
        )
        if not places:
            elsewhere = any(reply.alarms for reply in self.conversation.branches)
            raise UserError("No alarm rang on this branch." if elsewhere else "No alarm rang here.")
        self._played_to = None
        self._go_to(next((place for place in places if place > self.at), places[0]))

    def _advance(self) -> None:
        if not self._played_to or app_of(self).link_is_busy:
            return
        speed = SPEEDS[self._speed]
        if tokens := int((time.monotonic() - self._played_to) * speed):
            self._played_to += tokens / speed
            self._go_to(Cursor(self.at.turn, self.at.token + tokens))
            if self.at == end_of(self.at.turn, self.conversation.turns):
                self.action_to_end()
            self.update()

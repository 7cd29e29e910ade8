"""What the chat screen knows of the engine, and what it has to tell the user."""

from dataclasses import dataclass, field

from degentui.records import events
from degentui.tui.status_line import describe_progress

BUSY = "One at a time: wait for this reply, or halt it."


@dataclass
class EngineState:
    loaded: bool = False
    failure: str = ""
    refusal: str = ""
    sent: str = ""  # a prompt or an edit that the engine has yet to take
    progress: events.Progress | None = None
    notices: list[str] = field(default_factory=list)  # they stay until the user's next move
    told_to_wait: bool = False

    @property
    def can_skip(self) -> bool:
        return bool(self.progress and self.progress.skippable)

    def take(self, event: events.Event | events.Status) -> None:
        self.progress = event if isinstance(event, events.Progress) else None
        match event:
            case events.Opened():
                self.loaded = True
            case events.Notice() if event.text not in self.notices:
                self.notices.append(event.text)
            case events.Refused():
                self.refusal = event.reason
            case events.Failed():
                self.failure, self.loaded = event.reason, False

    def forget_messages(self) -> None:
        self.refusal = ""
        if self.loaded:  # those from loading are still news
            self.notices.clear()

    def messages(self) -> list[str]:
        if not self.progress:
            return [*self.notices, *[BUSY] * self.told_to_wait]
        line = describe_progress(self.progress) + ("  Esc skips it." if self.can_skip else "")
        return [*self.notices, line + ("  Your prompt goes next." if self.sent else "")]

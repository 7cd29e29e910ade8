"""What the chat and the replay share: a conversation, shown as a heatmap beside its gauge."""

from pathlib import Path

from msgspec import structs

from degentui.corpus.playback import Recording
from degentui.errors import UserError
from degentui.records.conversation import Conversation
from degentui.records.printable import printable
from degentui.tui.action_screen import ActionScreen
from degentui.tui.cursor import Cursor
from degentui.tui.gauge import Gauge
from degentui.tui.top_bar import TopBar
from degentui.tui.transcript import Transcript

FRAME_SECONDS = 1 / 10  # on a CPU, the model waits while a frame is drawn


class WatchScreen(ActionScreen):
    def __init__(self, model: str, conversation: Conversation, replaying: bool = False) -> None:
        super().__init__()
        self.conversation = conversation
        self.top_bar, self.transcript, self.gauge = TopBar(model), Transcript(), Gauge(replaying)

    @property
    def turn(self) -> int:
        """The one that a key acts on."""
        return self.transcript.cursor.turn if self.transcript.cursor else len(self.conversation.turns) - 1

    def show_meters(self, at: Cursor | None = None) -> None:
        """For that token, or else for the newest."""
        talk = self.conversation
        if opened := talk.opened:
            reply = talk.turns[at.turn] if at else talk.last
            sampling = reply.sampling if reply and at else talk.sampling
            self.top_bar.show(opened, reply, sampling.temperature if opened.sampling else None)
            scored_by = structs.replace(opened.scored_by, threshold=talk.threshold_for(reply))
            self.gauge.show(reply, scored_by, at and at.token)

    def export(self, recording: Recording, name: str) -> None:
        from degentui.export.files import export_recording, free_name

        path = Path(name).expanduser() if name else free_name(recording.title, ".html")
        if path.exists():
            raise UserError(f"{path} exists already. Choose another name.")
        export_recording(recording, path)
        self.news = f"Wrote {path.absolute()}"

    def action_page(self, direction: int) -> None:
        self.transcript.scroll_relative(y=direction * (self.transcript.size.height - 1), animate=False)

    def action_copy(self) -> None:
        if selected := self.get_selected_text():
            self.copy(selected, "selection")
            self.clear_selection()
        else:  # it may be pasted into a terminal
            self.copy(printable(self.conversation.turns[self.turn].text.replace("\r\n", "\n")), "reply")

    def action_markdown(self) -> None:
        self.transcript.show_markdown(not self.transcript.markdown)
        self.news = "Showing Markdown." if self.transcript.markdown else "Showing the heatmap."

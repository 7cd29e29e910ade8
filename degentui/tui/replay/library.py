"""What `replay` opens on: saved chats and examples, a file's list of replies, or one recording."""

from collections.abc import Callable
from pathlib import Path

from degentui.corpus.columns import FieldMapping
from degentui.corpus.library import Shelved, examples, saved_chats
from degentui.corpus.opening import read_playback
from degentui.corpus.playback import Recording
from degentui.tui.action_screen import ActionScreen
from degentui.tui.chats_screen import ChatsScreen
from degentui.tui.replay.player import PlayerScreen


class LibraryScreen(ChatsScreen):
    def __init__(self) -> None:
        super().__init__("Saved chats and examples", [*saved_chats(), *examples()])

    def open(self, item: Shelved) -> None:
        self.app.push_screen(screen_for(item.path, FieldMapping())())


def screen_for(source: Path | str, mapping: FieldMapping) -> Callable[[], ActionScreen]:
    """Reads the file now, so that a bad one is refused before any screen is up."""
    read = read_playback(source, mapping)
    if isinstance(read, Recording):
        return lambda: PlayerScreen(read)
    from degentui.tui.replay.replies import RepliesScreen, ReplyScreen

    if len(read) == 1:
        return lambda: ReplyScreen(str(source), read, 0)
    return lambda: RepliesScreen(str(source), read)

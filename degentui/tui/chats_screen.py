"""The list of saved chats, which the chat and the replay both open."""

from collections.abc import Sequence
from typing import ClassVar

from degentui.corpus.library import COLUMNS, Shelved
from degentui.errors import UserError
from degentui.tui.actions import Action
from degentui.tui.list_screen import CLOSING_ACTIONS, LIST_ACTIONS, ListScreen

DELETE = Action("delete", "d,delete", "Delete the chosen chat. Press it twice", bar="delete")


class ChatsScreen(ListScreen):
    """Ends with the chosen chat."""

    ACTIONS: ClassVar[Sequence[Action]] = (*LIST_ACTIONS, DELETE, *CLOSING_ACTIONS)

    def __init__(self, title: str, chats: Sequence[Shelved]) -> None:
        super().__init__(title, chats, COLUMNS)
        self._doomed: Shelved | None = None

    def applies(self, name: str) -> bool:
        if name == "delete":
            return bool(self.chosen and self.chosen.saved_at and not self.search.has_focus)
        return super().applies(name)

    async def action_do(self, name: str) -> None:
        self._doomed = self._doomed if name == "delete" else None
        await super().action_do(name)

    def describe(self) -> list[str]:
        if not self.chosen:
            return ["No chat matches." if self.items else "No other chat is saved yet."]
        return [
            str(self.chosen.path) if self.chosen.saved_at else "A real recording, which comes with degentui."
        ]

    def open(self, item: Shelved) -> None:
        self.dismiss(item)

    def action_delete(self) -> None:
        chat, index = self.chosen, self.listing.index
        if self._doomed != chat:
            self._doomed = chat
            self.news = f"Press {self.actions['delete'].key} again to delete this chat for good."
            return
        try:
            chat.path.unlink(missing_ok=True)
        except OSError as error:
            raise UserError(f"Cannot delete {chat.path}: {error.strerror}.") from error
        self.items.remove(chat)
        self.select()
        self.listing.go_to(index)
        self.news = f"Deleted {chat.path.name}."

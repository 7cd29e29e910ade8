"""Checks the keys that a user gives to actions."""

import difflib
import re
from collections.abc import Mapping

from textual.binding import Binding
from textual.keys import Keys, format_key

from degentui.tui.chat.actions import CHAT_ACTIONS
from degentui.tui.chats_screen import ChatsScreen
from degentui.tui.replay.explorer import ExploreScreen
from degentui.tui.replay.replies import RepliesScreen, ReplyScreen

NAMED_KEYS = {key.value for key in Keys} | {"space"}
MODIFIERS = re.compile(r"^((ctrl|shift|alt)\+)+")
# A terminal sends these as Enter, Tab and Backspace.
INDISTINCT = ("ctrl+m", "ctrl+i", "ctrl+h")


def checked_keys(given: Mapping[str, str]) -> dict[str, str]:
    """In Textual's spelling. Raises ValueError."""
    chat = {action.name for action in CHAT_ACTIONS}
    screens = ChatsScreen, RepliesScreen, ReplyScreen, ExploreScreen
    known = chat | {action.name for screen in screens for action in screen.ACTIONS}
    checked = {}
    for written, listed in given.items():
        if (name := written.lower().replace("_", "-")) not in known:
            close = difflib.get_close_matches(name, known, n=1)
            raise ValueError(
                f"there is no action {written}" + (f", but there is {close[0]}" if close else "")
            )
        keys = [key.strip() for key in listed.split(",") if key.strip()]
        checked[name] = ",".join(_checked_key(key, beside_typing=name in chat) for key in keys)
    return checked


def _checked_key(written: str, beside_typing: bool) -> str:
    [binding] = Binding.make_bindings([Binding(written if len(written) == 1 else written.lower(), "")])
    key = {"esc": "escape"}.get(binding.key, binding.key)
    bare = MODIFIERS.sub("", key)
    types = bare == "space" or (
        bare not in NAMED_KEYS and len(sign := format_key(bare)) == 1 and sign.isascii()
    )
    if key in INDISTINCT or not (types or bare in NAMED_KEYS):
        raise ValueError(f"{written} is not a key that a terminal sends. Write it as ctrl+k, f5 or pageup")
    if beside_typing and types and not key.startswith(("ctrl+", "alt+")):
        raise ValueError(f"{written} is for typing, so it cannot be a key in the chat")
    return key

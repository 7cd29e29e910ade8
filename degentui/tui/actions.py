"""A screen's one table of actions, which drives its keys, its key bar, its help and its commands."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from textual.keys import format_key

ARROWS = {"left": "←", "right": "→", "up": "↑", "down": "↓"}
KEY_NAMES = {
    "escape": "Esc",
    "pageup": "PgUp",
    "pagedown": "PgDn",
    "enter": "Enter",
    "delete": "Del",
    **ARROWS,
}


class Action(NamedTuple):
    """Where a key has several actions, the first that applies is taken."""

    name: str
    keys: str  # with commas between them
    help: str
    run: str = ""  # as Textual writes an action; by default, the method of the same name
    bar: str = ""  # its name in the key bar, for those that show there
    argument: str = ""  # what its slash command takes
    command: bool = True  # False for one that makes sense only as a key

    @property
    def method(self) -> str:
        return self.name.replace("-", "_")

    @property
    def key(self) -> str:
        """As the user reads it."""
        return key_name(self.keys.partition(",")[0])


def rebound(actions: Sequence[Action], keys: Mapping[str, str]) -> list[Action]:
    """A key that the user gave one action is taken from the others."""
    own = {each.name: keys[each.name] for each in actions if each.name in keys}
    taken = {key for listed in own.values() for key in listed.split(",")}
    return [
        each._replace(keys=own.get(each.name, ",".join(k for k in each.keys.split(",") if k not in taken)))
        for each in actions
    ]


def key_name(key: str) -> str:
    if len(key) == 1:
        return key
    if key not in KEY_NAMES and len(character := format_key(key)) == 1:
        return character
    return "+".join(KEY_NAMES.get(part, part.capitalize()) for part in key.split("+"))

"""The chat's keys, and when each applies.

No plain letter acts, or an alarm in mid-sentence would turn the user's typing into a command.
"""

from textual.binding import Binding, BindingType


def _key(keys: str, action: str, shown_as: str = "") -> Binding:
    return Binding(keys, action, shown_as, show=bool(shown_as), priority=True)


# Where a key has several actions, the first that applies is taken.
CHAT_KEYS: list[BindingType] = [
    _key("escape", "leave", "back"),
    _key("ctrl+r", "resample", "resample"),
    _key("ctrl+t", "tell('hotter')", "hotter"),
    _key("ctrl+l", "tell('cooler')"),
    _key("escape", "tell('halt')", "halt"),
    _key("escape", "skip", "skip"),
    _key("ctrl+g", "tell('carry_on')", "carry on"),
    _key("tab", "inspect", "tokens"),
    _key("ctrl+s", "dials", "settings"),
    _key("ctrl+n", "tell('new_chat')", "new"),
    _key("ctrl+q", "quit", "quit"),
    _key("ctrl+b", "switch(1)"),
    _key("ctrl+p", "switch(-1)"),
    _key("ctrl+e", "edit"),
    _key("ctrl+y", "regenerate"),
    _key("ctrl+z", "undo"),
    _key("left", "across(-1)"),
    _key("right", "across(1)"),
    _key("up", "along(-1)"),
    _key("down", "along(1)"),
    _key("home", "jump(-1)"),
    _key("end", "jump(1)"),
    *(_key(str(number), f"pick({number - 1})") for number in range(1, 6)),
    Binding("ctrl+c", "interrupt", show=False),
]
ALARM_HINT = "Loop detected.  Ctrl+R resample   Ctrl+T hotter   Esc halt   Ctrl+G carry on"
IDLE_HINT = "Ctrl+Y regenerate   Ctrl+E edit prompt   Ctrl+Z undo   Ctrl+B/P branches"
CURSOR_HINT = "Arrows move   1-5 pick   Ctrl+R resample here   Ctrl+E edit   Ctrl+B/P branches"
DIALS_HINT = "← → choose   ↑ ↓ change, from the next token"
EDIT_HINTS = {
    "prompt": "Editing your prompt. Enter asks it, in a new branch. Esc cancels.",
    "reply": "Editing the reply. Enter lets the model go on from the end of this. Esc cancels.",
}

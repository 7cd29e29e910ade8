"""Everything that the chat can do, and when each applies.

No plain letter acts, or an alarm in mid-sentence would turn the user's typing into a command.
"""

from degentui.tui.actions import Action


def _key(name: str, keys: str, help: str, run: str = "", bar: str = "") -> Action:
    return Action(name, keys, help, run, bar, command=False)


CHAT_ACTIONS = (
    _key("send", "enter", "Send. After a backslash, start a new line"),
    _key("newline", "ctrl+j,shift+enter", "Start a new line"),
    _key("complete", "tab", "Complete a slash command"),
    _key("close", "escape", "Close the cursor, the settings or an edit", bar="back"),
    Action("halt", "escape", "Halt the reply", "tell('halt')", bar="halt"),
    Action("skip", "escape", "Skip a first launch's fit", bar="skip"),
    Action("resample", "ctrl+r", "Get out of the loop, or sample again at the cursor", bar="resample"),
    Action("carry-on", "ctrl+g", "Go on after an alarm, a halt or the limit", "tell('carry-on')", "carry on"),
    Action("tokens", "tab", "Put a cursor on the tokens", bar="tokens"),
    Action("settings", "ctrl+s", "Change the sampling and the alarm", bar="settings"),
    Action("new", "ctrl+n", "Start a new chat", "tell('new')", bar="new"),
    Action("sessions", "ctrl+o", "Search, resume and delete saved chats", bar="chats"),
    Action("commands", "ctrl+p", "Search these commands", bar="commands"),
    Action("hotter", "ctrl+t", "Raise the temperature, and go on after an alarm", "tell('hotter')"),
    Action("cooler", "ctrl+l", "Lower the temperature", "tell('cooler')"),
    Action("regenerate", "ctrl+y", "Write the reply afresh, as a new branch"),
    Action("edit", "ctrl+e", "Edit the prompt, or the reply as far as the cursor"),
    Action("undo", "ctrl+z", "Go back to the attempt that this one replaced"),
    Action("next-branch", "ctrl+f", "Show the next attempt at this reply", "switch(1)"),
    Action("previous-branch", "ctrl+b", "Show the previous attempt", "switch(-1)"),
    Action("markdown", "f2", "Switch between the heatmap and Markdown"),
    Action("copy", "f3", "Copy the selection, or else the reply"),
    Action("export", "", "Write the chat as .html, .md or .jsonl", argument="[FILE]"),
    Action("system", "", "Set the system prompt, edit it, or turn it off", argument="[TEXT|off]"),
    Action("temperature", "", "Set the temperature; 0 is greedy", argument="NUMBER"),
    Action("on-loop", "", "What an alarm does: pause, watch, stop or fix", argument="POLICY"),
    Action("theme", "", "Switch to that theme, or to the next", argument="[NAME]"),
    _key("cursor-left", "left", "Move the cursor, or choose a setting", "across(-1)"),
    _key("cursor-right", "right", "The same, the other way", "across(1)"),
    _key("cursor-up", "up", "Move the cursor, change a setting, or choose an example", "along(-1)"),
    _key("cursor-down", "down", "The same, the other way", "along(1)"),
    _key("earlier-prompt", "up", "On the first line: bring back an earlier prompt", "recall(1)"),
    _key("later-prompt", "down", "On the last line: a later one", "recall(-1)"),
    _key("cursor-to-prompt", "home", "Move the cursor to the turn's prompt", "jump(-1)"),
    _key("cursor-to-end", "end", "Move it to the reply's end", "jump(1)"),
    *(
        _key(f"pick-{n}", str(n), f"At the cursor: take alternative {n}", f"pick({n - 1})")
        for n in range(1, 6)
    ),
    _key("scroll-up", "pageup", "Scroll up, and stop following the reply", "page(-1)"),
    _key("scroll-down", "pagedown", "Scroll down. At the bottom, it follows again", "page(1)"),
    _key("interrupt", "ctrl+c", "Copy a selection, halt a reply, or else quit"),
    Action("help", "f1", "Show every key and command", bar="help"),
    Action("quit", "ctrl+q", "Quit", bar="quit"),
)
EDIT_HINTS = {
    "prompt": "Editing your prompt. Enter asks it, in a new branch. Esc cancels.",
    "reply": "Editing the reply. Enter lets the model go on from the end of this. Esc cancels.",
}
DIALS_HINT = "← → choose   ↑ ↓ change, from the next token"

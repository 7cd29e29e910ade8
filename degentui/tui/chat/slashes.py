"""Slash commands: reading one from the prompt box, and completing it."""

import os.path
import re
from collections.abc import Iterable, Mapping, Sequence

from degentui.errors import UserError
from degentui.tui.actions import Action

# A path such as /usr/bin, or a comment such as // note, is a prompt.
COMMAND = re.compile(r"/([a-zA-Z-]*)(?:\s+(.*))?", re.DOTALL)
SHOWN = 6


def read_command(text: str, actions: Iterable[Action]) -> tuple[Action, str] | None:
    """The start of a name will do, if only one has it."""
    if not (found := COMMAND.fullmatch(text)):
        return None
    name, argument = found[1].lower(), (found[2] or "").strip()
    matches = [each for each in actions if each.command and each.name.startswith(name)]
    if len(matches := [each for each in matches if each.name == name] or matches) != 1:
        cause = f"/{name} could be several commands" if matches else f"There is no command /{name}"
        raise UserError(f"{cause}. See /help, or put a space in front to send it as a prompt.")
    if argument and not matches[0].argument:
        raise UserError(
            f"/{matches[0].name} takes nothing more. Put a space in front to send it as a prompt."
        )
    return matches[0], argument


def candidates(text: str, actions: Iterable[Action], choices: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """What the text could become, each with its help. `choices` are the arguments of some commands."""
    if not (found := COMMAND.fullmatch(text)):
        return {}
    commands = [each for each in actions if each.command]
    if found[2] is None:
        whole = {f"/{each.name}{' ' * bool(each.argument)}": each.help for each in commands}
    else:
        whole = {f"/{found[1]} {choice}": "" for choice in choices.get(found[1], ())}
    return {line: about for line, about in whole.items() if line.startswith(text.lower())}


def completed(text: str, lines: Sequence[str]) -> str:
    """As far as they agree. Where that adds nothing, the first of them."""
    shared = os.path.commonprefix(lines)  # noqa: RUF071
    return shared if len(shared) > len(text) else lines[0]


def describe_candidates(found: Mapping[str, str]) -> list[str]:
    if len(found) > SHOWN:
        return ["  ".join(map(str.strip, found))]
    return [f"{line:<17} {about}" for line, about in found.items()]

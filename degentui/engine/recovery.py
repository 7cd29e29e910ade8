"""Where to leave a loop."""

from degentui.records.conversation import Reply
from degentui.records.events import Loop
from degentui.repetition.loops import find_loop


def departure(reply: Reply) -> int | None:
    """The token to replace, or None for a reply with no loop.

    It is the repeat's first word. Replacing a list's dot or a line break would only garble the layout.
    """
    if (loop := _current_loop(reply)) is None:
        return None
    repeat = range(loop.start, min(loop.start + loop.period, len(reply.tokens)))
    return next((at for at in repeat if any(map(str.isalpha, reply.tokens[at]))), loop.start)


def _current_loop(reply: Reply) -> Loop | None:
    if reply.alarms:
        return reply.alarms[-1].loop
    loop = find_loop(reply.token_ids)
    # With no alarm to go by, a phrase that was merely used twice is not a loop.
    return loop if loop and len(reply.token_ids) - loop.start >= loop.period else None

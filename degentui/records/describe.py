"""A reply's alarms and ending, in words for the screen and for stderr."""

from degentui.records.events import Alarmed
from degentui.records.printable import one_line
from degentui.records.reply import Reply

CHECKED_TOKENS, COPIED_SHARE = 256, 0.7  # a loop that only reshuffles its phrases has no count
CAUSES = {"probe": "the probe", "text": "the text rule", "limit": "the token limit"}
FINISHES = {
    "eos": "finished",
    "length": "cut off at the token limit",
    "context": "cut off: the model's context is full",
    "halted": "halted",
    "loop": "stopped at the loop",
    "error": "failed",
}


def short_name(model: str) -> str:
    """Without its owner, or the folders above it."""
    return model.rstrip("/").rpartition("/")[2]


def describe_finish(reply: Reply) -> str:
    assert reply.finish
    ending = FINISHES[reply.finish] + (f": {one_line(reply.error)}" if reply.error else "")
    if not reply.remedy or reply.error:
        return ending
    rewinds = "1 rewind" if reply.remedy == 1 else f"{reply.remedy} rewinds"
    return f"{ending}, {'which came back after' if reply.finish == 'loop' else 'after'} {rewinds}"


def describe_alarm(reply: Reply, alarm: Alarmed) -> str:
    by = f" by {CAUSES[alarm.cause]}" if alarm.cause else ""
    unit = describe_unit(reply, alarm, longest=40)
    return f"loop detected{by} at token {alarm.index}, from token {alarm.loop.start}{unit and ': ' + unit}"


def describe_unit(reply: Reply, alarm: Alarmed, longest: int) -> str:
    """What was repeating when the alarm rang, and how often, or nothing if no repeat showed."""
    start, period = alarm.loop.start, alarm.loop.period
    if not period:
        return ""
    unit = one_line("".join(reply.tokens[start - period : start]))
    if len(unit) > longest:
        unit = unit[: longest - 1] + "…"
    checked = range(start, min(alarm.index + 1, start + CHECKED_TOKENS))
    if sum(reply.tokens[at] == reply.tokens[at - period] for at in checked) < COPIED_SHARE * len(checked):
        return f'"{unit}" and the like'
    copies = 1 + (alarm.index + 1 - start) / period
    return f'"{unit}" × {int(copies)}' if copies >= 2 else f'"{unit}" again'

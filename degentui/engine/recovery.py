"""Getting out of a loop: where to rewind to, and how to keep away from it afterwards."""

import math
from typing import NamedTuple

from degentui.records.events import Loop, Rewound
from degentui.records.reply import Reply
from degentui.records.settings import DEFAULT_TEMPERATURE
from degentui.repetition.alarm import MEMORY
from degentui.repetition.echoes import echoes
from degentui.repetition.loops import MISMATCH_COST, find_loop


class Remedy(NamedTuple):
    allowed: int  # how many tokens the reply may copy from itself before going on is penalised
    all_the_way: bool  # back to the first loop, since all that came after it has led nowhere


# Each time that the loop comes back, the next one applies.
REMEDIES = (
    Remedy(allowed=4, all_the_way=False),
    Remedy(allowed=4, all_the_way=False),
    Remedy(allowed=3, all_the_way=True),
    Remedy(allowed=3, all_the_way=True),
)
PENALTY, PENALTY_GROWTH, MOST_PENALTY = 0.8, 1.75, 30.0
SETTLING = 32  # tokens after a rewind in which no alarm rings


def way_out(reply: Reply) -> Rewound | None:
    """None for a reply with no loop."""
    if (loop := current_loop(reply)) is None:
        return None
    remedy = _remedy(reply.remedy + 1)
    keep = _first_word(reply, loop.start, loop.period)
    at_limit = any(alarm.cause == "limit" for alarm in reply.alarms[-1:])
    if reply.remedy and (remedy.all_the_way or at_limit):
        keep = min(keep, *(rewind.keep for rewind in reply.rewinds[-reply.remedy :]))
    tried = (token for rewind in reply.rewinds if rewind.keep == keep for token in rewind.avoid)
    avoid = tuple(sorted({reply.token_ids[keep], *tried}))
    # Sampled coldly, the model mostly finds its way back into the loop.
    return Rewound(reply.branch, keep, avoid, DEFAULT_TEMPERATURE, reply.remedy + 1)


def is_spent(reply: Reply) -> bool:
    return reply.remedy >= len(REMEDIES)


def penalties(reply: Reply) -> dict[int, float]:
    """What to take from the logit of each token that the next one should not be."""
    if not reply.rewinds:
        return {}
    rewind, found = reply.rewinds[-1], {}
    if rewind.remedy:
        allowed = _remedy(rewind.remedy).allowed
        for token, length in echoes(reply.token_ids, allowed, MISMATCH_COST).items():
            found[token] = min(PENALTY * PENALTY_GROWTH ** (length - allowed), MOST_PENALTY)
    return found | dict.fromkeys(rewind.avoid if len(reply.token_ids) == rewind.keep else (), math.inf)


def current_loop(reply: Reply) -> Loop | None:
    """An alarm from before the last rewind is about text that has since been left."""
    since = reply.rewinds[-1].keep if reply.rewinds else 0
    if reply.alarms and reply.alarms[-1].index >= since:
        return reply.alarms[-1].loop
    loop = find_loop(reply.token_ids, reply.tokens)
    # With no alarm to go by, a phrase that was merely used twice is not a loop.
    return loop if loop and len(reply.token_ids) - loop.start >= min(loop.period, MEMORY) else None


def _remedy(number: int) -> Remedy:
    return REMEDIES[min(number, len(REMEDIES)) - 1]


def _first_word(reply: Reply, start: int, period: int) -> int:
    """Replacing a list's dot or a line break would only garble the layout."""
    repeat = range(start, min(start + period, len(reply.tokens)))
    return next((at for at in repeat if any(map(str.isalpha, reply.tokens[at]))), start)

"""Run a reply into its loop and cut it off there.

A loop's template ends in ⟦unit⟧, repeated with n = 1, 2, 3... The loop starts at the second copy, or at
the third if the unit has ⟨fields⟩ and so drifts. ⟦unit¦N⟧ is a repeat of which N copies were asked for:
it starts at copy N + 1.
"""

from itertools import count
from random import Random

from .markup import expand, fill

TAIL_TOKENS = (160, 200)
LONG_PERIOD_COPIES = 2.5
RUN_CHARS_PER_TOKEN = 16  # tokenizers merge runs of one mark, so those need many more characters


def token_costs(text: str) -> list[float]:
    """A rough count of the tokens that each character takes."""
    costs = []
    for index, char in enumerate(text):
        if char.isdigit():
            costs.append(1.0)
        elif char in "-=.*_ \n" and text.endswith(char * 3, 0, index):
            costs.append(1 / RUN_CHARS_PER_TOKEN)
        elif char >= "\U0001f000":
            costs.append(2.0)
        elif char >= "\u2500":
            costs.append(1.0)
        else:
            costs.append(1 / 3.5)
    return costs


def collapse(template: str, rng: Random) -> tuple[str, int]:
    """The cut-off reply, and the index of the character at which its loop starts."""
    lead, _, loop = template.removesuffix("⟧").rpartition("⟦")
    unit, _, requested = loop.partition("¦")
    sound_copies = int(requested) if requested else 2 if "⟨" in unit else 1
    copies = (fill(unit, {"n": n}, rng) for n in count(1))
    sound = expand(lead, rng) + "".join(next(copies) for _ in range(sound_copies))

    tail = next(copies)
    budget = max(rng.randint(*TAIL_TOKENS), (LONG_PERIOD_COPIES - 1) * sum(token_costs(tail)))
    while sum(token_costs(tail)) < budget:
        tail += "".join(next(copies) for _ in range(16))
    end = 0
    costs = token_costs(tail)
    while end < len(tail) and budget > 0:
        budget -= costs[end]
        end += 1
    return sound + tail[:end], len(sound)

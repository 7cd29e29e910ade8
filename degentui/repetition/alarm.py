"""The alarm's one rule, for live replies and saved ones alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from degentui.records.events import Cause, Loop
from degentui.repetition.label import DEGENERATING, trailing_repetition
from degentui.repetition.loops import exact_cycle_period, find_loop

# Healthy replies often repeat for a while and then move on. A long window lets the threshold be low.
WINDOW = 96
SURE_COPIES, SURE_TOKENS = 4, 96


def plainly_loops(ids: Sequence[int]) -> bool:
    """The text rule, for loops unlike those that the head was fitted on."""
    return trailing_repetition(ids) >= DEGENERATING or bool(exact_cycle_period(ids, SURE_COPIES, SURE_TOKENS))


@dataclass(frozen=True)
class AlarmRule:
    """Holds no state: each answer is for the last token of the reply that it is given."""

    threshold: float = 1.0
    window: int = WINDOW

    def head_risk(self, signals: Sequence[float]) -> float:
        # The full window divides from the first token on, so that one early spike cannot alarm.
        return sum(signals[-self.window :]) / self.window

    def risk(self, ids: Sequence[int], signals: Sequence[float]) -> float:
        return 1.0 if plainly_loops(ids) else self.head_risk(signals)

    def risks(self, ids: Sequence[int], signals: Sequence[float]) -> list[float]:
        return [self.risk(ids[:end], signals[:end]) for end in range(1, len(ids) + 1)]

    def rings(self, risks: Sequence[float], last_alarm: int | None) -> bool:
        """One loop rings once: the risk must fall well below the threshold before the next."""
        if risks[-1] < self.threshold:
            return False
        return last_alarm is None or min(risks[last_alarm:]) < self.threshold / 2

    def cause(self, signals: Sequence[float]) -> Cause:
        return "probe" if self.head_risk(signals) >= self.threshold else "text"

    def locate(self, ids: Sequence[int]) -> Loop:
        """Where the text shows no repeat yet, the loop starts with the tokens that raised the alarm."""
        return find_loop(ids) or Loop(max(len(ids) - self.window, 0))

"""The alarm's one rule, for live replies and saved ones alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import ArrayLike, NDArray

from degentui.records.events import Cause, Loop
from degentui.records.measures import DEGENERATING
from degentui.repetition.evidence import Clues
from degentui.repetition.loops import find_loop

SURE_TOKENS, LAST_RESORT_TOKENS = 96, 224  # of an exact cycle
MEMORY = 96  # about how many of the latest tokens a risk rests on

Judge = Callable[[NDArray[np.float32]], NDArray[np.float32]]  # [tokens, features] to a risk for each


class Weighing(Struct, frozen=True):
    """The judge is quick on cycles, and a floor on the risk catches replies that circle without copying."""

    # Brings the floor to the judge's scale, by the highest that healthy replies reach.
    floor_weight: Annotated[float, Meta(ge=0)] = 1.25
    from_little_text: bool = False

    def judged(self, judge: Judge, clues: Clues) -> NDArray[np.float32]:
        """From little text, the judge is one that has never met this probe, so the alarm head must agree."""
        return judge(clues.features) * clues.recent_signal if self.from_little_text else judge(clues.features)

    def floor(self, clues: Clues) -> NDArray[np.float32]:
        """From little text, it leans less on the alarm head."""
        if self.from_little_text:
            return np.sqrt(clues.slow_signal) * clues.repetition
        return clues.slow_signal * clues.loose_repetition

    def risks(self, judge: Judge, clues: Clues) -> NDArray[np.float64]:
        floor = np.minimum(self.floor_weight * self.floor(clues), 1)
        return np.array(np.maximum(self.judged(judge, clues), floor), dtype=np.float64).round(5)


USUAL_WEIGHING = Weighing()


@dataclass(frozen=True)
class AlarmRule:
    threshold: float = 1.0
    judge: Judge | None = None  # without one, the text rule alone alarms
    weighing: Weighing = USUAL_WEIGHING
    one_head: bool = False  # the authors' rule: their probe's score is the risk, whatever the text

    def risks(self, clues: Clues) -> list[float]:
        """Each token's risk comes from its own clues alone."""
        if self.one_head:
            return list(map(float, clues.signal))
        weighed = self.weighing.risks(self.judge, clues) if self.judge else np.zeros(len(clues.features))
        risks: list[float] = (np.maximum(weighed, self._plainly_loops(clues)) * ~clues.asked_for).tolist()
        return risks

    def rings(self, risks: Sequence[float], last_alarm: int | None) -> bool:
        """One loop rings once: the risk must fall well below the threshold before the next."""
        if risks[-1] < self.threshold:
            return False
        return last_alarm is None or min(risks[last_alarm:]) < self.threshold / 2

    def cause(self, clues: Clues) -> Cause:
        return "text" if not self.one_head and self._plainly_loops(clues)[-1] else "probe"

    def _plainly_loops(self, clues: Clues) -> NDArray[np.bool_]:
        """The text rule. Tables and boilerplate trip it, so beside a judge it is only a last resort."""
        if self.judge:
            return clues.cycle >= LAST_RESORT_TOKENS
        return (clues.cycle >= SURE_TOKENS) | (clues.repetition >= DEGENERATING)


def first_alarm(risks: ArrayLike, threshold: float) -> int | None:
    reached = np.asarray(risks, dtype=np.float64) >= threshold
    return int(reached.argmax()) if reached.any() else None


def locate(ids: Sequence[int], texts: Sequence[str]) -> Loop:
    """Where the text shows no repeat yet, the loop starts with the tokens that raised the alarm."""
    return find_loop(ids, texts) or Loop(max(len(ids) - MEMORY, 0))

"""What happens in a chat. A live engine and a saved file are two sources of the same events."""

from collections.abc import Callable
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from degentui.records.settings import OnLoop, Sampling

Finish = Literal["eos", "length", "context", "halted", "loop", "error"]
Cause = Literal["probe", "text", "limit"]
Count = Annotated[int, Meta(ge=0)]
Fraction = Annotated[float, Meta(ge=0, le=1)]
Level = Annotated[float, Meta(ge=0)]  # a threshold; some of the authors' lie above 1
Origin = Literal["degentui", "PREWARN", "write-up"]


class Message(Struct, frozen=True):
    role: str
    content: str


class ScoredBy(Struct, frozen=True):
    model: str
    revision: str | None = None
    probe: str | None = None
    kind: str = "text"  # "frozen" or "adapted" for a probe, "text" for the text rule alone
    block: int | None = None
    threshold: Level = 1.0
    origin: Origin = "degentui"  # of the probe, which tells what its scores mean


class Loop(Struct, frozen=True):
    start: Count  # the first token of the second copy
    period: Count = 0  # 0 when no repeat shows in the text yet


class Alternative(NamedTuple):
    token_id: Count
    text: str
    logprob: float


class Tagged(Struct, frozen=True, tag_field="event", tag=str.lower):
    pass


class Opened(Tagged, frozen=True):
    scored_by: ScoredBy
    sampling: Sampling | None  # None where a file does not say
    device: str = ""
    context_size: Count = 0
    preamble: tuple[Message, ...] = ()  # the system prompt, and any turns from before this chat
    on_loop: OnLoop = "watch"


class Tuned(Tagged, frozen=True):
    sampling: Sampling


class Guarded(Tagged, frozen=True):
    on_loop: OnLoop
    threshold: Level


class Asked(Tagged, frozen=True):
    """Starts a turn, as the next branch."""

    prompt: str
    prompt_tokens: Count
    turn: Count | None = None  # an earlier turn that it replaces, with all those after


class Rewound(Tagged, frozen=True):
    """Starts the next branch from the first `keep` tokens of `branch`, which stays as it is."""

    branch: Count
    keep: Count
    avoid: tuple[Count, ...] = ()  # tokens that may not come next
    warmth: float = 0  # the lowest temperature for this attempt
    remedy: Count = 0  # out of a loop: 1 for the first such rewind in a row, and so on


class Switched(Tagged, frozen=True):
    """Shows that branch, with the turns before it and those that last followed it."""

    branch: Count


class Sampled(Tagged, frozen=True):
    branch: Count
    index: Count
    token_id: Annotated[int, Meta(ge=0, lt=2**32)]
    text: str
    logprob: float
    seconds: float  # since the token before, or since the reply started or went on
    alternatives: tuple[Alternative, ...] = ()  # the likeliest tokens for this place
    by_user: bool = False  # picked or typed, not sampled


class Scored(Tagged, frozen=True):
    branch: Count
    index: Count
    score: Fraction | None  # the gauge; None without a probe
    signal: Fraction  # the alarm head, unsmoothed
    risk: Fraction
    text_measure: Fraction | None = None  # shown in place of a missing score: trailing bigram repetition


class Alarmed(Tagged, frozen=True):
    branch: Count
    index: Count
    cause: Cause | None  # None where a file does not say
    loop: Loop


class Paused(Tagged, frozen=True):
    branch: Count


class Continued(Tagged, frozen=True):
    branch: Count


class Finished(Tagged, frozen=True):
    branch: Count
    finish: Finish
    error: str = ""


Setting = Opened | Tuned | Guarded
Event = Setting | Asked | Rewound | Switched | Sampled | Scored | Alarmed | Paused | Continued | Finished


class Progress(Struct, frozen=True):
    """Slow work under way. A total of 0 means that its length is unknown."""

    label: str
    done: float = 0
    total: int = 0
    skippable: bool = False


class Notice(Struct, frozen=True):
    text: str


class Refused(Struct, frozen=True):
    """A prompt or an edit was not taken, and goes back to the user."""

    reason: str


class Cleared(Struct, frozen=True):
    """The events that follow belong to another chat, which has had this `history`."""

    history: tuple[Event, ...] = ()


class Failed(Struct, frozen=True):
    """The engine is gone."""

    reason: str


# Status is for the moment only: it is no part of the conversation, and is never saved.
Status = Progress | Notice | Refused | Cleared | Failed
Emit = Callable[[Event | Status], None]


def ignore(_: Event | Status) -> None:
    """The `Emit` of a caller that is not listening."""

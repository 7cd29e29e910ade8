"""The generation record: one JSON object for one reply."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from degentui.records.conversation import Conversation
from degentui.records.events import Count, Finish, Fraction, Message, ScoredBy
from degentui.records.settings import Sampling

VERSION = 1

Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = ("train", "validation", "test")

PER_TOKEN = ("token_ids", "tokens", "logprobs", "scores", "risks", "labels")
# Keys that describe one particular reply, and so go stale when a row is answered afresh.
REPLY_KEYS = frozenset(
    {"model", "sampling", "completion", "token_ids", "finish", "error", "scored_by", "tokens", "logprobs"}
    | {"scores", "risks", "alarm_at", "loop_start", "recoveries", "tokens_sampled", "seconds"}
    | {"labels", "degenerating", "labelled_by", "expect", "loop_starts_at_char", "finish_reason"}
    | {"score_error"}
)


class Record(Struct, frozen=True):
    """The keys that degentui reads. A row may hold a prompt, a reply or both."""

    version: int = VERSION
    id: str | int | None = None
    source: str | None = None
    split: Split | None = None
    model: str | None = None
    sampling: dict[str, Any] | None = None  # other engines have other settings
    prompt: str | None = None
    messages: list[Message] | None = None
    completion: str | None = None
    token_ids: list[Count] | None = None
    finish: Finish | None = None
    scored_by: ScoredBy | None = None
    tokens: list[str] | None = None
    logprobs: list[float] | None = None
    scores: list[Fraction] | None = None
    risks: list[Fraction] | None = None
    alarm_at: Count | None = None
    loop_start: Count | None = None
    labels: list[Fraction | None] | None = None
    degenerating: bool | None = None
    # A written example says what an alarm should do, and where in `completion` its loop starts.
    expect: Literal["alarm", "quiet"] | None = None
    loop_starts_at_char: Count | None = None

    def __post_init__(self) -> None:
        if self.version > VERSION:
            raise ValueError(f"record format {self.version} is from a newer degentui; upgrade to read it")
        lengths = {key: len(values) for key in PER_TOKEN if (values := getattr(self, key)) is not None}
        if len(set(lengths.values())) > 1:
            listed = ", ".join(f"`{key}` has {length:,}" for key, length in lengths.items())
            raise ValueError(f"its per-token lists differ in length: {listed}")

    @property
    def has_prompt(self) -> bool:
        return bool(self.messages or (self.prompt or "").strip())

    @property
    def chat(self) -> list[Message]:
        """A reply with no prompt follows an empty turn."""
        return self.messages or [Message("user", self.prompt or "")]

    @property
    def request(self) -> str:
        """What the user last said."""
        return next((turn.content for turn in reversed(self.chat) if turn.role == "user"), "")

    @property
    def template_settings(self) -> Sampling | None:
        """What the chat template was given when the reply was written, where the row says."""
        stated = {key: value for key, value in (self.sampling or {}).items() if key in ("thinking", "date")}
        try:
            return msgspec.convert(stated, Sampling)
        except msgspec.ValidationError:  # another engine's settings of the same name
            return None

    def chat_after(self, system: list[Message]) -> list[Message]:
        """A row's own system prompt comes before the one given."""
        return self.chat if any(message.role == "system" for message in self.chat) else system + self.chat


def to_record(conversation: Conversation, row: dict[str, Any], turn: int = -1) -> dict[str, Any]:
    """One turn's reply, with whatever else the `row` that it answers held."""
    reply = conversation.turns[turn]
    opened = reply.opened
    assert opened
    messages: list[Any] = conversation.messages(reply.prompt, turn, opened)
    if given := row.get("messages"):  # they may have keys of their own
        messages[-len(given) :] = given
    alarm = reply.alarms[0] if reply.alarms else None
    count = len(reply.risks)  # a kill can come between the last token and its score
    scored = {
        **({"scores": reply.scores} if opened.scored_by.probe and None not in reply.scores else {}),
        "risks": reply.risks,
    }
    record = {
        **without_reply(row),
        "model": opened.scored_by.model,
        "sampling": reply.sampling,
        **({"prompt": reply.prompt} if len(messages) == 1 and not given else {"messages": messages}),
        "completion": "".join(reply.tokens[:count]),
        "token_ids": reply.token_ids[:count],
        "finish": reply.finish,
        **({"error": reply.error} if reply.error else {}),
        "scored_by": msgspec.structs.replace(opened.scored_by, threshold=conversation.threshold),
        "tokens": reply.tokens[:count],
        "logprobs": reply.logprobs[:count],
        **scored,
        "alarm_at": alarm.index if alarm else None,
        "loop_start": alarm.loop.start if alarm else None,
        "recoveries": len(reply.rewinds),
        "tokens_sampled": reply.tokens_sampled,
        "seconds": round(reply.seconds, 3),
    }
    plain: dict[str, Any] = msgspec.to_builtins(record)
    return plain


def unanswered_record(row: dict[str, Any], error: str) -> dict[str, Any]:
    nothing = {"completion": "", "token_ids": [], "tokens": [], "risks": []}
    return {**without_reply(row), **nothing, "finish": "error", "error": error}


def without_reply(row: dict[str, Any]) -> dict[str, Any]:
    return {**{key: value for key, value in row.items() if key not in REPLY_KEYS}, "version": VERSION}

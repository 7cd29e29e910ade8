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
        per_token = (self.token_ids, self.tokens, self.logprobs, self.scores, self.risks, self.labels)
        if len({len(values) for values in per_token if values is not None}) > 1:
            raise ValueError("its per-token lists differ in length")

    @property
    def has_prompt(self) -> bool:
        return bool(self.messages or (self.prompt or "").strip())

    @property
    def chat(self) -> list[Message]:
        """A reply with no prompt follows an empty turn."""
        return self.messages or [Message("user", self.prompt or "")]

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


def to_record(conversation: Conversation, row: dict[str, Any]) -> dict[str, Any]:
    """The conversation's last reply, with whatever else the `row` that it answers held."""
    opened, reply = conversation.opened, conversation.last
    assert opened and reply
    messages: list[Any] = conversation.messages(reply.prompt, after_turns=-1)
    if given := row.get("messages"):  # they may have keys of their own
        messages[-len(given) :] = given
    alarm = reply.alarms[0] if reply.alarms else None
    record = {
        **without_reply(row),
        "model": opened.scored_by.model,
        "sampling": reply.sampling,
        **({"prompt": reply.prompt} if len(messages) == 1 and not given else {"messages": messages}),
        "completion": reply.text,
        "token_ids": reply.token_ids,
        "finish": reply.finish,
        **({"error": reply.error} if reply.error else {}),
        "scored_by": msgspec.structs.replace(opened.scored_by, threshold=conversation.threshold),
        "tokens": reply.tokens,
        "logprobs": reply.logprobs,
        **({"scores": reply.scores} if opened.scored_by.probe else {}),
        "risks": reply.risks,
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

"""The probe and the alarm, for a model that the caller has loaded."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
from transformers import PreTrainedModel

from degentui.api.finding import probe_at_hand, with_probe
from degentui.api.stopping import LoopStopper
from degentui.corpus.tokens import reply_ids, token_texts
from degentui.engine.engine import Engine
from degentui.engine.scoring import score_reply
from degentui.engine.watched import Watched
from degentui.errors import UserError
from degentui.model.loading import describe
from degentui.probe.folder import load_probe
from degentui.records.commands import Ask
from degentui.records.events import Event, Notice, Status
from degentui.records.generation import VERSION, Record
from degentui.records.settings import SamplingChoice

Chat = str | Sequence[dict[str, str]]  # one user turn, or messages with a role and a content

log = logging.getLogger("degentui")


class Token(NamedTuple):
    id: int
    text: str
    logprob: float
    score: float | None  # the gauge; None without a probe
    risk: float
    alarm: bool  # True at the token where the alarm rings


def watch(
    model: PreTrainedModel, tokenizer: Any, probe: str | Path | None = None, *, fit: bool = True
) -> "Watcher":
    """Finds the model's probe as the commands do, and fits one if there is none. The model is not changed."""
    if model.training:
        raise UserError("The model is in training mode, which would add noise. Call model.eval() first.")
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise UserError("That is not a fast tokenizer. Load one with AutoTokenizer.")
    name = model.name_or_path or type(model).__name__
    described = describe(model, tokenizer, name, revision=None)
    found = load_probe(probe) if probe else probe_at_hand(described, _log_notices)
    return Watcher(with_probe(described, found, _log_notices, fit))


class Watcher:
    def __init__(self, watched: Watched) -> None:
        self._watched = watched

    @property
    def threshold(self) -> float:
        """The risk at which the alarm rings."""
        return self._watched.rule.threshold

    def score(self, prompt: Chat, completion: str | Sequence[int]) -> dict[str, Any]:
        """A generation record for a reply that is already written, as text or as this model's token ids."""
        tokenizer = self._watched.model.tokenizer.backend_tokenizer
        if isinstance(completion, str):
            text, ids = completion, reply_ids(tokenizer, Record(completion=completion))
        else:
            ids = list(map(int, completion))
            text = tokenizer.decode(ids)
        if not ids:
            raise UserError("The completion is empty, so there is nothing to score.")
        scored = score_reply(self._watched, _record(prompt), ids, token_texts(tokenizer, ids, text), False)
        return {"version": VERSION, **_fields(prompt), "completion": text, "token_ids": ids, **scored}

    def stream(
        self,
        prompt: Chat,
        *,
        on_loop: Literal["watch", "stop"] = "watch",
        temperature: float | None = None,
        top_p: float | None = None,
        max_tokens: int | None = None,
        seed: int | None = None,
        thinking: bool | None = None,
    ) -> Iterator[Token]:
        """Writes a reply as `degentui ask` does, a scored token at a time."""
        *earlier, last = _record(prompt).chat
        sampling = SamplingChoice(temperature, top_p, max_tokens, seed, thinking)
        engine = Engine(self._watched, sampling, on_loop=on_loop, preamble=earlier)
        engine.handle(Ask(last.content))
        reply, given = engine.conversation.turns[-1], 0
        while engine.busy:
            engine.step()
            for at in range(given, len(reply.risks)):
                alarm = any(each.index == at for each in reply.alarms)
                readings = reply.logprobs[at], reply.scores[at], reply.risks[at]
                yield Token(reply.token_ids[at], reply.tokens[at], *readings, alarm)
            given = len(reply.risks)
        if reply.error:
            raise UserError(f"The reply failed: {reply.error}.")

    def stopping_criterion(self, *prompts: Chat) -> LoopStopper:
        """For one call of `model.generate`. Give the prompt of each row of its batch."""
        return LoopStopper(self._watched, [_record(prompt).chat for prompt in prompts])


def _fields(prompt: Chat) -> dict[str, Any]:
    return {"prompt": prompt} if isinstance(prompt, str) else {"messages": list(prompt)}


def _record(prompt: Chat) -> Record:
    try:
        record = msgspec.convert(_fields(prompt), Record)
    except msgspec.ValidationError as error:
        raise UserError(
            f"A prompt is text, or a list of messages with a role and a content: {error}."
        ) from error
    if record.chat[-1].role != "user":
        raise UserError("The last message must be the user's. Give the reply apart from the prompt.")
    return record


def _log_notices(status: Event | Status) -> None:
    if isinstance(status, Notice):
        log.warning(status.text)

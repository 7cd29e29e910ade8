"""From a chat to token ids, and from token ids back to text."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any

import jinja2
import msgspec
from tokenizers.decoders import DecodeStream

from degentui.errors import UserError, first_line
from degentui.model.loading import Model
from degentui.model.thinking import mark_texts, without_thinking
from degentui.records.events import Message
from degentui.records.settings import Sampling, SamplingChoice

RECENT = 16
TODAY = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")


def own_sampling(model: Model, chosen: SamplingChoice) -> Sampling:
    """For a new chat. It fixes the date, or a template that writes it would change the chat at midnight."""
    if chosen.thinking and "enable_thinking" not in _template(model):
        raise UserError(f"The chat template of {model.name} has no thinking mode. Leave out --thinking.")
    today = date.today() if TODAY.search(_template(model)) else None
    return chosen.over(msgspec.structs.replace(model.sampling, date=today))


def encode_chat(model: Model, messages: Sequence[Message], sampling: Sampling | None = None) -> list[int]:
    """The ids that the reply follows. Special tokens that a user types stay text."""
    if model.tokenizer.chat_template is None:  # a base model simply continues the text
        text = "".join(message.content for message in messages)
        return list(model.tokenizer.encode(text, split_special_tokens=True))
    options: dict[str, Any] = {}
    if sampling and sampling.thinking is not None:
        options["enable_thinking"] = sampling.thinking
    if day := sampling and sampling.date:  # written into the template, which takes no function from us
        options["chat_template"] = TODAY.sub(lambda call: repr(day.strftime(call[2])), _template(model))
    if "enable_thinking" in _template(model):
        messages = list(map(without_thinking, messages))
    try:
        encoded = model.tokenizer.apply_chat_template(
            msgspec.to_builtins(messages), add_generation_prompt=True, sanitize_control_tokens=True, **options
        )
    except jinja2.TemplateError as error:
        raise UserError(
            f"The chat template of {model.name} refuses this chat: {first_line(error)}"
        ) from error
    return list(encoded["input_ids"])


def encode_reply(model: Model, text: str) -> list[int]:
    """Text that a user wrote for the model. Special tokens in it stay text, but for the marks of thinking."""
    marks = {mark: token_id for token_id, mark in mark_texts(model.tokenizer.backend_tokenizer).items()}
    ids: list[int] = []
    for piece in re.split(f"({'|'.join(map(re.escape, marks))})", text) if marks else [text]:
        plain = model.tokenizer.encode(piece, add_special_tokens=False, split_special_tokens=True)
        ids += [marks[piece]] if piece in marks else plain
    return ids


def _template(model: Model) -> str:
    return str(model.tokenizer.get_chat_template()) if model.tokenizer.chat_template else ""


class Detokenizer:
    """The text that each token adds. A character split over tokens comes with the last of them."""

    def __init__(self, model: Model, reply_so_far: Sequence[int] = ()) -> None:
        self._tokenizer, self._stop_ids = model.tokenizer.backend_tokenizer, model.stop_ids
        self._stream = DecodeStream(skip_special_tokens=True)
        self._marks = mark_texts(self._tokenizer)
        self._names: dict[int, str] = {}
        # Seeding the stream instead would repeat the whole text if it ended in mid-character.
        for token_id in reply_so_far:
            self.add(token_id)

    @classmethod
    def after(cls, model: Model, ids: Sequence[int], texts: Sequence[str]) -> "Detokenizer":
        """For a reply whose tokens' `texts` are known. Only its last few bear on the next."""
        start = next((at for at in range(len(ids) - RECENT, 0, -1) if texts[at - 1]), 0)
        return cls(model, ids[start:])

    def name(self, token_id: int) -> str:
        """How a token that was not chosen would read, near enough."""
        if token_id not in self._names:  # alone, some tokenizers would drop its leading space
            anchor, both = (self._tokenizer.decode(ids, False) for ids in ([token_id], [token_id] * 2))
            self._names[token_id] = both[len(anchor) :]
        return self._names[token_id]

    def add(self, token_id: int) -> str:
        if token_id in self._stop_ids:
            return ""
        return self._stream.step(self._tokenizer, token_id) or self._marks.get(token_id, "")

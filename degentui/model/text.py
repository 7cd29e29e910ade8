"""From a chat to token ids, and from token ids back to text."""

from collections.abc import Sequence

import jinja2
import msgspec
from tokenizers.decoders import DecodeStream

from degentui.errors import UserError, first_line
from degentui.model.loading import Model
from degentui.records.events import Message


def encode_chat(model: Model, messages: Sequence[Message]) -> list[int]:
    """The ids that the reply follows. Special tokens that a user types stay text."""
    if model.tokenizer.chat_template is None:  # a base model simply continues the text
        text = "".join(message.content for message in messages)
        return list(model.tokenizer.encode(text, split_special_tokens=True))
    try:
        encoded = model.tokenizer.apply_chat_template(
            msgspec.to_builtins(messages), add_generation_prompt=True, sanitize_control_tokens=True
        )
    except jinja2.TemplateError as error:
        raise UserError(
            f"The chat template of {model.name} refuses this chat: {first_line(error)}"
        ) from error
    return list(encoded["input_ids"])


class Detokenizer:
    """The text that each token adds. A character split over tokens comes with the last of them."""

    def __init__(self, model: Model, reply_so_far: Sequence[int] = ()) -> None:
        self._model = model
        self._stream = DecodeStream(skip_special_tokens=True)
        # Seeding the stream instead would repeat the whole text if it ended in mid-character.
        for token_id in reply_so_far:
            self.add(token_id)

    def add(self, token_id: int) -> str:
        if token_id in self._model.stop_ids:
            return ""
        return self._stream.step(self._model.tokenizer.backend_tokenizer, token_id) or ""

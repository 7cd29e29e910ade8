"""Answering a file of prompts in batches."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec
import torch

from degentui.engine.batch import Draft, write_batches
from degentui.errors import UserError, first_line
from degentui.model.loading import Model
from degentui.model.text import Detokenizer, encode_chat
from degentui.records.events import Emit, Message, Notice, Progress
from degentui.records.settings import Sampling

BATCHES_HELD = 16  # sorted together, and in memory together

Answer = tuple[int, dict[str, Any]]  # a row's number, and the keys of a generation record for its reply


def generate_replies(
    model: Model,
    numbers: Sequence[int],
    chat_of: Callable[[int], Sequence[Message]],
    sampling: Sampling,
    batch_size: int,
    emit: Emit,
) -> Iterator[Answer]:
    """In the order in which they finish. A row's seed comes from its number, whichever batch it is in."""
    held = BATCHES_HELD * batch_size
    for start in range(0, len(numbers), held):
        drafts = []
        for number in numbers[start : start + held]:
            try:
                own = msgspec.structs.replace(sampling, seed=sampling.seed + number)
                drafts.append(Draft(number, _prompt_ids(model, chat_of(number), own), own))
            except UserError as error:
                yield number, {"completion": "", "token_ids": [], "finish": "error", "error": str(error)}
        drafts.sort(key=lambda draft: len(draft.prompt_ids), reverse=True)  # like lengths need little padding
        while drafts:
            done = min(start + held, len(numbers)) - len(drafts)
            try:
                for finished in write_batches(model, drafts, batch_size):
                    yield from ((draft.number, _reply_keys(model, draft)) for draft in finished)
                    emit(Progress("Generating", done + _replies_done(drafts), len(numbers)))
            except torch.OutOfMemoryError as error:
                if batch_size == 1:
                    raise UserError(
                        f"{first_line(error)} Lower --max-tokens, or use a larger GPU."
                    ) from error
                batch_size = max(min(batch_size, len(drafts)) // 2, 1)
                emit(Notice(f"Out of memory, so going on in batches of {batch_size}."))
            except FloatingPointError as error:
                raise UserError(f"Generating failed: {error}.") from error
            drafts = [
                Draft(each.number, each.prompt_ids, each.sampling) for each in drafts if not each.finish
            ]


def _prompt_ids(model: Model, chat: Sequence[Message], sampling: Sampling) -> list[int]:
    ids = encode_chat(model, chat, sampling)
    if len(ids) >= model.context_size:
        raise UserError(f"its {len(ids):,} tokens fill the model's context of {model.context_size:,}")
    return ids


def _replies_done(batch: Sequence[Draft]) -> float:
    """An unfinished reply counts in part, so that the time left is known before a batch ends."""
    return sum(1 if draft.finish else len(draft.reply_ids) / draft.sampling.max_tokens for draft in batch)


def _reply_keys(model: Model, draft: Draft) -> dict[str, Any]:
    return {
        "model": model.name,
        "sampling": msgspec.to_builtins(draft.sampling),
        "completion": "".join(map(Detokenizer(model).add, draft.reply_ids)),
        "token_ids": draft.reply_ids,
        "finish": draft.finish,
    }

"""Sampling many replies at once, with no probe."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from degentui.model.context import new_cache, step
from degentui.model.loading import Model
from degentui.model.sampling import choose_token, log_probabilities, random_draw
from degentui.model.stopping import finish_of
from degentui.records.events import Finish
from degentui.records.settings import Sampling

PROMPT_TOKENS_A_STEP = 2048
IDLE_SHARE = 0.1  # dropping finished rows copies the cache, so it waits for a few


@dataclass
class Draft:
    number: int
    prompt_ids: list[int]
    sampling: Sampling
    reply_ids: list[int] = field(default_factory=list)
    finish: Finish | None = None
    logprobs: list[float] = field(default_factory=list)  # of the tokens that were sampled here
    adjust: Callable[[Tensor, list[int]], Tensor] | None = None  # the logits, given the reply so far


def write_batch(model: Model, drafts: Sequence[Draft]) -> Iterator[list[Draft]]:
    """Adds a token to each draft, again and again. Yields those that each step finished."""
    batch = _Batch(model, [draft.prompt_ids + draft.reply_ids for draft in drafts])
    while True:
        active = [(draft, row) for draft, row in zip(drafts, batch.logits, strict=True) if not draft.finish]
        for draft, logits in active:
            _extend(model, draft, logits)
        yield [draft for draft, _ in active if draft.finish]
        unfinished = [row for row, draft in enumerate(drafts) if not draft.finish]
        if not unfinished:
            return
        if len(unfinished) <= (1 - IDLE_SHARE) * len(drafts):
            batch.keep_rows(unfinished)
            drafts = [drafts[row] for row in unfinished]
        batch.add([draft.reply_ids[-1] for draft in drafts])


def _extend(model: Model, draft: Draft, logits: Tensor) -> None:
    logprobs, sampling, reply = log_probabilities(logits), draft.sampling, draft.reply_ids
    if draft.adjust:
        logits = draft.adjust(logits, reply)
    draw = random_draw(sampling.seed, 0, len(reply))
    reply.append(choose_token(logits, sampling, draw, draft.prompt_ids + reply))
    draft.logprobs.append(float(logprobs[reply[-1]]))
    draft.finish = finish_of(model, len(draft.prompt_ids), reply, sampling.max_tokens)


class _Batch:
    """Texts that are padded on the left, and their KV cache."""

    logits: Tensor  # [rows, vocabulary]

    def __init__(self, model: Model, prompts: Sequence[list[int]]) -> None:
        self._model, self._cache = model, new_cache(model)
        width, device = max(map(len, prompts)), model.network.device
        tokens = torch.tensor([[0] * (width - len(ids)) + ids for ids in prompts], device=device)
        self._padding = torch.tensor([[width - len(ids)] for ids in prompts], device=device)
        self._width = 0
        for piece in tokens.split(max(PROMPT_TOKENS_A_STEP // len(prompts), 1), dim=1):
            self._read(piece)

    def add(self, token_ids: list[int]) -> None:
        self._read(torch.tensor(token_ids, device=self._padding.device)[:, None])

    @torch.inference_mode()
    def keep_rows(self, rows: list[int]) -> None:
        kept = torch.tensor(rows, device=self._padding.device)
        self._cache.reorder_cache(kept)  # type: ignore[arg-type]
        self._padding = self._padding[kept]

    @torch.inference_mode()
    def _read(self, tokens: Tensor) -> None:
        self._width += tokens.shape[1]
        positions = torch.arange(self._width, device=tokens.device) - self._padding
        # A finished row idles on for a while, and may not leave the context.
        newest = positions[:, -tokens.shape[1] :].clamp(0, self._model.context_size - 1)
        logits = step(self._model, self._cache, tokens, attention_mask=positions >= 0, position_ids=newest)
        self.logits = logits[:, 0]

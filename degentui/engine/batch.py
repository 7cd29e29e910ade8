"""Sampling many replies at once, with no probe."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from degentui.model.context import is_roomy, join_caches, new_cache, step
from degentui.model.loading import Model
from degentui.model.sampling import choose_token, log_probabilities, random_draw
from degentui.model.stopping import finish_of
from degentui.records.events import Finish
from degentui.records.settings import Sampling

PROMPT_TOKENS_A_STEP = 2048
IDLE_SHARE = 0.1  # dropping finished rows copies the cache, so it waits for a few
STRAGGLERS = 0.25  # of a batch


@dataclass
class Draft:
    number: int
    prompt_ids: list[int]
    sampling: Sampling
    reply_ids: list[int] = field(default_factory=list)
    finish: Finish | None = None
    logprobs: list[float] = field(default_factory=list)  # of the tokens that were sampled here
    adjust: Callable[[Tensor, list[int]], Tensor] | None = None  # the logits, given the reply so far


def write_batches(model: Model, drafts: Sequence[Draft], size: int) -> Iterator[list[Draft]]:
    """Adds a token to each draft of a batch, again and again. Yields those that each step finished.

    A step for a few rows costs nearly as much as one for many. So a batch's last few wait, with their cache,
    for those of the next batches. They are of like lengths, where fresh rows would be mostly padding.
    """
    waiting: list[_Batch] = []
    for start in range(0, len(drafts), size):
        batch = _Batch(model, drafts[start : start + size])
        is_last = start + size >= len(drafts)
        while batch.drafts:
            rows = len(batch.drafts) + sum(len(each.drafts) for each in waiting)
            if batch.can_wait and len(batch.drafts) <= STRAGGLERS * size:
                if not is_last and rows < 2 * STRAGGLERS * size:
                    waiting.append(batch)
                    break
                while waiting:
                    batch.join(waiting.pop())
            yield batch.write()
            if not batch.drafts and is_last and waiting:
                batch = waiting.pop()


def _extend(model: Model, draft: Draft, logits: Tensor) -> None:
    logprobs, sampling, reply = log_probabilities(logits), draft.sampling, draft.reply_ids
    if draft.adjust:
        logits = draft.adjust(logits, reply)
    draw = random_draw(sampling.seed, 0, len(reply))
    reply.append(choose_token(logits, sampling, draw, draft.prompt_ids + reply))
    draft.logprobs.append(float(logprobs[reply[-1]]))
    draft.finish = finish_of(model, len(draft.prompt_ids), reply, sampling.max_tokens)


class _Batch:
    """Texts that are padded on the left, and their KV cache, which holds all but each one's last token."""

    def __init__(self, model: Model, drafts: Sequence[Draft]) -> None:
        self._model, self._cache, self.drafts = model, new_cache(model), list(drafts)
        self.can_wait = is_roomy(self._cache)
        texts = [draft.prompt_ids + draft.reply_ids for draft in drafts]
        width, device = max(map(len, texts)), model.network.device
        tokens = torch.tensor([[0] * (width - len(ids)) + ids for ids in texts], device=device)
        self._padding = torch.tensor([[width - len(ids)] for ids in texts], device=device)
        self._width = 0
        for piece in tokens[:, :-1].split(max(PROMPT_TOKENS_A_STEP // len(texts), 1), dim=1):
            if piece.numel():
                self._read(piece)

    def write(self) -> list[Draft]:
        """One more token for each. Returns those that it finished."""
        newest = [[(draft.reply_ids or draft.prompt_ids)[-1]] for draft in self.drafts]
        logits = self._read(torch.tensor(newest, device=self._padding.device))
        active = [(draft, row) for draft, row in zip(self.drafts, logits, strict=True) if not draft.finish]
        for draft, row in active:
            _extend(self._model, draft, row)
        unfinished = [row for row, draft in enumerate(self.drafts) if not draft.finish]
        if len(unfinished) <= (1 - IDLE_SHARE) * len(self.drafts):
            self._keep_rows(unfinished)
        return [draft for draft, _ in active if draft.finish]

    @torch.inference_mode()
    def join(self, other: "_Batch") -> None:
        width = max(self._width, other._width)
        join_caches(self._cache, other._cache)
        self._padding = torch.cat([each._padding + width - each._width for each in (self, other)])
        self._width, self.drafts = width, self.drafts + other.drafts

    @torch.inference_mode()
    def _keep_rows(self, rows: list[int]) -> None:
        self.drafts = [self.drafts[row] for row in rows]
        if rows:
            kept = torch.tensor(rows, device=self._padding.device)
            self._cache.reorder_cache(kept)  # type: ignore[arg-type]
            self._padding = self._padding[kept]

    @torch.inference_mode()
    def _read(self, tokens: Tensor) -> Tensor:
        """Returns the logits that follow: [rows, vocabulary]."""
        self._width += tokens.shape[1]
        positions = torch.arange(self._width, device=tokens.device) - self._padding
        # A finished row idles on for a while, and may not leave the context.
        newest = positions[:, -tokens.shape[1] :].clamp(0, self._model.context_size - 1)
        logits = step(self._model, self._cache, tokens, attention_mask=positions >= 0, position_ids=newest)
        return logits[:, 0]

"""PCA of replies' hidden states, for each block of the base model and of its LoRA variant."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from degentui.corpus.projections import Panel, Projections, Variant, recording_of
from degentui.corpus.tokens import with_tokens
from degentui.engine.scoring import SCORE_KEYS, read_record, scored_keys
from degentui.engine.watched import Watched
from degentui.errors import UserError
from degentui.records.events import Emit, Progress
from degentui.records.generation import VERSION
from degentui.repetition.label import trailing_bigrams
from degentui.training.examples import Example

DEPTHS = (1 / 32, 5 / 32, 10 / 32, 20 / 32, 26 / 32, 30 / 32)  # as in the write-up's figures
RANK, ITERATIONS = 32, 8  # of the randomised decomposition
OUTLIER = 3  # times the median length of a state
DIGITS = 4


def usual_blocks(watched: Watched) -> list[int]:
    """The probe's own takes the place of the nearest."""
    blocks = {int(depth * len(watched.model.blocks)) for depth in DEPTHS}
    if watched.probe:
        own = watched.probe.card.block
        blocks = blocks - {min(blocks, key=lambda block: abs(block - own))} | {own}
    return sorted(blocks)


def project(
    title: str, watched: Watched, examples: Sequence[Example], blocks: Sequence[int], emit: Emit
) -> Projections:
    """All the replies share each panel's axes."""
    states: defaultdict[tuple[Variant, int], list[Tensor]] = defaultdict(list)
    recordings = []
    for done, example in enumerate(examples):
        emit(Progress("Reading hidden states", done, len(examples)))
        (place, record, given), ids = example.row, example.reply_ids
        try:
            read = read_record(watched, record, ids, logprobs=False, blocks=blocks)
        except UserError as error:
            raise UserError(f"{place}: {error}. Leave that reply out.") from error
        variants: dict[Variant, dict[int, Tensor]] = {"base": read.states, "LoRA": read.adapted_states}
        for variant, by_block in variants.items():
            for block, hidden in by_block.items():
                states[variant, block].append(hidden.to("cpu", copy=True))
        kept = with_tokens({key: value for key, value in given.items() if key not in SCORE_KEYS}, ids)
        scored = scored_keys(watched, record, ids, example.texts(watched.model), read)
        recordings.append(recording_of(done + 1, {"version": VERSION, **kept, **scored}))
    repetition = np.concatenate([trailing_bigrams(example.reply_ids) for example in examples])
    panels = [_panel(*key, torch.cat(hidden), repetition) for key, hidden in states.items()]
    return Projections(title, recordings, panels)


def principal_components(states: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """[tokens, 2] coordinates, each component's share of the variance, and which tokens were fitted on.

    A few tokens have huge states, as sinks for attention. They would take the first component for themselves.
    """
    states = states.float()
    lengths = states.norm(dim=1)
    usual = lengths <= OUTLIER * lengths.median()
    centred = states - states[usual].mean(0)
    fitted = centred[usual]
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        _, spreads, axes = torch.svd_lowrank(fitted, q=min(RANK, *fitted.shape), niter=ITERATIONS)
    explained = spreads[:2].square() / fitted.square().sum().clamp(min=1e-30)
    return centred @ axes[:, :2], explained.clamp(max=1), usual


def _panel(variant: Variant, block: int, states: Tensor, repetition: NDArray[np.float64]) -> Panel:
    if not states.isfinite().all():
        raise UserError(f"The states of block {block} are not numbers. Try --dtype float32.")
    points, explained, usual = principal_components(states)
    repetition, outliers = repetition * usual.numpy(), (~usual).nonzero()[:, 0].tolist()
    # A component's sign is arbitrary. This way, repetition lies to the right and upward in every panel.
    axes = (axis * (-1 if axis @ repetition < 0 else 1) for axis in points.double().numpy().T)
    first, second = (round(share, DIGITS) for share in explained.tolist())
    x, y = ([float(f"{at:.{DIGITS}g}") for at in axis] for axis in axes)
    return Panel(block, variant, (first, second), x, y, outliers)

import numpy as np
import pytest
import torch
from transformers import (
    RepetitionPenaltyLogitsProcessor,
    TemperatureLogitsWarper,
    TopKLogitsWarper,
    TopPLogitsWarper,
)

from degentui.model.drafting import Phrasebook, draft
from degentui.model.sampling import choose_token, random_draw
from degentui.records.settings import Sampling

DRAWS = 4000


@pytest.mark.parametrize(
    "sampling",
    [
        Sampling(temperature=0.7, top_p=0.9),
        Sampling(temperature=3.0, top_p=0.95),  # more tokens than the first search finds
        Sampling(temperature=1.0, top_p=1.0),
        Sampling(temperature=1.0, top_p=0.8, top_k=5, repetition_penalty=1.3),
        Sampling(temperature=1.0, top_p=0.0),
    ],
)
def test_the_distribution_is_that_of_transformers(sampling):
    logits = 2 * torch.randn(300, generator=torch.Generator().manual_seed(0))
    earlier = [int(logits.argmax()), int(logits.argmin())]
    scores = logits[None]
    for processor in (
        RepetitionPenaltyLogitsProcessor(sampling.repetition_penalty),
        TemperatureLogitsWarper(sampling.temperature),
        TopKLogitsWarper(sampling.top_k or 300),
        TopPLogitsWarper(sampling.top_p),
    ):
        scores = processor(torch.tensor([earlier]), scores)
    chosen = torch.tensor([choose_token(logits, sampling, draw / DRAWS, earlier) for draw in range(DRAWS)])
    shares, expected = chosen.bincount(minlength=300) / DRAWS, scores[0].softmax(-1)
    assert (shares - expected).abs().max() <= 1.5 / DRAWS
    assert not shares[expected == 0].any()


def test_a_draw_depends_on_the_seed_the_branch_and_the_position():
    assert len({random_draw(*key) for key in [(1, 2, 3), (1, 2, 3), (0, 2, 3), (1, 0, 3), (1, 2, 0)]}) == 4


def test_a_draft_is_what_followed_before():
    assert draft([1, 2, 3, 4, 5, 6, 9, 1, 2, 3], Phrasebook()) == [4, 5, 6, 9]
    assert draft([7, 8] * 6, Phrasebook()) == [7, 8, 7, 8, 7]
    assert draft([1, 2, 3], Phrasebook()) == []


def test_a_phrasebook_counts_each_text_once_and_trusts_the_longer_phrase():
    texts = [[1, 2, 3, 4]] * 9 + [[2, 5]] * 10 + [[1, 2, 6] * 50, [], [8]]
    phrases = Phrasebook([np.array(text, dtype=np.int64) for text in texts])
    assert (draft([0, 1], phrases), draft([0, 2], phrases), draft([9], phrases)) == ([2, 3, 4], [5], [])

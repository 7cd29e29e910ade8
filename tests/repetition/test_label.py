from itertools import pairwise
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from degentui.repetition.label import token_labels


def plain_labels(ids, window):
    starts = range(len(ids) - window + 1)
    repetition = [1 - len(set(pairwise(ids[start : start + window]))) / (window - 1) for start in starts]
    return [fmean(repetition[s] for s in starts if s <= at < s + window) for at in range(len(ids))]


@given(st.lists(st.integers(0, 3), min_size=8, max_size=60), st.integers(2, 8))
def test_labels_equal_the_plain_definition(ids, window):
    assert token_labels(ids, window).tolist() == pytest.approx(plain_labels(ids, window))


def test_a_reply_needs_one_full_window():
    assert token_labels([7] * 255) is None
    assert token_labels([7] * 256).tolist() == pytest.approx([1 - 1 / 255] * 256)

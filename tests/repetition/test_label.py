from fractions import Fraction
from statistics import mean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from degentui.records.measures import DEGENERATING
from degentui.repetition.label import token_labels, window_repetition


def plain_repetition(ids, window, ngram):
    def repetition(tokens):
        grams = [tuple(tokens[at : at + ngram]) for at in range(window - ngram + 1)]
        return 1 - Fraction(len(set(grams)), len(grams))

    return [repetition(ids[start : start + window]) for start in range(len(ids) - window + 1)]


@given(
    st.lists(st.sampled_from([0, 1, 2**31, 2**32 - 1]) | st.integers(0, 2), min_size=5, max_size=60),
    st.integers(1, 4),
    st.integers(0, 12),
)
def test_labels_equal_the_plain_definition(ids, ngram, spare):
    window = ngram + spare
    repetition = plain_repetition(ids, window, ngram)
    assert window_repetition(ids, window, ngram).tolist() == list(map(float, repetition))
    labels = token_labels(ids, window, ngram)
    if repetition:
        holding = [repetition[max(at - window + 1, 0) : at + 1] for at in range(len(ids))]
        assert labels.tolist() == [float(mean(windows)) for windows in holding]
    else:
        assert labels is None


def test_a_reply_needs_one_full_window():
    assert token_labels([7] * 255) is None
    assert token_labels([7] * 256).tolist() == pytest.approx([1 - 1 / 255] * 256)


def test_a_label_on_the_threshold_reaches_it():
    assert set(token_labels(list(range(51)) * 20).tolist()) == {DEGENERATING}

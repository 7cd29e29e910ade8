import random

import numpy as np
import pytest

from degentui.corpus.rows import read_rows
from degentui.engine.hidden_states import reply_hidden_states
from degentui.errors import UserError
from degentui.repetition.alarm import AlarmRule
from degentui.repetition.outcome import Outcome
from degentui.training.examples import Example, to_example
from degentui.training.fit import calibrate, fit_probe
from degentui.training.metrics import alarm_figures, gauge_figures, share
from tests.corpora import looping_row, varied_row, write_rows


def test_both_heads_tell_unseen_loops_from_unseen_varied_text(tiny_model, tmp_path):
    rng = random.Random(0)
    rows = read_rows(
        write_rows(tmp_path, [make(rng) for make in (looping_row, varied_row) for _ in range(11)])
    )
    card, heads = fit_probe(tiny_model, rows[1:-1])
    assert (card.block, card.fitted_on["replies"]) == (1, 20)
    assert card.figures["gauge"]["auc"] > 0.9
    assert card.figures["alarm"]["recall"]["count"] == 10
    readings = []
    for example in (to_example(tiny_model, rows[0]), to_example(tiny_model, rows[-1])):
        scores, signals = heads(
            reply_hidden_states(tiny_model, example.prompt_ids, example.reply_ids, 1)
        ).T.tolist()
        readings.append((np.mean(scores[-100:]), AlarmRule().head_risk(signals)))
    (loop_score, loop_risk), (varied_score, varied_risk) = readings
    assert loop_score > 0.8 > 0.4 > varied_score
    assert loop_risk > card.thresholds[0].risk > varied_risk


def test_a_corpus_with_no_loops_or_a_block_out_of_range_is_refused(tiny_model, tmp_path):
    rng = random.Random(0)
    rows = read_rows(write_rows(tmp_path, [varied_row(rng) for _ in range(6)]))
    with pytest.raises(UserError, match="too few runaway"):
        fit_probe(tiny_model, rows)
    with pytest.raises(UserError, match="blocks 0 to 2"):
        fit_probe(tiny_model, rows, block=3)


def test_ids_from_another_tokenizer_are_replaced_and_a_missing_finish_needs_a_cap(tiny_model, tmp_path):
    own = [*tiny_model.tokenizer.encode("hi"), 257]
    rows = [{"prompt": "a", "completion": "hi", "token_ids": ids} for ids in (own, [5, 6], [9999])]
    rows = read_rows(write_rows(tmp_path, rows))
    assert [to_example(tiny_model, row, cap=50).reply_ids for row in rows] == [own, own[:2], own[:2]]
    with pytest.raises(UserError, match=r"line 1.*--cap"):
        to_example(tiny_model, rows[0])


def test_a_threshold_lets_just_the_chosen_share_of_healthy_replies_alarm():
    examples = [Example([], [], None, Outcome("healthy"))] * 200 + [Example([], [], None, Outcome("runaway"))]
    risks = [[0.0, 0.5 + number / 500] for number in range(200)] + [[1.0]]
    for rate, alarms in ((0.01, 2), (0.05, 10)):
        threshold = calibrate(examples, risks, rate)
        assert sum(max(risk) >= threshold for risk in risks[:200]) == alarms


def test_alarm_figures_have_a_deadline_and_count_a_miss_as_endless():
    runaway, healthy = Outcome("runaway", 100, exact_cycle=True), Outcome("healthy")
    figures = alarm_figures(
        [runaway] * 3 + [healthy, healthy, Outcome("neither")], [356, 357, None, 0, None, 4]
    )
    assert (figures["recall"]["count"], figures["recall"]["of"], figures["median_delay"]) == (1, 3, 257)
    assert (figures["false_alarms"]["count"], figures["false_alarms"]["of"]) == (1, 2)
    assert share([True] * 5 + [False] * 495)["interval"] == [0.004, 0.023]


def test_gauge_figures():
    example = Example([], [], np.array([0.1, 0.2, 0.9, 1.0]), Outcome("runaway"))
    unlabelled = Example([], [], None, Outcome("healthy"))
    figures = gauge_figures([example, unlabelled], [[0.1, 0.5, 0.5, 1.0], [0.9]])
    assert (figures["auc"], figures["rmse"]) == (0.875, 0.25)

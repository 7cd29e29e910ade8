import numpy as np
import pytest
from scipy import stats

from degentui.repetition.outcome import Outcome
from degentui.training.alarm_figures import alarm_figures, median, share, threshold_for
from degentui.training.gauge_figures import GaugeTally


def test_a_threshold_lets_just_the_chosen_share_of_healthy_replies_alarm():
    outcomes = [Outcome("healthy")] * 200 + [Outcome("runaway")]
    risks = [[0.0, 0.5 + number / 500] for number in range(200)] + [[1.0]]
    for rate, alarms in ((0.01, 2), (0.05, 10)):
        threshold = threshold_for(outcomes, risks, rate)
        assert sum(max(risk) >= threshold for risk in risks[:200]) == alarms


def test_alarm_figures_have_a_deadline_and_count_a_miss_as_endless():
    runaway, healthy = Outcome("runaway", 100, exact_cycle=True), Outcome("healthy")
    figures = alarm_figures(
        [runaway] * 3 + [healthy, healthy, Outcome("neither")], [356, 357, None, 0, None, 4]
    )
    assert (figures["recall"]["count"], figures["recall"]["of"], figures["delay"]["median"]) == (1, 3, 257)
    assert figures["caught_at_all"]["count"] == 2
    assert (figures["false_alarms"]["count"], figures["false_alarms"]["of"]) == (1, 2)


def test_intervals():
    assert share([True] * 5 + [False] * 495)["interval"] == [0.004, 0.023]
    assert median(range(1, 101)) == {"median": 50.5, "of": 100, "interval": [40, 61]}
    assert median([1, np.inf, np.inf]) == {"median": None, "of": 3, "interval": [None, None]}


def test_gauge_figures_equal_exact_ones():
    rng, tally = np.random.default_rng(0), GaugeTally()
    labels = rng.random(5000) ** 0.5
    scores = (labels**2 + rng.normal(0, 0.1, 5000)).clip(0, 1)
    tally.add(labels[:99], scores[:99])
    tally.add(labels[99:], scores[99:])
    high, called = labels >= 0.8, scores >= 0.8
    exact = {
        "tokens": 5000,
        "auc": stats.mannwhitneyu(scores[high], scores[~high]).statistic / high.sum() / (~high).sum(),
        "f1": 2 * (high & called).sum() / (high.sum() + called.sum()),
        "pearson": stats.pearsonr(labels, scores).statistic,
        "spearman": stats.spearmanr(labels, scores).statistic,
        "rmse": np.sqrt(np.mean((labels - scores) ** 2)),
    }
    assert tally.figures() == pytest.approx(exact, abs=6e-4)


def test_a_figure_with_no_meaning_is_none():
    tally = GaugeTally()
    assert set(tally.figures().values()) == {0, None}
    tally.add([0.1, 0.2], [0.3, 0.3])
    assert [tally.figures()[name] for name in ("auc", "f1", "pearson")] == [None] * 3

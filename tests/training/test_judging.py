import numpy as np

from degentui.repetition.evidence import FEATURES, PROBE_FEATURES, Clues
from degentui.repetition.outcome import Outcome
from degentui.training.judging import fit_judge

ONSET = 50
OUTCOMES = [Outcome("healthy"), Outcome("runaway", ONSET)] * 10


def clues_for(outcomes, telling, seed=0):
    """Noise far from 0 and 1, but for one feature that jumps at a runaway's onset."""
    rng, clues = np.random.default_rng(seed), []
    for ended in outcomes:
        features = rng.normal(100, 5, (120, FEATURES)).astype(np.float32)
        features[ONSET:, telling] += 80 * (ended.kind == "runaway")
        clues.append(Clues(features, np.zeros(120), np.zeros(120), np.zeros(120, bool), np.zeros(120)))
    return clues


def test_the_judge_finds_the_telling_feature_whatever_its_scale():
    judge = fit_judge(OUTCOMES, clues_for(OUTCOMES, -1))
    healthy, runaway = (judge.risks(each.features) for each in clues_for(OUTCOMES[:2], -1, seed=1))
    assert max(healthy.max(), runaway[:ONSET].max()) < 0.3 < 0.7 < runaway[ONSET:].min()


def test_the_text_judge_never_reads_the_probe():
    clues = clues_for(OUTCOMES, 0)
    judge, features = fit_judge(OUTCOMES, clues, with_probe=False), clues[1].features
    blanked = np.concatenate([0 * features[:, :PROBE_FEATURES], features[:, PROBE_FEATURES:]], axis=1)
    assert np.array_equal(judge.risks(features), judge.risks(blanked))


def test_requested_repeats_teach_the_judge_nothing():
    clues, changed = clues_for(OUTCOMES, -1), clues_for(OUTCOMES, -1)
    clues[0].asked_for[60:] = changed[0].asked_for[60:] = True
    changed[0].features[60:] += 80
    one, other = (fit_judge(OUTCOMES, each).risks(clues[1].features) for each in (clues, changed))
    assert np.array_equal(one, other)

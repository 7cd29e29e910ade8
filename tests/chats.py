"""Events for a chat that no model wrote."""

from degentui.records import events
from degentui.records.settings import Sampling

OPENED = events.Opened(
    events.ScoredBy("owner/some-model", None, "a-probe", "frozen", 3, 0.9), Sampling(), "cpu", 2048
)


def written(branch, tokens, scores=None, start=0):
    scores = scores or [0.1] * len(tokens)
    for index, (text, score) in enumerate(zip(tokens, scores, strict=True), start):
        yield events.Sampled(branch, index, index, text, -0.5, 0.02)
        yield events.Scored(branch, index, score, score, score)


def turn(branch, prompt, tokens, scores=None):
    return [events.Asked(prompt, 10), *written(branch, tokens, scores), events.Finished(branch, "eos")]

"""degentui's own recovery, through the engine."""

from collections.abc import Iterator

from benchmarks.recovery.cases import Case, Result
from degentui.engine.engine import Engine
from degentui.engine.watched import Watched
from degentui.records import events
from degentui.records.commands import Resample
from degentui.records.settings import SamplingChoice
from degentui.repetition.alarm import first_alarm, locate
from degentui.repetition.evidence import reply_clues


def run_fix(watched: Watched, case: Case, steer: float = 0) -> Result:
    """Until its alarm a guarded reply is the unguarded one, so it starts there, and counts those tokens."""
    engine = Engine(
        watched, SamplingChoice(), on_loop="fix", steer=steer, history=[*_to_alarm(watched, case)]
    )
    reply = engine.run(Resample())
    logprobs = reply.logprobs
    if steer:  # those are the steered model's
        logprobs = watched.read(watched.prompt(case.example.row.record.chat), reply.token_ids, True).logprobs
    new = logprobs[min(rewind.keep for rewind in reply.rewinds) :]
    return Result(
        case.number, reply.text, reply.token_ids, reply.finish, new, reply.tokens_sampled, reply.remedy
    )


def _to_alarm(watched: Watched, case: Case) -> Iterator[events.Event]:
    """With no alarm before it, the token limit raises one."""
    example = case.example
    ids, texts = example.reply_ids, example.texts(watched.model)
    readings = watched.read(watched.prompt(example.row.record.chat), ids, probabilities=False).readings
    risks = watched.rule.risks(reply_clues(example.prompt, ids, texts, readings))
    end = (first_alarm(risks, watched.rule.threshold) or len(ids) - 1) + 1
    yield events.Opened(watched.scored_by, case.sampling)
    yield events.Asked(example.prompt, len(example.prompt_ids))
    for at in range(end):
        yield events.Sampled(0, at, ids[at], texts[at], logprob=0, seconds=0)
        yield events.Scored(0, at, *readings[at], risks[at])
    yield events.Alarmed(0, end - 1, None, locate(ids[:end], texts[:end]))
    yield events.Finished(0, "loop")

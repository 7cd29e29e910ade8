"""The usual remedies, in batches."""

from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace
from torch import Tensor

from benchmarks.recovery.cases import CAP, Case, Result
from degentui.engine.batch import Draft, write_batches
from degentui.model.loading import Model
from degentui.model.sampling import lowered
from degentui.model.text import Detokenizer
from degentui.records.settings import DEFAULT_TEMPERATURE
from degentui.repetition.echoes import echoes

BATCH = 50
ALWAYS_ON = ("penalty", "dry")
DRY_BREAKERS = '\n:"*'  # its default ones: a match does not reach back past them


def boost(_model: Model, case: Case) -> Draft:
    """The authors' remedy: at the alarm, carry on at temperature 1.5."""
    written = case.example.reply_ids[: None if case.alarm_at is None else case.alarm_at + 1]
    return Draft(case.number, case.example.prompt_ids, replace(case.sampling, temperature=1.5), written)


def penalty(_model: Model, case: Case) -> Draft:
    return Draft(case.number, case.example.prompt_ids, replace(case.sampling, repetition_penalty=1.2))


def dry(model: Model, case: Case) -> Draft:
    prompt_ids = case.example.prompt_ids

    def breaks(token_id: int) -> bool:
        return any(mark in model.tokenizer.decode(token_id) for mark in DRY_BREAKERS)

    def adjust(logits: Tensor, reply_ids: list[int]) -> Tensor:
        ids = prompt_ids + reply_ids
        lengths = echoes(ids, shortest=2)
        longest = max(lengths.values(), default=0)
        reach = next((back for back in range(longest) if breaks(ids[-1 - back])), longest)
        matches = {token: min(length, reach) for token, length in lengths.items() if not breaks(token)}
        return lowered(logits, {token: 0.8 * 1.75 ** (n - 2) for token, n in matches.items() if n >= 2})

    return Draft(case.number, prompt_ids, case.sampling, adjust=adjust)


def regenerate(_model: Model, case: Case) -> Draft:
    """One more try from the start, and warm, since a greedy one would be the same."""
    return Draft(
        case.number, case.example.prompt_ids, replace(case.sampling, temperature=DEFAULT_TEMPERATURE)
    )


BASELINES: dict[str, Callable[[Model, Case], Draft]] = {
    each.__name__: each for each in (boost, penalty, dry, regenerate)
}


def run_baseline(name: str, model: Model, cases: Sequence[Case]) -> Iterator[Result]:
    by_number = {case.number: case for case in cases}

    def result(draft: Draft) -> Result:
        case, text = by_number[draft.number], "".join(map(Detokenizer(model).add, draft.reply_ids))
        first_try = len(case.example.reply_ids) if case.alarm_at is None else case.alarm_at + 1
        sampled = len(draft.reply_ids) + (first_try if name == "regenerate" else 0)
        return Result(draft.number, text, draft.reply_ids, draft.finish or "length", draft.logprobs, sampled)

    drafts = [BASELINES[name](model, case) for case in cases]
    yield from (result(draft) for draft in drafts if len(draft.reply_ids) >= CAP)
    drafts = [draft for draft in drafts if len(draft.reply_ids) < CAP]
    drafts.sort(key=lambda draft: len(draft.prompt_ids + draft.reply_ids))  # like lengths need little padding
    size = BATCH // 4 if name == "boost" else BATCH  # whose lengths differ most
    for finished in write_batches(model, drafts, size):
        yield from map(result, finished)

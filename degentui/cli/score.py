"""`degentui score`"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from degentui.cli import options, source
from degentui.cli.console import reporting, tell
from degentui.corpus.findings import render_summary
from degentui.corpus.resumable import ResumableOutput
from degentui.corpus.rows import FieldMapping, Row, describe_textless, spooled_rows
from degentui.errors import UserError
from degentui.records.events import Emit, Notice, Progress
from degentui.records.generation import VERSION
from degentui.records.settings import LAPTOP_MODEL, ModelChoice

if TYPE_CHECKING:
    from degentui.engine.watched import Watched


def score(
    file: source.Source,
    output: options.Output,
    logprobs: Annotated[
        bool, typer.Option("--logprobs", help="Add each token's log-probability too.")
    ] = False,
    force: options.Force = False,
    prompt_field: source.PromptField = None,
    completion_field: source.CompletionField = None,
    model: options.Model = LAPTOP_MODEL,
    probe: options.Probe = None,
    fit: options.Fit = True,
    revision: options.Revision = None,
    device: options.Device = "auto",
    dtype: options.Dtype = "auto",
) -> None:
    """Add the probe's scores to replies that any engine wrote. Run it again to carry on after a kill."""
    rows = spooled_rows(file, ("completion",), FieldMapping(prompt_field, completion_field))
    settings = {
        "--model": model,
        "--revision": revision,
        "--probe": probe,
        "--fit": fit,
        "--logprobs": logprobs,
    }
    scored = ResumableOutput(output, rows, settings)
    scored.check(force, inputs=file)
    with reporting() as emit:
        emit(Progress("Starting torch"))
        from degentui.api import load_watched
        from degentui.cli.jobs import do_share
        from degentui.model.team import joining_team

        with joining_team() as team:
            if team.leads:
                tell_of_other_writers(rows, model)
            watched = load_watched(ModelChoice(model, revision, device, dtype), probe, emit, "bulk", fit)
            do_share(scored, force, team, lambda numbers: _score_rows(watched, rows, numbers, logprobs, emit))
    if team.leads:
        summary = _summary(rows, scored.records())
        scored.finish()
        print(summary)


def tell_of_other_writers(rows: Sequence[Row], model: str) -> None:
    """A model that a file names is only ever reported."""
    writers = Counter(row.record.model for row in rows if row.has_text)
    if others := {name: count for name, count in writers.items() if name and name != model}:
        names = ", ".join(list(others)[:3])
        tell(
            f"{sum(others.values()):,} replies were written by another model ({names}). "
            f"The scores are {model}'s reading of that text. --model chooses the reader."
        )


def _score_rows(
    watched: "Watched", rows: Sequence[Row], numbers: Sequence[int], logprobs: bool, emit: Emit
) -> Iterator[tuple[int, dict[str, Any]]]:
    from degentui.corpus.tokens import reply_ids, token_texts, with_tokens
    from degentui.engine.scoring import SCORE_KEYS, score_reply

    tokenizer = watched.model.tokenizer.backend_tokenizer
    total, done = sum(len(rows[number].record.completion or "") for number in numbers), 0
    for number in numbers:
        emit(Progress("Scoring", done, total))
        place, record, given = rows[number]
        fields = {key: value for key, value in given.items() if key not in SCORE_KEYS}
        if text := record.completion:
            ids = reply_ids(tokenizer, record)
            try:
                added = score_reply(watched, record, ids, token_texts(tokenizer, ids, text), logprobs)
                fields = with_tokens(fields, ids) | added
            except UserError as error:
                fields["score_error"] = str(error)
                emit(Notice(f"{place}: not scored, since {error}."))
            done += len(text)
        yield number, {"version": VERSION, **fields}


def _summary(rows: Sequence[Row], records: Iterator[dict[str, Any]]) -> str:
    from degentui.corpus.scored import scored_finding

    findings, replies, tokens, failures = [], 0, 0, 0
    for row, record in zip(rows, records, strict=True):
        failures += "score_error" in record
        if "risks" in record:
            replies, tokens = replies + 1, tokens + len(record["tokens"])
            findings.append(scored_finding(row.place, record))
    if textless := describe_textless(rows):
        tell(textless)
    if failures:
        tell(f"{failures:,} rows could not be scored. Each has a `score_error` that says why.")
    return render_summary([finding for finding in findings if finding], replies, tokens)

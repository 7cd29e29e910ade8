"""`degentui probe eval`"""

import json
from collections.abc import Sequence
from typing import Annotated, Literal

import msgspec
import typer

from degentui.cli import corpus_options as shared
from degentui.cli import options, source
from degentui.cli.console import reporting, tell
from degentui.cli.figures import describe_evaluation
from degentui.cli.score import tell_of_other_writers
from degentui.corpus.prompts import prompt_key
from degentui.corpus.rows import FieldMapping, Row, read_rows
from degentui.corpus.selection import at_most, check_finishes
from degentui.errors import UserError
from degentui.records.events import Progress
from degentui.records.settings import LAPTOP_MODEL, ModelChoice

SplitChoice = Literal["train", "validation", "test", "all"]


def evaluate(
    corpus: shared.Corpus,
    as_json: shared.AsJson = False,
    export: shared.Export = None,
    force: options.Force = False,
    split: Annotated[
        SplitChoice | None,
        typer.Option(help="Which rows.", show_default="test, if the corpus has that split"),
    ] = None,
    entropy: Annotated[
        bool, typer.Option(help="Measure the entropy rule, for which the whole model must run.")
    ] = True,
    cap: shared.Cap = None,
    limit: shared.Limit = None,
    prompt_field: source.PromptField = None,
    completion_field: source.CompletionField = None,
    model: options.Model = LAPTOP_MODEL,
    probe: options.Probe = None,
    revision: options.Revision = None,
    device: options.Device = "auto",
    dtype: options.Dtype = "auto",
) -> None:
    """Measure a probe beside the text rules, on replies to prompts that it was not fitted on."""
    shared.check_page(export, force)
    rows = _of_split(
        read_rows(corpus, ("completion",), FieldMapping(prompt_field, completion_field)), split, corpus
    )
    with reporting() as emit:
        check_finishes(rows, cap, emit)
        tell_of_other_writers(rows, model)
        emit(Progress("Starting torch"))
        from degentui.api import load_watched
        from degentui.training import evaluation
        from degentui.training.examples import to_examples

        watched = load_watched(ModelChoice(model, revision, device, dtype), probe, emit, "bulk", fit=False)
        if watched.probe is None:
            raise UserError(f"There is no probe to measure for {model}. Name one with --probe.")
        unseen = [row for row in rows if prompt_key(row.record) not in watched.probe.fitted_prompts]
        if not unseen:
            raise UserError(f"The probe was fitted on every prompt in {corpus}. Measure it on other ones.")
        if left_out := len(rows) - len(unseen):
            tell(f"Left out {left_out:,} rows whose prompts the probe was fitted on.")
        if not (examples := to_examples(watched.model, at_most(limit, unseen), cap, emit)):
            raise UserError(f"{corpus} has no reply that {model} can read. Choose another corpus.")
        if not any(example.outcome.kind == "runaway" for example in examples):
            tell(f"{corpus} has no runaway reply, so it shows false alarms but no recall.")
        if all(example.labels is None for example in examples):
            tell(
                f"{corpus} has no labelled token, since no reply has 256 tokens, so the gauge has no figures."
            )
        figures = evaluation.evaluate(watched, examples, entropy, emit)
    report = {"scored_by": msgspec.to_builtins(watched.scored_by), "left_out_as_fitted": left_out, **figures}
    print(json.dumps(report) if as_json else describe_evaluation(report))
    if export:
        from degentui.export.files import write_text
        from degentui.export.studies import evaluation_page

        write_text(export, evaluation_page(report, describe_evaluation(report)))


def _of_split(rows: Sequence[Row], split: SplitChoice | None, corpus: str) -> Sequence[Row]:
    present = {row.record.split for row in rows}
    split = split or ("test" if "test" in present else "all")
    if split == "all":
        return rows
    if split not in present:
        raise UserError(f"{corpus} has no {split} split. Choose another --split.")
    tell(f"Measuring the {split} split.")
    return [row for row in rows if row.record.split == split]

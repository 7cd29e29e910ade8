"""`degentui probe sweep`"""

import json
from typing import Annotated

import typer

from degentui.cli import corpus_options as shared
from degentui.cli import options, source
from degentui.cli.console import reporting
from degentui.cli.figures import describe_sweep
from degentui.corpus.rows import FieldMapping, read_rows
from degentui.corpus.selection import at_most, without_test
from degentui.errors import UserError
from degentui.records.events import Progress
from degentui.records.measures import DEGENERATING
from degentui.records.settings import LAPTOP_MODEL, ModelChoice, Recipe


def sweep(
    corpus: shared.Corpus,
    blocks: Annotated[
        str | None, typer.Option("--blocks", "--layers", help="Such as 10,14,28-31.", show_default="all")
    ] = None,
    lora: Annotated[
        bool, typer.Option("--lora", help="Also train each block with the write-up's recipe, which is slow.")
    ] = False,
    as_json: shared.AsJson = False,
    export: shared.Export = None,
    force: options.Force = False,
    limit: shared.Limit = None,
    prompt_field: source.PromptField = None,
    completion_field: source.CompletionField = None,
    model: options.Model = LAPTOP_MODEL,
    revision: options.Revision = None,
    device: options.Device = "auto",
    dtype: options.Dtype = "auto",
) -> None:
    """Compare blocks: fit a gauge at each on the training split, and measure it on the validation split."""
    shared.check_page(export, force)
    wanted = None if blocks is None else shared.parse_blocks(blocks)
    rows = at_most(
        limit, without_test(read_rows(corpus, ("completion",), FieldMapping(prompt_field, completion_field)))
    )
    with reporting() as emit:
        emit(Progress("Starting torch"))
        from degentui.model.loading import load_model, load_stock_model
        from degentui.training import sweep as sweeping
        from degentui.training.examples import to_examples
        from degentui.training.splits import labelled_splits
        from degentui.training.states import chosen_block

        choice = ModelChoice(model, revision, device, dtype)
        loaded = (
            load_stock_model(choice, emit, training=True) if lora else load_model(choice, emit, use="bulk")
        )
        chosen = [chosen_block(loaded, block) for block in wanted or range(len(loaded.blocks))]
        train, validation = labelled_splits(to_examples(loaded, rows, None, emit), corpus)
        if not any(example.labels is not None and example.labels.max() >= DEGENERATING for example in train):
            raise UserError(f"{corpus} has no loops to fit on: no label reaches {DEGENERATING}. Add some.")
        results = sweeping.sweep(loaded, chosen, train, validation, Recipe() if lora else None, emit)
    report = {"model": model, "train": len(train), "validation": len(validation), "blocks": results}
    print(json.dumps(report) if as_json else describe_sweep(report))
    if export:
        from degentui.export.files import write_text
        from degentui.export.studies import sweep_page

        write_text(export, sweep_page(report, describe_sweep(report)))

"""`degentui probe train`"""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

from degentui.cli import corpus_options as shared
from degentui.cli import options, source
from degentui.cli.console import reporting, tell
from degentui.cli.figures import describe_card
from degentui.corpus.output import check_folder
from degentui.corpus.resumable import describe_job
from degentui.corpus.rows import FieldMapping, read_rows
from degentui.corpus.selection import apart_from, at_most, check_finishes, without_test
from degentui.folders import CHECKPOINT
from degentui.records.events import Progress, ignore
from degentui.records.settings import LAPTOP_MODEL, ModelChoice, Recipe

WRITE_UP = Recipe()
MOST_CALIBRATED = 2000


def train(
    context: typer.Context,
    corpus: shared.Corpus,
    output: options.Output,
    block: shared.Block = None,
    start_from: Annotated[
        Path | None, typer.Option(help="A frozen probe's folder: training starts from its gauge and block.")
    ] = None,
    calibrate_on: Annotated[
        str | None,
        typer.Option(
            help="Unbalanced replies, short ones included, to set the alarm's thresholds on.",
            show_default="the validation split alone",
        ),
    ] = None,
    cap: shared.Cap = None,
    limit: shared.Limit = None,
    force: options.Force = False,
    rank: shared.Rank = WRITE_UP.rank,
    alpha: shared.Alpha = WRITE_UP.alpha,
    dropout: shared.Dropout = WRITE_UP.dropout,
    learning_rate: shared.LearningRate = WRITE_UP.learning_rate,
    batch_size: shared.BatchSize = WRITE_UP.batch_size,
    epochs: shared.Epochs = WRITE_UP.epochs,
    seed: shared.Seed = WRITE_UP.seed,
    prompt_field: source.PromptField = None,
    completion_field: source.CompletionField = None,
    model: options.Model = LAPTOP_MODEL,
    revision: options.Revision = None,
    device: options.Device = "auto",
    dtype: options.Dtype = "auto",
) -> None:
    """Train LoRA and the gauge as the write-up does, then fit the alarm. Run it again to carry on."""
    check_folder(output, force or (output / CHECKPOINT).exists())
    mapping = FieldMapping(prompt_field, completion_field)
    all_rows = read_rows(corpus, ("completion",), mapping)
    rows = at_most(limit, without_test(all_rows))
    extra = read_rows(calibrate_on, ("completion",), mapping) if calibrate_on else []
    extra = at_most(MOST_CALIBRATED, apart_from(all_rows, without_test(extra)))
    recipe = Recipe(rank, alpha, dropout, learning_rate, batch_size, epochs, seed)
    settings = {"--model": model, "--revision": revision, "--block": block, "--start-from": start_from}
    job = describe_job(rows, {**settings, "recipe": msgspec.to_builtins(recipe)})
    with reporting() as report:
        check_finishes([*rows, *extra], cap, report)
        report(Progress("Starting torch"))
        from degentui.model.loading import load_stock_model
        from degentui.model.team import joining_team
        from degentui.probe.folder import load_probe, save_probe
        from degentui.training.adapted import Training
        from degentui.training.checkpoint import Checkpoint
        from degentui.training.examples import to_examples

        start = load_probe(start_from) if start_from else None
        with joining_team() as team:
            emit = report if team.leads else ignore
            loaded = load_stock_model(ModelChoice(model, revision, device, dtype), emit, training=True)
            examples, extra_examples = (to_examples(loaded, each, cap, emit) for each in (rows, extra))
            training = Training(loaded, block, examples, corpus, recipe, team, start)
            checkpoint = Checkpoint(output, job)
            if force and team.leads:
                checkpoint.remove()
            team.wait()
            training.run(checkpoint, emit)
        if not team.leads:
            return
        probe = training.to_probe(extra_examples, emit)
    save_probe(probe.with_card(command=shared.command_line(context.obj)), output)
    checkpoint.remove()
    print(describe_card(probe.card))
    tell(f"Saved. Use it with: degentui chat --model {model} --probe {output}")

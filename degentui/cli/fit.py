"""`degentui probe fit`"""

from contextlib import suppress
from typing import Annotated

import typer

from degentui.cli import corpus_options as shared
from degentui.cli import options, source
from degentui.cli.console import reporting, tell
from degentui.cli.figures import describe_card
from degentui.corpus.output import check_folder
from degentui.corpus.rows import FieldMapping, read_rows
from degentui.corpus.selection import at_most, check_finishes, without_test
from degentui.errors import UserError
from degentui.records.events import Progress
from degentui.records.settings import LAPTOP_MODEL, ModelChoice


def fit(
    context: typer.Context,
    output: options.Output,
    corpus: Annotated[
        str | None,
        typer.Option(
            help="Replies, some of them loops. Any model's will do.",
            show_default="the bundled calibration text",
        ),
    ] = None,
    block: shared.Block = None,
    cap: shared.Cap = None,
    limit: shared.Limit = None,
    force: options.Force = False,
    prompt_field: source.PromptField = None,
    completion_field: source.CompletionField = None,
    model: options.Model = LAPTOP_MODEL,
    revision: options.Revision = None,
    device: options.Device = "auto",
    dtype: options.Dtype = "auto",
) -> None:
    """Fit a probe on the frozen model, and print its held-out figures."""
    check_folder(output, force)
    if corpus is None and (cap or limit or prompt_field or completion_field):
        raise UserError("--cap, --limit and the field options describe a corpus. Name one with --corpus.")
    rows = read_rows(corpus, ("completion",), FieldMapping(prompt_field, completion_field)) if corpus else []
    rows = at_most(limit, without_test(rows))
    with reporting() as emit:
        check_finishes(rows, cap, emit)
        emit(Progress("Starting torch"))
        from degentui.model.loading import load_model
        from degentui.probe.folder import save_probe
        from degentui.probe.store import keep_fitted
        from degentui.training.examples import to_examples
        from degentui.training.first_fit import first_fit
        from degentui.training.fit import fit_probe
        from degentui.training.states import chosen_block

        loaded = load_model(ModelChoice(model, revision, device, dtype), emit, use="bulk")
        chosen = chosen_block(loaded, block)
        if corpus:
            probe = fit_probe(loaded, chosen, to_examples(loaded, rows, cap, emit), corpus, emit)
        else:
            probe = first_fit(loaded, emit, block)
    probe = probe.with_card(command=shared.command_line(context.obj))
    save_probe(probe, output)
    if corpus is None and block is None:
        with suppress(UserError):  # it only saves a first launch from making the same probe again
            keep_fitted(probe, loaded)
    print(describe_card(probe.card))
    tell(f"Saved. Use it with: degentui chat --model {model} --probe {output}")

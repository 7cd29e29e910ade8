"""`degentui corpus label`"""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Annotated, Any

import typer

from degentui.cli import options, source
from degentui.cli.console import reporting, tell
from degentui.corpus.output import check_output, write_records
from degentui.corpus.rows import FieldMapping, Row, describe_textless, iter_rows
from degentui.errors import UserError
from degentui.records.events import Progress
from degentui.records.generation import VERSION
from degentui.records.measures import DEGENERATING, NGRAM, WINDOW
from degentui.records.settings import LAPTOP_MODEL

ROWS_A_REPORT = 1000


def label(
    file: source.Source,
    output: options.Output,
    window: Annotated[int, typer.Option(min=2, help="The tokens in a window.")] = WINDOW,
    ngram: Annotated[int, typer.Option(min=1, help="The tokens in an n-gram.")] = NGRAM,
    threshold: Annotated[
        float, typer.Option(help="A reply is degenerating if any of its labels reaches this.")
    ] = DEGENERATING,
    force: options.Force = False,
    prompt_field: source.PromptField = None,
    completion_field: source.CompletionField = None,
    model: Annotated[
        str,
        typer.Option(
            help="Whose tokenizer to count in: a hub id or a folder.", rich_help_panel=options.MODEL
        ),
    ] = LAPTOP_MODEL,
    revision: options.Revision = None,
) -> None:
    """Add the repetition label to each token of each reply. Loads a tokenizer, and no model."""
    from degentui.corpus.labelling import LabelRule, labelled
    from degentui.corpus.tokens import load_tokenizer

    if ngram >= window:
        raise UserError(f"A window of {window} tokens cannot repeat {ngram} of them. Lower --ngram.")
    if not 0 <= threshold <= 1:
        raise UserError(f"Labels run from 0 to 1. Give a --threshold in that range, not {threshold}.")
    check_output(output, force)
    rows = iter_rows(file, ("completion",), FieldMapping(prompt_field, completion_field))
    rows = chain([next(rows)], rows)  # a wrong file is refused before a tokenizer is fetched
    textless: list[Row] = []
    tokenizer, rule = load_tokenizer(model, revision), LabelRule(model, window, ngram, threshold)
    counts: Counter[str] = Counter()

    def records() -> Iterator[dict[str, Any]]:
        for done, (row, fields) in enumerate(labelled(rows, tokenizer, rule)):
            if done % ROWS_A_REPORT == 0:
                emit(Progress(f"Labelling, from row {done + 1:,}"))
            if not row.has_text:
                textless.append(row)
            else:
                counts["replies"] += 1
                counts["degenerating"] += fields["degenerating"]
                counts["short"] += len(fields["token_ids"]) < window
                counts["retokenised"] += row.record.token_ids not in (None, fields["token_ids"])
            yield {"version": VERSION, **fields}

    with reporting() as emit:
        write_records(output, records())
    if message := describe_textless(textless):
        tell(message)
    if counts["retokenised"]:
        tell(
            f"The `token_ids` of {counts['retokenised']:,} of the rows are not {model}'s, and were replaced. "
            "To keep them, name their model with --model."
        )
    print(
        f"Replies: {counts['replies']:,}. Degenerating: {counts['degenerating']:,}. "
        f"Under {window:,} tokens, so with no label: {counts['short']:,}."
    )

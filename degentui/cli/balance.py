"""`degentui corpus balance`"""

import random
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from degentui.cli import options, source
from degentui.cli.console import tell
from degentui.corpus.balancing import RATIO, SEED, Candidate, deal, downsample, to_candidate
from degentui.corpus.output import check_folder, write_records
from degentui.corpus.rows import FieldMapping, describe_textless, iter_rows
from degentui.corpus.spool import Spool
from degentui.corpus.tables import share, table
from degentui.errors import UserError
from degentui.records.generation import Split


def balance(
    file: source.Source,
    output: options.Output,
    ratio: Annotated[float, typer.Option(help="Clean replies to keep for each degenerating one.")] = RATIO,
    seed: Annotated[int, typer.Option(min=0, help="Picks the clean replies and the splits.")] = SEED,
    force: options.Force = False,
    prompt_field: source.PromptField = None,
    completion_field: source.CompletionField = None,
) -> None:
    """Downsample clean replies, and write train, validation and test splits to a folder."""
    if not ratio > 0:
        raise UserError(
            f"--ratio is the clean replies for each degenerating one. Give more than 0, not {ratio}."
        )
    check_folder(output, force)
    labelled, rng = _read_labelled(file, FieldMapping(prompt_field, completion_field)), random.Random(seed)
    kept = downsample(labelled, ratio, rng)
    splits = deal(kept, rng)
    for split, members in splits.items():
        write_records(output / f"{split}.jsonl", (member.record(split) for member in members))
    if len(labelled) < (1 + ratio) * sum(candidate.positive for candidate in labelled) - 0.5:
        tell(f"There are too few clean replies for 1:{ratio:g}, so all of them were kept.")
    if lacking := [split for split, members in splits.items() if not any(row.positive for row in members)]:
        tell(f"Too few prompts led to a loop: {' and '.join(lacking)} got none. Generate more replies.")
    print(_class_table("Class balance", {"before": labelled, "after": kept}), end="\n\n")
    print(_class_table("Split", {str(split): members for split, members in splits.items()}), end="\n\n")
    print(_source_table(splits, kept))


def _read_labelled(file: str, mapping: FieldMapping) -> list[Candidate]:
    labelled, textless, short = [], [], 0
    kept: Spool[dict[str, Any]] = Spool()
    for number, row in enumerate(iter_rows(file, ("completion", "labels"), mapping)):
        if candidate := to_candidate(number, row, kept):
            labelled.append(candidate)
        elif row.has_text:
            short += 1
        else:
            textless.append(row)
    if not labelled:
        raise UserError(
            f"{file} has no labelled token: every reply is shorter than the label's window. "
            "Generate longer replies, or run `degentui corpus label` with a smaller --window."
        )
    if not any(candidate.positive for candidate in labelled):
        raise UserError(
            f"{file} has no loops: none of its {len(labelled):,} labelled replies is degenerating. "
            "Generate more or longer replies, at a lower temperature."
        )
    if message := describe_textless(textless):
        tell(message)
    if dropped := short + len(textless):
        tell(f"Dropped for having no label: {dropped:,} of {dropped + len(labelled):,} rows.")
    return labelled


def _class_table(title: str, groups: dict[str, list[Candidate]]) -> str:
    rows = [(title, "replies", "degenerating", "clean", "ratio")]
    for name, members in groups.items():
        total, positive = len(members), sum(member.positive for member in members)
        ratio = f"1:{(total - positive) / positive:.1f}" if positive else "-"
        rows.append((name, f"{total:,}", share(positive, total), share(total - positive, total), ratio))
    return table(rows, "<>>>>")


def _source_table(splits: dict[Split, list[Candidate]], kept: Sequence[Candidate]) -> str:
    columns = [Counter(member.source for member in members) for members in (*splits.values(), kept)]
    loops = Counter(member.source for member in kept if member.positive)
    rows = [
        (name, *(share(column[name], column.total()) for column in columns), f"{loops[name]:,}")
        for name, _ in columns[-1].most_common()
    ]
    return table([("Source", *splits, "all", "degenerating"), *rows], "<>>>>>")

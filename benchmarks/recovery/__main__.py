"""The command. Results are kept in a folder, so a run carries on where the last one stopped."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.recovery import report
from benchmarks.recovery.baselines import ALWAYS_ON, BASELINES, run_baseline
from benchmarks.recovery.cases import Case, Result, keep, kept_results, read_cases, undone
from benchmarks.recovery.fixing import run_fix
from degentui.api import load_watched
from degentui.engine.watched import Watched
from degentui.records.settings import LAPTOP_MODEL, ModelChoice

STEER = 0.1
HEALTHY_REPLIES = 150  # that set the line for gibberish
METHODS = ("fix", "fix-steered", *BASELINES)
ALL = ",".join(METHODS)

Scored = Annotated[Path, typer.Argument(help="Unguarded replies with a cap of 768, from `degentui score`.")]
Methods = Annotated[str, typer.Option(help="Those to run now. The table has all that have results.")]

app = typer.Typer(add_completion=False)


@app.command()
def runaways(scored: Scored, folder: Path, methods: Methods = ALL, count: int = 100) -> None:
    """How often each method finishes a reply that ran away."""
    watched = load_watched(ModelChoice(LAPTOP_MODEL))
    cases = read_cases(watched.model, scored)
    healthy, looped = (
        [each for each in cases if each.example.outcome.kind == kind] for kind in ("healthy", "runaway")
    )
    results = _results(watched, looped[:count], folder, methods)
    path = folder / "healthy.jsonl"
    keep((_unguarded(watched, case, logprobs=True) for case in undone(healthy[:HEALTHY_REPLIES], path)), path)
    line = report.gibberish_line(list(kept_results(path).values()))
    print(
        f"Gibberish is a mean log-probability of {line:.2f} or less.\n\n{report.runaway_table(results, line)}"
    )


@app.command()
def maths(scored: Scored, folder: Path, methods: Methods = ALL) -> None:
    """What each method does to ordinary replies. Each row needs a numeric `answer`."""
    watched = load_watched(ModelChoice(LAPTOP_MODEL))
    cases = read_cases(watched.model, scored)
    unguarded = {"unguarded": [_unguarded(watched, case) for case in cases]}
    print(report.maths_table(unguarded | _results(watched, cases, folder, methods), cases))


def _results(watched: Watched, cases: Sequence[Case], folder: Path, methods: str) -> dict[str, list[Result]]:
    folder.mkdir(parents=True, exist_ok=True)
    for name in filter(None, methods.split(",")):
        if name not in METHODS:
            raise typer.BadParameter(f"{name} is not one of {', '.join(METHODS)}")
        keep(_run(watched, name, undone(cases, folder / f"{name}.jsonl")), folder / f"{name}.jsonl")
    kept = {name: kept_results(folder / f"{name}.jsonl") for name in METHODS}
    return {
        name: [own[case.number] for case in cases if case.number in own] for name, own in kept.items() if own
    }


def _run(watched: Watched, name: str, cases: Sequence[Case]) -> Iterator[Result]:
    touched = [case for case in cases if name in ALWAYS_ON or case.troubled]
    yield from (_unguarded(watched, case) for case in cases if not (name in ALWAYS_ON or case.troubled))
    if name in BASELINES:
        yield from run_baseline(name, watched.model, touched)
    else:
        yield from (run_fix(watched, case, STEER if name == "fix-steered" else 0) for case in touched)


def _unguarded(watched: Watched, case: Case, logprobs: bool = False) -> Result:
    record, ids = case.example.row.record, case.example.reply_ids
    read = watched.read(watched.prompt(record.chat), ids, probabilities=True).logprobs if logprobs else []
    return Result(case.number, record.completion or "", ids, record.finish, read, len(ids))


app()

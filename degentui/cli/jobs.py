"""What the long commands share: carrying on after a kill, and splitting rows between processes."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from degentui.cli.console import tell
from degentui.corpus.resumable import ResumableOutput
from degentui.model.team import Team

Work = Callable[[Sequence[int]], Iterable[tuple[int, dict[str, Any]]]]


def do_share(output: ResumableOutput, force: bool, team: Team, work: Work) -> None:
    """`work` turns row numbers into records. Returns once every process has done its share."""
    if team.leads:
        output.begin(force)
    team.wait()
    pending = output.pending()
    team.wait()  # nobody may add a row while another still looks
    if team.leads and (done := output.count - len(pending)):
        tell(f"Carrying on: {done:,} of {output.count:,} rows are done.")
    for number, record in work(team.share(pending)):
        output.add(number, record, team.rank)
    team.wait()

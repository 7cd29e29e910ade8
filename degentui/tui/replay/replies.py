"""A file of records: the list of its replies, and the player for one of them."""

from collections.abc import Sequence
from pathlib import Path

from degentui.corpus.replies import FILTERS, Entry, columns_for
from degentui.tui.action_screen import ActionScreen
from degentui.tui.actions import Action
from degentui.tui.list_screen import CLOSING_ACTIONS, LIST_ACTIONS, ListScreen
from degentui.tui.replay.outcomes import Score
from degentui.tui.replay.player import PLAYER_ACTIONS, PlayerScreen

SCORE = Action("score", "S", "Score the file with a model, into a new file, and open that", bar="score")
SEARCH_HINT = "Search by words, or such as  source:math  tokens>500  peak>0.8  alarm:no"


def offer_to_score(screen: ActionScreen) -> str:
    key = screen.actions["score"].key
    return f"Not scored by a probe, so these are text measures. {key} runs `degentui score`."


class RepliesScreen(ListScreen):
    ACTIONS = (
        *LIST_ACTIONS,
        Action("filter", "f", f"Show all replies, or those {'; '.join(FILTERS)}", bar="filter"),
        SCORE,
        Action("export-list", "e", "Write the listed replies as an HTML report", bar="export"),
        *CLOSING_ACTIONS,
    )

    def __init__(self, source: str, entries: Sequence[Entry]) -> None:
        super().__init__(Path(source).name, entries, columns_for(entries))
        self._source, self._filter = source, ""
        self._unscored = any(entry.completion and not entry.scored for entry in entries)

    def applies(self, name: str) -> bool:
        return self._unscored if name == "score" else super().applies(name)

    def filtered(self) -> Sequence[Entry]:
        return list(filter(FILTERS[self._filter], self.items)) if self._filter else self.items

    def describe(self) -> list[str]:
        if self.search.has_focus:
            return [SEARCH_HINT]
        loops = sum(entry.alarm_at is not None for entry in self.listing.items)
        line = f"Replies {self._filter}." if self._filter else f"With a loop: {loops:,} of these."
        return [line, *([offer_to_score(self)] if self._unscored else [])]

    def open(self, item: Entry) -> None:
        player = ReplyScreen(self._source, self.listing.items, self.listing.index)
        self.app.push_screen(player, lambda _: self.listing.go_to(player.index))

    def action_filter(self) -> None:
        names = ["", *FILTERS]
        self._filter = names[(names.index(self._filter) + 1) % len(names)]
        self.select()

    def action_score(self) -> None:
        self.app.exit(Score(self._source))

    def action_export_list(self) -> None:
        from degentui.export.files import export_report, free_name

        name = Path(self._source).name
        export_report(name, self.listing.items, path := free_name(name.partition(".")[0], ".html"))
        self.news = f"Wrote {path.absolute()}"


class ReplyScreen(PlayerScreen):
    """The next reply is the list's next row."""

    ACTIONS = (*PLAYER_ACTIONS, SCORE, *CLOSING_ACTIONS)

    def __init__(self, source: str, entries: Sequence[Entry], index: int) -> None:
        super().__init__(entries[index].open())
        self._source, self._entries, self.index = source, entries, index

    def applies(self, name: str) -> bool:
        return not self._entries[self.index].scored if name == "score" else super().applies(name)

    def describe_place(self) -> str:
        return f"{self.recording.title} · {self.index + 1:,} of {len(self._entries):,}"

    def describe_file(self) -> str:
        return offer_to_score(self) if self.applies("score") else ""

    def action_other_reply(self, step: int) -> None:
        self.index = min(max(self.index + step, 0), len(self._entries) - 1)
        self.load(self._entries[self.index].open())

    def action_score(self) -> None:
        self.app.exit(Score(self._source))

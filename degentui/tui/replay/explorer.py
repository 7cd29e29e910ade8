"""The screen of `explore`: a reply's heatmap, over the places of its tokens in the hidden space."""

from rich.text import Text
from textual.app import ComposeResult

from degentui.corpus.projections import Projections
from degentui.records.measures import name_of
from degentui.tui.actions import Action
from degentui.tui.app import app_of
from degentui.tui.cursor import PROMPT, Cursor
from degentui.tui.list_screen import CLOSING_ACTIONS
from degentui.tui.replay.player import MOVES, PLAYING, PlayerScreen
from degentui.tui.replay.scatters import Panels

TITLES = ("First two components, and variance explained", "First component, block by block")


class ExploreScreen(PlayerScreen):
    ACTIONS = (
        *PLAYING,
        Action("figure", "f,tab", "Switch between the scatters and the first component", bar="figure"),
        Action("more-blocks", "b", "The blocks that did not fit", bar="more blocks"),
        *MOVES,
        Action("export-figures", "e", "Write both figures as an HTML file", bar="export"),
        *CLOSING_ACTIONS,
    )

    def __init__(self, projections: Projections) -> None:
        super().__init__(projections.recordings[0])
        self._projections, self._index = projections, 0
        self.panels = Panels(projections)
        self.transcript.measure = projections.usual_measure

    def compose(self) -> ComposeResult:
        yield from (self.top_bar, self.transcript, self.panels, self.status, self.key_bar)

    def on_resize(self) -> None:
        self.call_after_refresh(self.update)

    def applies(self, name: str) -> bool:
        return self.panels.pages > 1 if name == "more-blocks" else super().applies(name)

    def show_meters(self, at: Cursor | None = None) -> None:
        super().show_meters(at)
        measure, token, look = self.transcript.measure, self.at.token, app_of(self).look
        self.panels.show(
            measure, None if token == PROMPT else self._projections.first_points[self._index] + token
        )
        self.panels.border_title = TITLES[self.panels.across_blocks]
        levels = ((f" ■ {level.start:g}", level.bar) for level in look.heat)
        self.panels.border_subtitle = Text.assemble(f"{name_of(self.reply, measure)}, from 0 to 1:", *levels)

    def describe_place(self) -> str:
        return f"{self.recording.title} · {self._index + 1} of {len(self._projections.recordings)}"

    def action_other_reply(self, step: int) -> None:
        self._index = (self._index + step) % len(self._projections.recordings)
        self.load(self._projections.recordings[self._index])

    def action_figure(self) -> None:
        self.panels.across_blocks = not self.panels.across_blocks

    def action_more_blocks(self) -> None:
        self.panels.page += 1

    def action_export_figures(self) -> None:
        from degentui.export.files import free_name, write_text
        from degentui.export.geometry import geometry_page

        write_text(path := free_name(self._projections.title, ".html"), geometry_page(self._projections))
        self.news = f"Wrote {path.absolute()}"

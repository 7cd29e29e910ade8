"""The write-up's Figures 8 and 9 in braille dots, with one token marked in every panel."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from rich.cells import set_cell_size
from rich.style import Style
from rich.text import Text

from degentui.corpus.projections import Panel, Projections, Variant
from degentui.records.measures import DEGENERATING, Measure
from degentui.tui.lines import Lines
from degentui.tui.theme import Theme

Array = NDArray[np.float64]
Cells = list[list[tuple[str, str]]]  # each a character and its colour

DOTS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])  # a braille cell's bits, by row and column
BRAILLE = 0x2800
LEAST_WIDTH, LEAST_HEIGHT = 24, 6
LINES_DRAWN = 40  # more would fill every dot
MARK, HOT = "X", "#"


class Panels(Lines):
    def __init__(self, projections: Projections) -> None:
        super().__init__()
        self._projections = projections
        self.across_blocks = False  # Figure 9
        self.page = 0
        self._measure: Measure = "score"
        self._point: int | None = None
        self._values = lru_cache(projections.values)
        self._scatter, self._lines_of = lru_cache(64)(self._draw_scatter), lru_cache(8)(self._draw_lines)

    def show(self, measure: Measure, point: int | None) -> None:
        self._measure, self._point = measure, point
        self.redraw()

    @property
    def pages(self) -> int:
        return 1 if self.across_blocks else -(-len(self._projections.blocks) // self._blocks_a_page)

    @property
    def _across(self) -> int:
        """Panels side by side. As even as may be, so that no row is nearly empty."""
        count = len(self._projections.blocks)
        return -(-count // -(-count // max(self.size.width // LEAST_WIDTH, 1)))

    @property
    def _blocks_a_page(self) -> int:
        rows = self.size.height // (LEAST_HEIGHT * len(self._projections.variants))
        return self._across * max(rows, 1)

    def draw(self) -> list[Text]:
        if self.size.width < LEAST_WIDTH or self.size.height < 4:
            return []
        variants = self._projections.variants
        if self.across_blocks:
            height = self.size.height // len(variants)
            return [line for variant in variants for line in self._figure_9(variant, self.size.width, height)]
        blocks = self._projections.blocks[self.page % self.pages * self._blocks_a_page :][
            : self._blocks_a_page
        ]
        rows = [blocks[at : at + self._across] for at in range(0, len(blocks), self._across)]
        size = self.size.width // self._across - 2, self.size.height // (len(rows) * len(variants))
        lines: list[Text] = []
        for row in rows:
            for variant in variants:
                drawn = [self._figure_8(block, variant, *size) for block in row]
                lines += map(Text.styled(" │", self.look.muted).join, zip(*drawn, strict=True))
        return lines

    def _figure_8(self, block: int, variant: Variant, width: int, height: int) -> list[Text]:
        panels = self._projections.panels
        found = (at for at, each in enumerate(panels) if (each.block, each.variant) == (block, variant))
        if (number := next(found, None)) is None:
            note = self._heading(f"block {block}: past the adapter", width)
            return [note, *[Text(" " * width)] * (height - 1)]
        cells, x, y = self._scatter(number, width, height - 1, self._measure, self.look)
        marks = [] if self._point is None else [(x[self._point], y[self._point])]
        return [self._heading(_describe(panels[number]), width), *self._marked(cells, marks)]

    def _figure_9(self, variant: Variant, width: int, height: int) -> list[Text]:
        cells, blocks, columns, y = self._lines_of(variant, width, height - 1, self._measure, self.look)
        marks = [] if self._point is None else list(zip(columns, y[:, self._point], strict=True))
        heading = ""
        for block, column in zip(blocks, columns, strict=True):
            name = str(block) if heading else f"{block} {variant}"
            heading = heading.ljust(min(int(column) // 2, width - len(name))) + name
        return [self._heading(heading, width), *self._marked(cells, marks)]

    def _heading(self, text: str, width: int) -> Text:
        return Text.styled(set_cell_size(text, width), f"bold {self.look.text}")

    def _marked(self, cells: Cells, marks: Sequence[tuple[float, float]]) -> list[Text]:
        mark = MARK, str(Style(color=self.look.accent, bold=True, reverse=True))
        rows = [list(row) for row in cells]
        for x, y in marks:
            rows[int(y) // 4][int(x) // 2] = mark
        return [Text.assemble(*row) for row in rows]

    def _draw_scatter(
        self, number: int, width: int, height: int, measure: Measure, look: Theme
    ) -> tuple[Cells, Array, Array]:
        first, second = self._projections.panels[number].points()
        x, y = _scaled(first, 2 * width), _scaled(-second, 4 * height)
        return _dots(x, y, self._values(measure), width, height, look), x, y

    def _draw_lines(
        self, variant: Variant, width: int, height: int, measure: Measure, look: Theme
    ) -> tuple[Cells, list[int], Array, Array]:
        blocks, firsts = self._projections.across_blocks(variant)
        columns, y = np.linspace(0, 2 * width - 1, len(blocks)), _scaled(-firsts, 4 * height)
        drawn = np.random.default_rng(0).permutation(y.shape[1])[:LINES_DRAWN]
        across = np.arange(2 * width if len(blocks) > 1 else 1, dtype=float)
        heights = np.concatenate([np.interp(across, columns, y[:, point]) for point in drawn])
        values = self._values(measure)[drawn].repeat(len(across))
        return _dots(np.tile(across, len(drawn)), heights, values, width, height, look), blocks, columns, y


def _describe(panel: Panel) -> str:
    return f"{panel.name} {panel.explained[0]:.0%}+{panel.explained[1]:.0%}"


def _scaled(values: Array, dots: int) -> Array:
    return np.asarray((values - values.min()) / (np.ptp(values) or 1) * (dots - 1))


def _dots(x: Array, y: Array, values: Array, width: int, height: int, look: Theme) -> Cells:
    """A cell has one colour: that of its points' mean."""
    across, down = x.astype(int), y.astype(int)
    cell, known, bits = (
        down // 4 * width + across // 2,
        ~np.isnan(values),
        np.zeros(width * height, dtype=int),
    )
    np.bitwise_or.at(bits, cell, DOTS[down % 4, across % 2])
    counts, sums = (np.bincount(cell[known], weights, len(bits)) for weights in (None, values[known]))

    def drawn(dots: int, count: int, total: float) -> tuple[str, str]:
        colour = look.level(total / count).bar if count else look.muted
        if count and colour == "default" and total / count >= DEGENERATING:  # a theme with no colours
            return HOT, colour
        return (chr(BRAILLE + dots), colour) if dots else (" ", "")

    cells = list(map(drawn, bits.tolist(), counts.tolist(), sums.tolist()))
    return [cells[at : at + width] for at in range(0, len(cells), width)]

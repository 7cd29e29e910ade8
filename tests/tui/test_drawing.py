from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from degentui.tui import meters
from degentui.tui.theme import load_theme
from degentui.tui.wrapping import wrap

DARK = load_theme("dark")


@given(st.text("ab \n漢🙂\u0301", max_size=80), st.integers(2, 12), st.integers(0, 80))
def test_wrapping_loses_nothing_fits_and_can_go_on_from_its_last_row(text, width, cut):
    spans = list(wrap(text, width))
    assert "".join(text[start:end] for start, end in spans) == text.replace("\n", "")
    assert all(cell_len(text[start:end].removesuffix(" ")) <= width for start, end in spans)
    *settled, (last_start, _) = wrap(text[:cut], width)
    assert [*settled, *wrap(text, width, last_start)] == spans


def test_the_bar_passes_its_mark_just_when_the_value_does():
    bars = [meters.bar(value, 0.8, 11, "red", DARK).plain for value in (0, 0.4, 0.8, 0.9, 1)]
    assert bars == ["        ┊  ", "████    ┊  ", "████████┊  ", "████████┊█ ", "████████┊██"]


@given(st.lists(st.integers(0, 8), max_size=60), st.integers(0, 60))
def test_a_trace_that_grew_is_that_of_the_whole(eighths, cut):
    values, grown, whole = [each / 8 for each in eighths], meters.Trace(), meters.Trace()
    grown.follow(growing := values[:cut])
    growing += values[cut:]
    grown.follow(growing)
    whole.follow(values)
    assert grown.draw(9, 2, DARK) == whole.draw(9, 2, DARK)

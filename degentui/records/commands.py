"""What a screen or a script can tell the engine."""

from msgspec import Struct

from degentui.records.events import Event
from degentui.records.settings import OnLoop, SamplingChoice


class Ask(Struct, frozen=True):
    prompt: str
    sampling: SamplingChoice = SamplingChoice()
    turn: int | None = None  # an earlier turn, whose prompt this one takes the place of
    start: str = ""  # of the reply, which the model goes on from


class Halt(Struct, frozen=True):
    pass


class CarryOn(Struct, frozen=True):
    """Go on with the last reply, whether it was paused, halted or cut at the token limit."""


class Hotter(Struct, frozen=True):
    """Raise the temperature, and go on if the reply is paused."""


class Cooler(Struct, frozen=True):
    pass


class Tune(Struct, frozen=True):
    """Applies from the next token. None leaves a setting as it is."""

    sampling: SamplingChoice = SamplingChoice()
    on_loop: OnLoop | None = None
    threshold: float | None = None


class NewChat(Struct, frozen=True):
    history: tuple[Event, ...] = ()  # of a saved chat, to carry on


class SetSystem(Struct, frozen=True):
    text: str | None


class OnTurn(Struct, frozen=True, kw_only=True):
    """Acts on one turn's reply. The turns after it leave the screen, and stay in their branch."""

    turn: int = -1


class Resample(OnTurn, frozen=True):
    """Get the reply out of its loop. One that has no loop starts again."""


class Regenerate(OnTurn, frozen=True):
    pass


class Diverge(OnTurn, frozen=True):
    """Sample another token in place of the one at `index`, and go on from it."""

    index: int


class Rewind(OnTurn, frozen=True):
    """Keep the first `keep` tokens, add those in `then`, and sample on with the settings as they are."""

    keep: int
    then: tuple[int, ...] = ()


class Edit(OnTurn, frozen=True):
    """Make `text` the start of the reply, and sample on."""

    text: str


class Switch(OnTurn, frozen=True):
    """Show the next or the previous attempt at this turn, and what followed it."""

    step: int


class Undo(OnTurn, frozen=True):
    """Go back to the attempt that this one replaced."""


Command = NewChat | SetSystem | Ask | Halt | CarryOn | Hotter | Cooler | Tune | OnTurn

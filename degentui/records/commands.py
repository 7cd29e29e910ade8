"""What a screen or a script can tell the engine."""

from msgspec import Struct

from degentui.records.settings import SamplingChoice


class Ask(Struct, frozen=True):
    prompt: str
    sampling: SamplingChoice = SamplingChoice()


class Halt(Struct, frozen=True):
    pass


class CarryOn(Struct, frozen=True):
    """Go on with the last reply, whether it was paused, halted or cut at the token limit."""


class Hotter(Struct, frozen=True):
    """Raise the temperature, and go on if the reply is paused."""


class Cooler(Struct, frozen=True):
    pass


class Resample(Struct, frozen=True):
    """Rewind the last reply to its loop's start (or its own, if it has no loop) and take another way."""


class Rewind(Struct, frozen=True):
    """Keep the first `keep` tokens of the last reply, and sample on with the settings as they are."""

    keep: int


class NewChat(Struct, frozen=True):
    pass


Command = NewChat | Ask | Halt | CarryOn | Hotter | Cooler | Resample | Rewind

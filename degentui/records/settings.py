"""What the user chooses: the model, how it samples, and what an alarm does."""

import datetime
from typing import Literal

from msgspec import Struct, structs

LAPTOP_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
DEFAULT_TEMPERATURE = 0.7
MAX_TEMPERATURE = 5.0

Dtype = Literal["auto", "bfloat16", "float32"]
Use = Literal["chat", "bulk"]  # a token at a time, or many at once
OnLoop = Literal["pause", "watch", "stop", "fix"]


class ModelChoice(Struct, frozen=True):
    name: str = LAPTOP_MODEL
    revision: str | None = None
    device: str = "auto"
    dtype: Dtype = "auto"


class Sampling(Struct, frozen=True):
    temperature: float = DEFAULT_TEMPERATURE
    top_p: float = 0.9
    top_k: int = 0  # 0 keeps every token
    repetition_penalty: float = 1.0
    max_tokens: int = 4096
    seed: int = 0
    thinking: bool | None = None  # None leaves it to the chat template
    date: datetime.date | None = None  # for a chat template that writes today's


class SamplingChoice(Struct, frozen=True):
    """The settings that the user named. None leaves one as it is."""

    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None
    seed: int | None = None
    thinking: bool | None = None

    def over(self, base: Sampling) -> Sampling:
        named = {name: value for name, value in structs.asdict(self).items() if value is not None}
        return structs.replace(base, **named)


class Recipe(Struct, frozen=True):
    """LoRA training, with the write-up's values."""

    rank: int = 16
    alpha: int = 32
    dropout: float = 0.05
    learning_rate: float = 1e-4
    batch_size: int = 8
    epochs: int = 1
    seed: int = 42

"""The settings that can change in mid-reply, as one line."""

from typing import get_args

from degentui.records.commands import Tune
from degentui.records.conversation import Conversation
from degentui.records.settings import MAX_TEMPERATURE, OnLoop, SamplingChoice

DIALS = ("temperature", "top-p", "alarm at", "on loop")
POLICIES: tuple[OnLoop, ...] = get_args(OnLoop)


def describe_dials(conversation: Conversation, chosen: int) -> str:
    sampling = conversation.sampling
    values = (
        f"{sampling.temperature:g}",
        f"{sampling.top_p:g}",
        f"{conversation.threshold:.2f}",
        conversation.on_loop,
    )
    named = (f"{name} {value}" for name, value in zip(DIALS, values, strict=True))
    return " ".join(f"[{text}]" if at == chosen else f" {text} " for at, text in enumerate(named))


def turned(conversation: Conversation, chosen: int, step: int) -> Tune:
    def stepped(value: float, size: float, least: float, most: float) -> float:
        return round(min(max(value + step * size, least), most), 5)

    match DIALS[chosen]:
        case "temperature":
            return Tune(SamplingChoice(stepped(conversation.sampling.temperature, 0.1, 0, MAX_TEMPERATURE)))
        case "top-p":
            return Tune(SamplingChoice(top_p=stepped(conversation.sampling.top_p, 0.05, 0.05, 1)))
        case "alarm at":
            return Tune(threshold=stepped(conversation.threshold, 0.05, 0.05, 1))
    return Tune(on_loop=POLICIES[(POLICIES.index(conversation.on_loop) + step) % len(POLICIES)])

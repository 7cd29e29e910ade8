"""The token cursor: where it is, and what the screen says of that token."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from degentui.records.measures import name_of, value_of
from degentui.records.printable import one_line
from degentui.records.reply import Reply

PROMPT = -1  # as a token: the turn's prompt, which comes before its reply's first token


class Cursor(NamedTuple):
    turn: int
    token: int

    def moved(self, step: int, turns: Sequence[Reply]) -> "Cursor":
        """One token on or back, across turns."""
        index = self.token + step
        if index < PROMPT and self.turn > 0:
            return end_of(self.turn - 1, turns)
        if index >= len(turns[self.turn].tokens) and self.turn + 1 < len(turns):
            return Cursor(self.turn + 1, PROMPT)
        return Cursor(self.turn, index).within(turns)

    def within(self, turns: Sequence[Reply]) -> "Cursor":
        turn = min(self.turn, len(turns) - 1)
        return Cursor(turn, max(min(self.token, len(turns[turn].tokens) - 1), PROMPT))


def end_of(turn: int, turns: Sequence[Reply]) -> Cursor:
    return Cursor(turn, len(turns[turn].tokens) - 1)


def describe_token(reply: Reply, index: int) -> list[str]:
    """Its figures, and the numbered alternatives."""
    if index == PROMPT:
        return [
            f"The prompt, which ends at token {reply.prompt_tokens:,}"
            if reply.prompt_tokens
            else "The prompt",
            "",
        ]
    figures = [f"Token {index:,} {_quoted(reply.tokens[index])}"]
    for measure in ("score", "label", "risk", "probability"):
        if (value := value_of(reply, measure, index)) is not None:
            shown = _percent(value) if measure == "probability" else f"{value:.2f}"
            figures.append(f"{name_of(reply, measure, index)} {shown}")
    numbered = enumerate(reply.alternatives[index], 1)
    others = [
        f"{number} {_quoted(each.text)} {_percent(math.exp(min(each.logprob, 0)))}"
        for number, each in numbered
    ]
    return ["   ".join(figures), "   ".join(others)]


def _quoted(text: str) -> str:
    return f'"{one_line(text)}"'


def _percent(probability: float) -> str:
    return f"{probability:.0%}" if probability >= 0.01 else f"{probability:.2%}"

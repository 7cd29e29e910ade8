"""The token cursor: where it is, and what the screen says of that token."""

import math
from collections.abc import Sequence
from typing import NamedTuple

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
        return [f"Your prompt, at token {reply.prompt_tokens:,} of the context"]
    figures = [f"Token {index:,} {_quoted(reply.tokens[index])}"]
    if index < len(reply.risks):
        name = "text measure" if reply.scores[index] is None else "score"
        figures += [] if (heat := reply.heats[index]) is None else [f"{name} {heat:.2f}"]
        figures.append(f"risk {reply.risks[index]:.2f}")
    figures.append(f"probability {_percent(reply.logprobs[index])}")
    numbered = enumerate(reply.alternatives[index], 1)
    others = [f"{number} {_quoted(each.text)} {_percent(each.logprob)}" for number, each in numbered]
    return ["   ".join(figures), "   ".join(others)]


def _quoted(text: str) -> str:
    return f'"{one_line(text.replace(chr(10), "↵"))}"'


def _percent(logprob: float) -> str:
    probability = math.exp(min(logprob, 0))
    return f"{probability:.0%}" if probability >= 0.01 else f"{probability:.2%}"

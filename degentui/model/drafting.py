"""Guessing the next few tokens from what followed the same words earlier."""

from collections.abc import Sequence

# (tokens matched, tokens guessed): a longer match is surer, and each guess adds about a tenth to a step.
GUESSES = ((6, 5), (3, 3), (2, 2))
LOOK_BACK = 2048


def draft(ids: Sequence[int]) -> list[int]:
    text = "".join(map(chr, ids[-LOOK_BACK:]))  # as a string, the search runs in C
    for matched, guessed in GUESSES:
        if (found := text.rfind(text[-matched:], 0, len(text) - 1)) >= 0:
            sequel = text[found + matched :]  # reaches the end, so a short cycle goes round again
            return [ord(token) for token in (sequel[:guessed] * guessed)[:guessed]]
    return []

"""The alarm's evidence along a reply, kept so that a rewind need not gather it all again."""

import copy

from degentui.records.reply import Reply
from degentui.repetition.evidence import Clues, Evidence, Token

SPACING = 128  # tokens between two copies of the evidence


class Trail:
    _tokens: list[Token]
    _evidence: Evidence
    _copies: list[Evidence]

    def __init__(self) -> None:
        self._start("")

    def resume(self, reply: Reply) -> None:
        """Moves to the end of the reply's scored tokens."""
        if reply.prompt != self._prompt:
            self._start(reply.prompt)
        tokens = list(zip(reply.token_ids, reply.tokens, reply.scores, reply.signals, strict=False))
        while self._tokens[: (kept := (len(self._copies) - 1) * SPACING)] != tokens[:kept]:
            self._copies.pop()
        self._tokens, self._evidence = tokens[:kept], copy.deepcopy(self._copies[-1])
        for token in tokens[kept:]:
            self.add(token)

    def add(self, token: Token) -> Clues:
        clues = self._evidence.add([token])
        self._tokens.append(token)
        if len(self._tokens) % SPACING == 0:
            self._copies.append(copy.deepcopy(self._evidence))
        return clues

    def _start(self, prompt: str) -> None:
        self._prompt, self._evidence = prompt, Evidence(prompt)
        self._tokens, self._copies = [], [Evidence(prompt)]

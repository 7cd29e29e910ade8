"""One attempt at answering a prompt."""

from dataclasses import dataclass, field

from degentui.records.events import Alarmed, Alternative, Finish, Opened, Rewound
from degentui.records.settings import Sampling


@dataclass(eq=False)
class Reply:
    branch: int
    prompt: str
    prompt_tokens: int
    sampling: Sampling  # as it stood when the attempt began
    parent: "Reply | None" = field(default=None, repr=False)  # the reply in the turn before
    replaced: "Reply | None" = field(default=None, repr=False)  # the attempt that it took the place of
    follower: "Reply | None" = field(default=None, repr=False)  # in the turn after, the one last shown
    opened: Opened | None = field(default=None, repr=False)  # the model and system prompt that wrote it
    token_ids: list[int] = field(default_factory=list)
    tokens: list[str] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    alternatives: list[tuple[Alternative, ...]] = field(default_factory=list)
    durations: list[float] = field(default_factory=list)
    scores: list[float | None] = field(default_factory=list)
    heats: list[float | None] = field(default_factory=list)  # the score, or else the text measure
    signals: list[float] = field(default_factory=list)
    risks: list[float] = field(default_factory=list)
    labels: list[float | None] = field(default_factory=list)  # they look ahead, so only a replay has them
    alarms: list[Alarmed] = field(default_factory=list)
    rewinds: list[Rewound] = field(default_factory=list)  # all that led to this attempt, in order
    temperature_changes: list[int] = field(default_factory=list)  # the first token after each
    tokens_sampled: int = 0  # this and `seconds` include the attempts before
    seconds: float = 0.0
    paused: bool = False
    finish: Finish | None = None
    error: str = ""

    @property
    def text(self) -> str:
        return "".join(self.tokens)

    @property
    def is_growing(self) -> bool:
        return self.finish is None and not self.paused

    @property
    def can_continue(self) -> bool:
        return self.paused or self.finish in ("halted", "length", "loop", "error")

    @property
    def remedy(self) -> int:
        """How many times in a row it has been rewound from a loop."""
        return self.rewinds[-1].remedy if self.rewinds else 0

    @property
    def standing_rewinds(self) -> list[Rewound]:
        """Those whose place is still in the text: no later one went back to it, or past it."""
        return [
            rewind
            for at, rewind in enumerate(self.rewinds)
            if all(rewind.keep < later.keep for later in self.rewinds[at + 1 :])
        ]

    def fork(self, branch: int, rewind: Rewound, sampling: Sampling) -> "Reply":
        keep = rewind.keep
        return Reply(
            branch,
            self.prompt,
            self.prompt_tokens,
            sampling,
            self.parent,
            replaced=self,
            token_ids=self.token_ids[:keep],
            tokens=self.tokens[:keep],
            logprobs=self.logprobs[:keep],
            alternatives=self.alternatives[:keep],
            durations=self.durations[:keep],
            scores=self.scores[:keep],
            heats=self.heats[:keep],
            signals=self.signals[:keep],
            risks=self.risks[:keep],
            alarms=[alarm for alarm in self.alarms if alarm.index < keep],
            rewinds=[*self.rewinds, rewind],
            temperature_changes=[at for at in self.temperature_changes if at < keep],
            tokens_sampled=self.tokens_sampled,
            seconds=self.seconds,
        )

"""A chat's state, built from its events. The engine and the screen each keep one."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from degentui.records import events
from degentui.records.events import Alarmed, Event, Finish, Message, Opened
from degentui.records.settings import Sampling


@dataclass(eq=False)
class Reply:
    """One attempt at answering a prompt."""

    branch: int
    prompt: str
    prompt_tokens: int
    sampling: Sampling  # as it stood when the attempt began
    token_ids: list[int] = field(default_factory=list)
    tokens: list[str] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    durations: list[float] = field(default_factory=list)
    scores: list[float | None] = field(default_factory=list)
    heats: list[float | None] = field(default_factory=list)  # the score, or else the text measure
    signals: list[float] = field(default_factory=list)
    risks: list[float] = field(default_factory=list)
    alarms: list[Alarmed] = field(default_factory=list)
    rewinds: list[int] = field(default_factory=list)  # how many tokens each one kept
    tokens_sampled: int = 0  # this and `seconds` include the attempts before
    seconds: float = 0.0
    paused: bool = False
    finish: Finish | None = None
    error: str = ""

    @property
    def text(self) -> str:
        return "".join(self.tokens)

    @property
    def can_continue(self) -> bool:
        return self.paused or self.finish in ("halted", "length", "loop", "error")

    def fork(self, branch: int, keep: int, sampling: Sampling) -> "Reply":
        return Reply(
            branch,
            self.prompt,
            self.prompt_tokens,
            sampling,
            token_ids=self.token_ids[:keep],
            tokens=self.tokens[:keep],
            logprobs=self.logprobs[:keep],
            durations=self.durations[:keep],
            scores=self.scores[:keep],
            heats=self.heats[:keep],
            signals=self.signals[:keep],
            risks=self.risks[:keep],
            alarms=[alarm for alarm in self.alarms if alarm.index < keep],
            rewinds=[*self.rewinds, keep],
            tokens_sampled=self.tokens_sampled,
            seconds=self.seconds,
        )


class Conversation:
    def __init__(self, history: Iterable[Event] = ()) -> None:
        self.opened: Opened | None = None
        self.sampling = Sampling()
        self.branches: list[Reply] = []  # every attempt, by branch number
        self.turns: list[Reply] = []  # the attempt that stands, for each turn
        for event in history:
            self.apply(event)

    @property
    def last(self) -> Reply | None:
        return self.turns[-1] if self.turns else None

    def messages(self, prompt: str, after_turns: int) -> list[Message]:
        """What the model reads when `prompt` follows that many turns."""
        messages = list(self.opened.preamble) if self.opened else []
        for turn in self.turns[:after_turns]:
            messages += [Message("user", turn.prompt), Message("assistant", turn.text)]
        return [*messages, Message("user", prompt)]

    def apply(self, event: Event) -> None:
        """Raises ValueError for an event that cannot follow the ones before it."""
        match event:
            case events.Opened():
                self.opened, self.sampling = event, event.sampling or Sampling()
            case events.Tuned():
                self.sampling = event.sampling
            case events.Asked():
                self.branches.append(
                    Reply(len(self.branches), event.prompt, event.prompt_tokens, self.sampling)
                )
                self.turns.append(self.branches[-1])
            case _:
                if self.last is None or self.last.branch != event.branch:
                    raise ValueError(f"branch {event.branch} is not the one being written")
                self._extend(self.last, event)

    def _extend(self, reply: Reply, event: Event) -> None:
        match event:
            case events.Rewound() if event.keep <= len(reply.tokens):
                self.branches.append(reply.fork(len(self.branches), event.keep, self.sampling))
                self.turns[-1] = self.branches[-1]
            case events.Sampled() if event.index == len(reply.tokens):
                reply.token_ids.append(event.token_id)
                reply.tokens.append(event.text)
                reply.logprobs.append(event.logprob)
                reply.durations.append(event.seconds)
                reply.tokens_sampled += 1
                reply.seconds += event.seconds
            case events.Scored() if event.index == len(reply.scores) < len(reply.tokens):
                reply.scores.append(event.score)
                reply.heats.append(event.text_measure if event.score is None else event.score)
                reply.signals.append(event.signal)
                reply.risks.append(event.risk)
            case events.Alarmed() if event.loop.start <= event.index < len(reply.risks):
                reply.alarms.append(event)
            case events.Paused():
                reply.paused = True
            case events.Continued():
                reply.paused, reply.finish, reply.error = False, None, ""
            case events.Finished():
                reply.paused, reply.finish, reply.error = False, event.finish, event.error
            case _:
                raise ValueError("its token index does not follow from the lines before")

"""A chat's state, built from its events. The engine and the screen each keep one.

Replies form a tree. Each follows a reply in the turn before, and `turns` is the path that is shown.
"""

from collections import defaultdict
from collections.abc import Iterable

from degentui.records import events
from degentui.records.events import Event, Message, Opened
from degentui.records.reply import Reply
from degentui.records.settings import OnLoop, Sampling

SUSPICION = 0.5  # of the threshold: a reply that has looped once is likely to again


class Conversation:
    def __init__(self, history: Iterable[Event] = ()) -> None:
        self.opened: Opened | None = None
        self.sampling = Sampling()
        self.on_loop: OnLoop = "watch"
        self.threshold = 1.0
        self.branches: list[Reply] = []  # every attempt, by branch number
        self.turns: list[Reply] = []
        self._attempts: defaultdict[Reply | None, list[Reply]] = defaultdict(list)  # by parent
        for event in history:
            self.apply(event)

    @property
    def last(self) -> Reply | None:
        return self.turns[-1] if self.turns else None

    def threshold_for(self, reply: Reply | None) -> float:
        return self.threshold * (SUSPICION if reply and reply.remedy else 1)

    def messages(self, prompt: str, after_turns: int, opened: Opened | None = None) -> list[Message]:
        """What the model reads when `prompt` follows that many turns, now or as the chat was `opened`."""
        opened = opened or self.opened
        messages = list(opened.preamble) if opened else []
        for turn in self.turns[:after_turns]:
            messages += [Message("user", turn.prompt), Message("assistant", turn.text)]
        return [*messages, Message("user", prompt)]

    def attempts(self, reply: Reply) -> list[Reply]:
        """At the same turn, after the same chat. Those with an edited prompt count."""
        return self._attempts[reply.parent]

    def other_attempt(self, reply: Reply, step: int) -> Reply:
        attempts = self.attempts(reply)
        return attempts[(attempts.index(reply) + step) % len(attempts)]

    def apply(self, event: Event) -> None:
        """Raises ValueError for an event that cannot follow the ones before it."""
        match event:
            case events.Opened():
                self.opened, self.sampling = event, event.sampling or Sampling()
                self.on_loop, self.threshold = event.on_loop, event.scored_by.threshold
            case events.Tuned():
                reply = self.last
                if reply and reply.finish is None and event.sampling.temperature != self.sampling.temperature:
                    reply.temperature_changes.append(len(reply.tokens))
                self.sampling = event.sampling
            case events.Guarded():
                self.on_loop, self.threshold = event.on_loop, event.threshold
            case events.Asked():
                self._ask(event)
            case events.Rewound() if event.keep <= len(self._branch(event.branch).tokens):
                self._add(self.branches[event.branch].fork(len(self.branches), event, self.sampling))
            case events.Switched():
                self._show(self._branch(event.branch))
            case _:
                if self.last is None or self.last.branch != event.branch:
                    raise ValueError(f"branch {event.branch} is not the one being written")
                _extend(self.last, event)

    def _branch(self, number: int) -> Reply:
        if number >= len(self.branches):
            raise ValueError(f"there is no branch {number} yet")
        return self.branches[number]

    def _ask(self, asked: events.Asked) -> None:
        if asked.turn is not None and asked.turn >= len(self.turns):
            raise ValueError(f"there is no turn {asked.turn} to replace")
        replaced = None if asked.turn is None else self.turns[asked.turn]
        parent = replaced.parent if replaced else self.last
        self._add(
            Reply(len(self.branches), asked.prompt, asked.prompt_tokens, self.sampling, parent, replaced)
        )

    def _add(self, reply: Reply) -> None:
        reply.opened = self.opened
        self.branches.append(reply)
        self._attempts[reply.parent].append(reply)
        if reply.parent is self.last:  # the usual case, and a file of records has thousands
            self.turns.append(reply)
            if reply.parent:
                reply.parent.follower = reply
        else:
            self._show(reply)

    def _show(self, reply: Reply) -> None:
        path = [reply]
        while parent := path[-1].parent:
            parent.follower = path[-1]
            path.append(parent)
        path.reverse()
        while follower := path[-1].follower:
            path.append(follower)
        self.turns = path


def _extend(reply: Reply, event: Event) -> None:
    match event:
        case events.Sampled() if event.index == len(reply.tokens):
            reply.token_ids.append(event.token_id)
            reply.tokens.append(event.text)
            reply.logprobs.append(event.logprob)
            reply.alternatives.append(event.alternatives)
            reply.durations.append(event.seconds)
            reply.tokens_sampled += not event.by_user
            reply.seconds += event.seconds
        case events.Scored() if event.index == len(reply.scores) < len(reply.tokens):
            reply.scores.append(event.score)
            reply.heats.append(event.text_measure if event.score is None else event.score)
            reply.signals.append(event.signal)
            reply.risks.append(event.risk)
        case events.Alarmed() if event.loop.period <= event.loop.start <= event.index < len(reply.risks):
            reply.alarms.append(event)
        case events.Paused():
            reply.paused = True
        case events.Continued():
            reply.paused, reply.finish, reply.error = False, None, ""
        case events.Finished():
            reply.paused, reply.finish, reply.error = False, event.finish, event.error
        case _:
            raise ValueError("its token index does not follow from the lines before")

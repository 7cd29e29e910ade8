"""One chat with one model: commands in, events out."""

import secrets
from collections.abc import Iterator, Sequence

from msgspec import structs

from degentui.engine import recovery
from degentui.engine.watched import Watched
from degentui.engine.writer import Writer
from degentui.errors import UserError, first_line
from degentui.model.placement import is_out_of_memory
from degentui.model.text import encode_chat, encode_reply, own_sampling
from degentui.records import commands, events
from degentui.records.conversation import Conversation
from degentui.records.events import Emit, Event, Message, Rewound, Status, ignore
from degentui.records.reply import Reply
from degentui.records.settings import DEFAULT_TEMPERATURE, MAX_TEMPERATURE, OnLoop, Sampling, SamplingChoice

TEMPERATURE_STEP = 0.3
OUT_OF_MEMORY = "out of memory. Free some and carry on, or start a new chat, which needs less"


class Engine:
    """Belongs to one thread, which calls `step` while the engine is `busy`, and `handle` between steps."""

    def __init__(
        self,
        watched: Watched,
        sampling: SamplingChoice,
        *,
        on_loop: OnLoop = "watch",
        steer: float = 0,
        preamble: Sequence[Message] = (),
        history: Sequence[Event] = (),
        emit: Emit = ignore,
    ) -> None:
        """With a `history`, it carries that chat on, in its own settings unless `sampling` names others."""
        self._watched, self._model, self._listener = watched, watched.model, emit
        self._chosen, self._on_loop, self._preamble = sampling, on_loop, tuple(preamble)
        self._writer = Writer(watched, lambda: self.conversation, self._emit, steer)
        self._writing: Iterator[None] | None = None
        self._open(history)

    @property
    def busy(self) -> bool:
        return self._writing is not None

    def step(self) -> None:
        """Reads a piece of the prompt, or writes a token."""
        reply = self.conversation.last
        assert self._writing and reply
        try:
            next(self._writing)
        except StopIteration:
            self._writing = None
            if reply.finish == "loop" and self.conversation.on_loop == "fix" and not recovery.is_spent(reply):
                self._resample(reply)
        except (RuntimeError, FloatingPointError, MemoryError) as error:  # the chat outlives the reply
            self._writing = None
            reason = OUT_OF_MEMORY if is_out_of_memory(error) else first_line(error)
            self._emit(events.Finished(reply.branch, "error", reason))

    def run(self, command: commands.Command) -> Reply:
        """Handles a command, and steps until the reply ends or pauses."""
        self.handle(command)
        while self.busy:
            self.step()
        assert self.conversation.last
        return self.conversation.last

    def handle(self, command: commands.Command) -> None:
        """Raises UserError for a command that cannot be carried out, and then changes nothing."""
        reply, temperature = self.conversation.last, self.conversation.sampling.temperature
        match command:
            case commands.NewChat():
                self._halt()
                self._emit(events.Cleared(command.history))
                self._preamble = tuple(each for each in self._preamble if each.role == "system")
                self._open(command.history, named=not command.history)
            case commands.SetSystem():
                self._set_system(command.text)
            case commands.Ask():
                self._ask(command)
            case commands.Halt():
                self._halt()
            case commands.Tune():
                self._tune(command)
            case commands.Cooler():
                self._set_temperature(temperature - TEMPERATURE_STEP)
            case commands.Hotter():
                # Below the usual temperature, one small step would hardly ever leave a loop.
                self._set_temperature(max(temperature + TEMPERATURE_STEP, DEFAULT_TEMPERATURE))
                if reply and reply.paused:
                    self._carry_on(reply, ring_again=True)
            case commands.CarryOn() if reply and reply.can_continue:
                self._carry_on(reply)
            case commands.OnTurn() if reply:
                self._change(self._turn(command.turn), command)

    def _change(self, reply: Reply, command: commands.OnTurn) -> None:
        match command:
            case commands.Resample():
                self._resample(reply)
            case commands.Regenerate():
                self._rewind(Rewound(reply.branch, 0, warmth=DEFAULT_TEMPERATURE))
            case commands.Diverge(index=index):
                avoid = tuple(reply.token_ids[index : index + 1])
                self._rewind(Rewound(reply.branch, index, avoid, DEFAULT_TEMPERATURE))
            case commands.Rewind():
                self._rewind(Rewound(reply.branch, command.keep), command.then)
            case commands.Edit():
                ids = encode_reply(self._model, command.text)
                pairs = enumerate(zip(ids, reply.token_ids, strict=False))
                keep = next(
                    (at for at, (new, old) in pairs if new != old), min(len(ids), len(reply.token_ids))
                )
                self._rewind(Rewound(reply.branch, keep), ids[keep:])
            case commands.Switch():
                self._switch(reply, self.conversation.other_attempt(reply, command.step))
            case commands.Undo():
                self._switch(reply, reply.replaced or reply)

    def _emit(self, event: Event | Status) -> None:
        if isinstance(event, Event):
            self.conversation.apply(event)
        self._listener(event)

    def _open(self, history: Sequence[Event], named: bool = True) -> None:
        """With `named`, the settings that the user named come before those of the `history`."""
        self.conversation = Conversation(history)
        sampling = structs.replace(own_sampling(self._model, self._chosen), seed=secrets.randbelow(2**31))
        preamble = self._preamble if named else ()
        if self.conversation.opened:
            sampling, preamble = self.conversation.sampling, preamble or self.conversation.opened.preamble
        about_model = str(self._model.network.device), self._model.context_size
        sampling = self._chosen.over(sampling) if named else sampling
        self._emit(events.Opened(self._watched.scored_by, sampling, *about_model, preamble, self._on_loop))

    def _set_system(self, text: str | None) -> None:
        talk, system = self.conversation, [] if text is None else [Message("system", text)]
        assert talk.opened
        preamble = (*system, *(message for message in talk.opened.preamble if message.role != "system"))
        # Some templates refuse a system prompt.
        encode_chat(self._model, [*preamble, Message("user", "?")], talk.sampling)
        self._halt()
        scored_by = structs.replace(talk.opened.scored_by, threshold=talk.threshold)
        self._emit(
            structs.replace(
                talk.opened,
                scored_by=scored_by,
                sampling=talk.sampling,
                on_loop=talk.on_loop,
                preamble=preamble,
            )
        )

    def _turn(self, turn: int) -> Reply:
        if not -len(self.conversation.turns) <= turn < len(self.conversation.turns):
            raise UserError(f"The chat has no turn {turn}.")
        return self.conversation.turns[turn]

    def _ask(self, ask: commands.Ask) -> None:
        turns = self.conversation.turns
        turn = None if ask.turn is None else turns.index(self._turn(ask.turn))
        messages = self.conversation.messages(ask.prompt, after_turns=len(turns) if turn is None else turn)
        sampling = ask.sampling.over(self.conversation.sampling)
        size = len(encode_chat(self._model, messages, sampling))
        given = encode_reply(self._model, ask.start)
        self._check_room("prompt", size + len(given))
        self._halt()
        self._set_sampling(sampling)
        self._emit(events.Asked(ask.prompt, size, turn))
        self._write(given, may_stop=True)

    def _check_room(self, what: str, size: int) -> None:
        if size >= self._model.context_size:
            earlier = ", or start a new chat" if self.conversation.turns else ""
            raise UserError(
                f"The {what} is too long: the chat comes to {size:,} tokens, and the model's context "
                f"holds {self._model.context_size:,}. Shorten it{earlier}."
            )

    def _halt(self) -> None:
        if self._writing and self.conversation.last:
            self._writer.catch_up(self.conversation.last)
        self._writing = None
        if (reply := self.conversation.last) and reply.finish is None:
            self._emit(events.Finished(reply.branch, "halted"))

    def _carry_on(self, reply: Reply, ring_again: bool = False) -> None:
        self._emit(events.Continued(reply.branch))
        self._write(ring_again=ring_again)

    def _resample(self, reply: Reply) -> None:
        self._rewind(recovery.way_out(reply) or Rewound(reply.branch, 0, warmth=DEFAULT_TEMPERATURE))

    def _rewind(self, rewind: Rewound, given: Sequence[int] = ()) -> None:
        reply = self.conversation.branches[rewind.branch]
        if not 0 <= rewind.keep <= len(reply.token_ids):
            raise UserError(f"Cannot rewind to token {rewind.keep}: the reply has {len(reply.token_ids)}.")
        if given:
            self._check_room("reply", reply.prompt_tokens + rewind.keep + len(given) - 1)
        self._halt()
        self._emit(rewind)
        self._write(given)
        if given:  # now, or a halt that is already waiting would lose them
            self.step()

    def _switch(self, reply: Reply, other: Reply) -> None:
        if other is not reply:
            self._halt()
            self._emit(events.Switched(other.branch))

    def _write(self, given: Sequence[int] = (), ring_again: bool = False, may_stop: bool = False) -> None:
        reply, allowance = self.conversation.turns[-1], self.conversation.sampling.max_tokens
        chat = self.conversation.messages(reply.prompt, after_turns=-1)
        # Going on from the token limit grants the allowance once more.
        limit = ((len(reply.token_ids) + len(given)) // allowance + 1) * allowance
        self._writing = self._writer.write(
            reply, self._watched.prompt(chat, reply.sampling), limit, given, ring_again, may_stop
        )

    def _tune(self, tune: commands.Tune) -> None:
        conversation = self.conversation
        self._set_sampling(tune.sampling.over(conversation.sampling))
        guard = tune.on_loop or conversation.on_loop, tune.threshold or conversation.threshold
        if guard != (conversation.on_loop, conversation.threshold):
            self._emit(events.Guarded(*guard))

    def _set_temperature(self, temperature: float) -> None:
        bounded = round(min(max(temperature, 0.0), MAX_TEMPERATURE), 6)
        self._set_sampling(structs.replace(self.conversation.sampling, temperature=bounded))

    def _set_sampling(self, sampling: Sampling) -> None:
        if sampling != self.conversation.sampling:
            self._emit(events.Tuned(sampling))

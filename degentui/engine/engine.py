"""One chat with one model: commands in, events out."""

import secrets
from collections.abc import Iterator, Sequence

from msgspec import structs

from degentui.engine.recovery import departure
from degentui.engine.watched import Watched
from degentui.engine.writer import Writer
from degentui.errors import UserError, first_line
from degentui.model.placement import is_out_of_memory
from degentui.model.text import encode_chat, own_sampling
from degentui.records import commands, events
from degentui.records.conversation import Conversation, Reply
from degentui.records.events import Emit, Event, Message, Status, ignore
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
        preamble: Sequence[Message] = (),
        history: Sequence[Event] = (),
        emit: Emit = ignore,
    ) -> None:
        """With a `history`, it carries that chat on, in its own settings unless `sampling` names others."""
        self._watched, self._model, self._listener = watched, watched.model, emit
        self._chosen, self._preamble = sampling, tuple(preamble)
        self._writer = Writer(watched, on_loop, lambda: self.conversation.sampling, self._emit)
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
        """Raises UserError for a prompt that cannot be answered, and then changes nothing."""
        reply, temperature = self.conversation.last, self.conversation.sampling.temperature
        match command:
            case commands.NewChat():
                self._halt()
                self._emit(events.Cleared())
                self._open(history=())
            case commands.Ask():
                self._ask(command)
            case commands.Halt():
                self._halt()
            case commands.Cooler():
                self._set_temperature(temperature - TEMPERATURE_STEP)
            case commands.Hotter():
                # Below the usual temperature, one small step would hardly ever leave a loop.
                self._set_temperature(max(temperature + TEMPERATURE_STEP, DEFAULT_TEMPERATURE))
                if reply and reply.paused:
                    self._carry_on(reply, ring_again=True)
            case commands.CarryOn() if reply and reply.can_continue:
                self._carry_on(reply)
            case commands.Resample() if reply:
                self._resample(reply)
            case commands.Rewind() if reply:
                self._rewind(reply, command.keep)

    def _emit(self, event: Event | Status) -> None:
        if isinstance(event, Event):
            self.conversation.apply(event)
        self._listener(event)

    def _open(self, history: Sequence[Event]) -> None:
        self.conversation = Conversation(history)
        sampling = structs.replace(own_sampling(self._model, self._chosen), seed=secrets.randbelow(2**31))
        preamble = self._preamble
        if self.conversation.opened:
            sampling, preamble = self.conversation.sampling, preamble or self.conversation.opened.preamble
        sampling, device = self._chosen.over(sampling), str(self._model.network.device)
        self._emit(
            events.Opened(self._watched.scored_by, sampling, device, self._model.context_size, preamble)
        )

    def _ask(self, ask: commands.Ask) -> None:
        messages = self.conversation.messages(ask.prompt, after_turns=len(self.conversation.turns))
        sampling = ask.sampling.over(self.conversation.sampling)
        size = len(encode_chat(self._model, messages, sampling))
        if size >= self._model.context_size:
            earlier = ", or start a new chat" if self.conversation.turns else ""
            raise UserError(
                f"The prompt is too long: the chat comes to {size:,} tokens, and the model's context "
                f"holds {self._model.context_size:,}. Shorten it{earlier}."
            )
        self._halt()
        self._tune(sampling)
        self._emit(events.Asked(ask.prompt, size))
        self._write()

    def _halt(self) -> None:
        self._writing = None
        if (reply := self.conversation.last) and reply.finish is None:
            self._emit(events.Finished(reply.branch, "halted"))

    def _carry_on(self, reply: Reply, ring_again: bool = False) -> None:
        self._emit(events.Continued(reply.branch))
        self._write(ring_again=ring_again)

    def _resample(self, reply: Reply) -> None:
        start = departure(reply)
        # Sampled coldly, or allowed to start the repeat again, the model mostly writes the same loop.
        self._set_temperature(max(self.conversation.sampling.temperature, DEFAULT_TEMPERATURE))
        self._rewind(reply, start or 0, avoid=None if start is None else reply.token_ids[start])

    def _rewind(self, reply: Reply, keep: int, avoid: int | None = None) -> None:
        if not 0 <= keep <= len(reply.token_ids):
            raise UserError(f"Cannot rewind to token {keep}: the reply has {len(reply.token_ids)}.")
        self._halt()
        self._emit(events.Rewound(reply.branch, keep))
        self._write(avoid)

    def _write(self, avoid: int | None = None, ring_again: bool = False) -> None:
        reply, allowance = self.conversation.turns[-1], self.conversation.sampling.max_tokens
        prompt = self._watched.prompt(
            self.conversation.messages(reply.prompt, after_turns=-1), reply.sampling
        )
        # Going on from the token limit grants the allowance once more.
        limit = (len(reply.token_ids) // allowance + 1) * allowance
        self._writing = self._writer.write(reply, prompt, limit, avoid, ring_again)

    def _set_temperature(self, temperature: float) -> None:
        bounded = round(min(max(temperature, 0.0), MAX_TEMPERATURE), 6)
        self._tune(structs.replace(self.conversation.sampling, temperature=bounded))

    def _tune(self, sampling: Sampling) -> None:
        if sampling != self.conversation.sampling:
            self._emit(events.Tuned(sampling))

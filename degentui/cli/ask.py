"""`degentui ask`: the engine with no screen."""

import json
import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from degentui.cli import options, source
from degentui.cli.console import reporting, tell
from degentui.corpus.rows import FieldMapping, Row, read_rows
from degentui.errors import UserError
from degentui.limits import LONGEST_TEXT
from degentui.records import events
from degentui.records.commands import Ask, Halt
from degentui.records.describe import describe_alarm, describe_finish
from degentui.records.generation import Record, to_record, unanswered_record
from degentui.records.printable import printable
from degentui.records.reply import Reply
from degentui.records.settings import LAPTOP_MODEL, ModelChoice, SamplingChoice

if TYPE_CHECKING:
    from degentui.engine.engine import Engine


def ask(
    prompt: Annotated[str | None, typer.Argument(help="The question, or - to read it from stdin.")] = None,
    prompts: Annotated[
        str | None,
        typer.Option(metavar="FILE", help=f"Prompts to answer in turn: {source.FORMATS}."),
    ] = None,
    prompt_field: source.PromptField = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one generation record a line.")] = False,
    on_loop: Annotated[
        Literal["watch", "stop", "fix"],
        typer.Option(help="At an alarm, only report it, end the reply, or rewind and go on."),
    ] = "watch",
    steer: options.Steer = 0,
    system: options.System = None,
    model: options.Model = LAPTOP_MODEL,
    probe: options.Probe = None,
    fit: options.Fit = True,
    revision: options.Revision = None,
    device: options.Device = "auto",
    dtype: options.Dtype = "auto",
    temperature: options.Temperature = None,
    top_p: options.TopP = None,
    max_tokens: options.MaxTokens = None,
    seed: options.Seed = None,
    thinking: options.Thinking = None,
) -> None:
    """Answer a prompt on stdout, for pipes and scripts."""
    rows, preamble = _rows(prompt, prompts, prompt_field), options.system_messages(system)
    with reporting() as emit:
        emit(events.Progress("Starting torch"))
        from degentui.api import load_watched
        from degentui.engine.engine import Engine

        watched = load_watched(ModelChoice(model, revision, device, dtype), probe, emit, fit=fit)
    sampling, failures = SamplingChoice(temperature, top_p, max_tokens, seed, thinking), 0
    for row in rows:
        earlier = row.record.chat_after(preamble)[:-1]
        show = events.ignore if as_json or on_loop == "fix" else _print_token  # a pipe cannot rewind
        engine = Engine(watched, sampling, on_loop=on_loop, steer=steer, preamble=earlier, emit=show)
        try:
            failures += _answer(engine, row, as_json).finish == "error"
        except UserError as error:  # the rows after it still get their answers
            failures += 1
            tell(f"{row.place}: {error}")
            if as_json:
                print(json.dumps(unanswered_record(row.fields, str(error))), flush=True)
    if failures:
        raise typer.Exit(1)


def _rows(prompt: str | None, prompts: str | None, prompt_field: str | None) -> list[Row]:
    if prompts and prompt is None:
        return read_rows(prompts, mapping=FieldMapping(prompt_field))
    if prompts or prompt is None:
        raise UserError("Give one of: a prompt, - to read it from stdin, or --prompts FILE.")
    if prompt == "-":
        if len(piped := sys.stdin.buffer.read(LONGEST_TEXT + 1)) > LONGEST_TEXT:
            raise UserError(f"The prompt is over the limit of {LONGEST_TEXT:,} bytes. Give a part of it.")
        prompt = piped.decode("utf-8-sig", "surrogateescape").rstrip("\r\n")
    if not options.checked_text(prompt, "The prompt").strip():
        raise UserError("The prompt is empty. Give some text to answer.")
    return [Row("degentui", Record(prompt=prompt), {"prompt": prompt})]


def _print_token(event: events.Event | events.Status) -> None:
    if isinstance(event, events.Sampled):
        print(printable(event.text), end="", flush=True)


def _answer(engine: "Engine", row: Row, as_json: bool) -> Reply:
    conversation = engine.conversation
    try:
        reply = engine.run(Ask(row.record.chat[-1].content))
    finally:  # on Ctrl+C too, so that what was written comes out
        engine.handle(Halt())
        if last := conversation.last:
            unprinted = printable(last.text) if conversation.on_loop == "fix" else ""
            print(json.dumps(to_record(conversation, row.fields)) if as_json else unprinted, flush=True)
    for attempt in conversation.branches:
        for alarm in (each for each in attempt.alarms if each.branch == attempt.branch):
            tell(f"{row.place}: {describe_alarm(attempt, alarm)}")
    if reply.remedy or (reply.finish != "eos" and (reply.error or not as_json)):
        tell(f"{row.place}: {describe_finish(reply)}")
    return reply

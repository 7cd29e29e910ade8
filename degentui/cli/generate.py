"""`degentui corpus generate`"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import msgspec
import typer

from degentui.cli import options, source
from degentui.cli.console import reporting, tell
from degentui.corpus.resumable import ResumableOutput
from degentui.corpus.rows import FieldMapping, spooled_rows
from degentui.records.describe import FINISHES
from degentui.records.events import Message, Progress
from degentui.records.generation import without_reply
from degentui.records.settings import LAPTOP_MODEL, ModelChoice, SamplingChoice


def generate(
    prompts: source.Source,
    output: options.Output,
    batch_size: Annotated[int, typer.Option(min=1, help="How many replies are written at once.")] = 64,
    system: options.System = None,
    force: options.Force = False,
    prompt_field: source.PromptField = None,
    model: options.Model = LAPTOP_MODEL,
    revision: options.Revision = None,
    device: options.Device = "auto",
    dtype: options.Dtype = "auto",
    temperature: options.Temperature = None,
    top_p: options.TopP = None,
    max_tokens: options.MaxTokens = None,
    seed: Annotated[
        int, typer.Option(min=0, help="Row n is sampled with this plus n.", rich_help_panel=options.SAMPLING)
    ] = 0,
    thinking: options.Thinking = None,
) -> None:
    """Sample a reply to each prompt, in batches. Run it again to carry on after a kill."""
    rows, preamble = (
        spooled_rows(prompts, mapping=FieldMapping(prompt_field)),
        options.system_messages(system),
    )
    writer = {"--model": model, "--revision": revision, "--system": system, "--thinking": thinking}
    sampler = {"--temperature": temperature, "--top-p": top_p, "--max-tokens": max_tokens, "--seed": seed}
    replies = ResumableOutput(output, rows, {**writer, **sampler})
    replies.check(force, inputs=prompts)
    with reporting() as emit:
        emit(Progress("Starting torch"))
        from degentui.cli.jobs import do_share
        from degentui.engine.generating import generate_replies
        from degentui.model.loading import load_model
        from degentui.model.team import joining_team
        from degentui.model.text import own_sampling

        def chat_of(number: int) -> list[Message]:
            return rows[number].record.chat_after(preamble)

        def answer(numbers: Sequence[int]) -> Iterator[tuple[int, dict[str, Any]]]:
            sampling = own_sampling(loaded, SamplingChoice(temperature, top_p, max_tokens, seed, thinking))
            for number, reply in generate_replies(loaded, numbers, chat_of, sampling, batch_size, emit):
                place, record, fields = rows[number]
                if added := record.chat_after(preamble)[: -len(record.chat)]:
                    given = fields.get("messages") or record.chat
                    fields = {**fields, "messages": msgspec.to_builtins([*added, *given])}
                if "error" in reply:
                    tell(f"{place}: not answered, since {reply['error']}.")
                yield number, without_reply(fields) | reply

        with joining_team() as team:
            loaded = load_model(ModelChoice(model, revision, device, dtype), emit, use="bulk")
            do_share(replies, force, team, answer)
    if team.leads:
        endings = Counter(FINISHES[record["finish"]] for record in replies.records())
        replies.finish()
        print(f"Replies: {len(rows):,} ({', '.join(f'{n:,} {how}' for how, n in endings.most_common())}).")

"""Apertus's ways with prompts and endings, thinking, and models with no chat template."""

import datetime
import json

import pytest
import torch
from transformers import AutoTokenizer

from degentui.engine.engine import Engine
from degentui.engine.watched import Watched
from degentui.errors import UserError
from degentui.model import text
from degentui.model.loading import load_stock_model
from degentui.records.commands import Ask, NewChat
from degentui.records.events import Event
from degentui.records.settings import ModelChoice, SamplingChoice
from tests import tiny
from tests.cli.calling import call, read_lines, refusal

SHORT = SamplingChoice(temperature=0, max_tokens=8)
OPENING, CLOSING = "<|inner_prefix|>", "<|inner_suffix|>"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny.save_apertus(tmp_path_factory.mktemp("apertus"))


@pytest.fixture
def apertus(folder):
    model = load_stock_model(ModelChoice(str(folder), device="cpu", dtype="float32"))
    return Watched(model, tiny.random_probe(model))


def prompt_of(engine):
    return engine._watched.model.tokenizer.decode(engine._writer._decoder._prompt.ids)


def script(watched, reply):
    """Makes the model write that, and then `x` for ever."""
    ids = iter(watched.model.tokenizer.encode(reply + "x" * 99, add_special_tokens=False))
    head = watched.model.network.get_output_embeddings()
    return head.register_forward_hook(
        lambda _, __, logits: logits.index_fill(-1, torch.tensor(next(ids)), 99)
    )


def test_bos_comes_once_and_any_listed_stop_id_ends_the_reply(apertus, monkeypatch):
    monkeypatch.setattr("degentui.engine.decoder.CPU_CHUNK", 1000)
    engine = Engine(apertus, SHORT)
    with script(apertus, "ok<|tools|>"):
        reply = engine.run(Ask("hi"))
    assert (reply.text, reply.finish, prompt_of(engine).count("<s>")) == ("ok", "eos", 1)


def test_a_chat_keeps_its_date_past_midnight_and_when_resumed(apertus, monkeypatch):
    class Calendar(datetime.date):
        now = datetime.date(2030, 12, 31)
        today = classmethod(lambda cls: cls.now)

    monkeypatch.setattr(text, "date", Calendar)
    seen = []
    engine = Engine(apertus, SHORT, emit=seen.append)
    engine.run(Ask("hi"))
    Calendar.now = datetime.date(2031, 1, 1)
    resumed = Engine(apertus, SHORT, history=[each for each in seen if isinstance(each, Event)])
    for chat in (engine, resumed):
        chat.run(Ask("again"))
        assert "2030-12-31" in prompt_of(chat)
    engine.handle(NewChat())
    engine.run(Ask("hi"))
    assert "2031-01-01" in prompt_of(engine)


def test_thinking_is_shown_and_scored_and_left_out_of_later_turns(apertus, monkeypatch):
    monkeypatch.setattr("degentui.engine.decoder.CPU_CHUNK", 1000)
    engine = Engine(apertus, SamplingChoice(temperature=0, max_tokens=20, thinking=True))
    with script(apertus, f"{OPENING}hmm{CLOSING}yes<|end|>"):
        reply = engine.run(Ask("hi"))
    assert (reply.text, len(reply.scores)) == (f"{OPENING}hmm{CLOSING}yes", 9)
    assert "Deliberation: on" in prompt_of(engine)
    engine.run(Ask("sure?"))
    assert ("hmm" in prompt_of(engine), "assistant\nyes<|end|>" in prompt_of(engine)) == (False, True)


def test_score_reads_a_thinking_reply_as_it_was_written(apertus, folder, tmp_path, capsys):
    options = [
        "--model",
        folder,
        "--dtype",
        "float32",
        "--probe",
        tiny.saved(apertus.probe, tmp_path / "probe"),
    ]
    records = [
        json.loads(call(capsys, "ask", "hi", "--json", "--max-tokens", 9, "--seed", 0, *options, *flag)[1])
        for flag in ([], ["--thinking"])
    ]
    assert records[0]["logprobs"] != records[1]["logprobs"]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, records)))
    call(capsys, "score", tmp_path / "in.jsonl", "-o", tmp_path / "out.jsonl", *options)
    for asked, scored in zip(records, read_lines(tmp_path / "out.jsonl"), strict=True):
        assert scored["scores"] == pytest.approx(asked["scores"], abs=1e-4)


def test_thinking_needs_a_template_that_has_it(tiny_model, tiny_folder, tmp_path, capsys):
    with pytest.raises(UserError, match="no thinking mode"):
        Engine(Watched(tiny_model), SamplingChoice(thinking=True))
    probe = tiny.saved(tiny.random_probe(tiny_model), tmp_path / "probe")
    assert "--thinking" in refusal(
        capsys, "ask", "hi", "--thinking", "--model", tiny_folder, "--probe", probe
    )


def test_a_base_model_continues_the_text(tmp_path):
    folder = tiny.save_model(tmp_path, "gpt2", tie_word_embeddings=False)
    (folder / "chat_template.jinja").unlink()
    model, so_far = load_stock_model(ModelChoice(str(folder), device="cpu", dtype="float32")), ""
    engine = Engine(Watched(model), SHORT)
    for prompt in ("Once upon a time", " and then"):
        ids = AutoTokenizer.from_pretrained(folder)(so_far + prompt, return_tensors="pt").input_ids
        expected = model.network.generate(ids, do_sample=False, max_new_tokens=8)[0, -8:]
        reply = engine.run(Ask(prompt))
        assert reply.token_ids == expected.tolist()
        so_far += prompt + reply.text


def test_scores_do_not_depend_on_the_size_of_the_residual_stream(apertus):
    """Apertus's deep states are over 100 times Llama's, and their squares overflow 16 bits."""
    hidden = torch.randn(5, 64).bfloat16()
    small, huge = (apertus.probe.heads(hidden * scale) for scale in (1, 2**20))
    torch.testing.assert_close(huge, small, atol=1e-4, rtol=0)

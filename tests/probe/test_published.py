import dataclasses

import pytest
import torch
from torch.nn.functional import layer_norm, linear, normalize, rms_norm

from degentui.api import load_watched
from degentui.engine.engine import Engine
from degentui.engine.watched import Watched
from degentui.errors import DamagedProbe, UserError
from degentui.model.text import encode_chat
from degentui.probe.folder import load_probe
from degentui.probe.matching import check_fit, doubts
from degentui.records.commands import Ask, Rewind
from degentui.records.events import Message
from degentui.records.settings import ModelChoice, SamplingChoice
from tests import tiny
from tests.cli.calling import call
from tests.corpora import mixed_rows, write_rows
from tests.probe import checkpoints
from tests.probe.checkpoints import SIZE, block_output, save_adapter, save_prewarn, save_write_up

WEIGHTS = checkpoints.random_weights()
SEEDED = SamplingChoice(temperature=0.5, max_tokens=30, seed=2)
CHAT = [Message("user", "And the second?")]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny.save_apertus(tmp_path_factory.mktemp("apertus"))


def second_reply(model, probe):
    """With a turn before it and a rewind in it, and checked against a chat with no probe."""
    watched = load_watched(ModelChoice(str(model), device="cpu", dtype="float32"), probe)
    engines = [Engine(each, SEEDED) for each in (watched, Watched(watched.model))]
    for command in (Ask("The first?"), Ask(CHAT[0].content), Rewind(10)):
        reply, plain = (engine.run(command) for engine in engines)
        assert (reply.token_ids, reply.logprobs) == (plain.token_ids, plain.logprobs)
    return watched, engines[0].conversation.messages(reply.prompt, after_turns=1), reply


def head(normed):
    return linear(normed, WEIGHTS["linear.weight"], WEIGHTS["linear.bias"]).sigmoid()[:, 0].tolist()


def gained_norm(hidden):
    return layer_norm(hidden, [SIZE], WEIGHTS["norm.weight"], WEIGHTS["norm.bias"])


@pytest.mark.parametrize("adapted", [False, True])
def test_prewarn_reads_one_turn_with_no_bos_and_alarms_at_its_own_threshold(model, tmp_path, adapted):
    folder = save_prewarn(tmp_path, model, taus=(0.6, 0.2, 0.1), adapted=adapted)
    if adapted:
        save_adapter(folder, model, [0, 1])
    watched, chat, reply = second_reply(model, folder)
    bos, *prompt_ids = encode_chat(watched.model, CHAT)
    expected = head(gained_norm(block_output(model, folder, 1, prompt_ids + reply.token_ids)))[-30:]
    assert bos == watched.model.tokenizer.bos_token_id
    assert reply.scores == reply.risks == pytest.approx(expected, abs=1e-4)
    assert reply.alarms[0].index == next(at for at, score in enumerate(expected) if score >= 0.6)
    offline = watched.read(watched.prompt(chat), reply.token_ids, False).readings
    assert [each.score for each in offline] == pytest.approx(expected, abs=1e-4)
    assert (watched.scored_by.origin, watched.scored_by.threshold) == ("PREWARN", 0.6)


@pytest.mark.parametrize(
    ("block", "adapted_blocks", "norm", "with_gain", "normed"),
    [
        (2, [1], None, False, lambda hidden: hidden),  # as the demo: the last block, before the final norm
        (1, [0, 1], "layernorm", True, gained_norm),
        (1, [0, 1, 2], "layernorm", False, lambda hidden: layer_norm(hidden, [SIZE])),
        (1, None, "rmsnorm", False, lambda hidden: rms_norm(hidden, [SIZE])),
        (0, None, "l2", False, normalize),
    ],
)
def test_the_write_ups_checkpoints(model, tmp_path, block, adapted_blocks, norm, with_gain, normed):
    folder = save_write_up(tmp_path, model, block, norm, with_gain)
    if adapted_blocks:
        save_adapter(folder, model, adapted_blocks)
    watched, chat, reply = second_reply(model, folder)
    hidden = block_output(model, folder, block, encode_chat(watched.model, chat) + reply.token_ids)
    assert reply.scores == reply.risks == pytest.approx(head(normed(hidden))[-30:], abs=1e-3)
    assert (watched.rule.threshold, doubts(watched.probe, watched.model)) == (0.8, [])


def test_a_threshold_above_one_never_rings_and_says_so(model, tmp_path, capsys):
    folder = save_prewarn(tmp_path / "probe", model, taus=(1.0000001, 0.5, 0.1))
    corpus, options = write_rows(tmp_path, mixed_rows(1)), ["--model", model, "--probe", folder]
    _, out, err = call(capsys, "score", corpus, "-o", tmp_path / "out.jsonl", *options)
    assert ("never alarms" in err, "0 of 2 replies" in out) == (True, True)
    assert "alarm at 10%" in call(capsys, "probe", "eval", corpus, *options)[1]


def test_a_score_just_under_a_threshold_near_one_is_not_rounded_up_to_it(model, tmp_path):
    heads = load_probe(save_prewarn(tmp_path, model)).heads
    assert heads.rounded(torch.full((1, 2), 0.999996))[0].signal < 0.999999


def test_another_model_of_the_same_shape_is_refused_or_doubted(tiny_model, tmp_path):
    probe = load_probe(save_prewarn(tmp_path, "swiss-ai/Apertus-8B", base_model_revision="abc"))
    with pytest.raises(UserError, match="made for swiss-ai/Apertus-8B"):
        check_fit(probe, dataclasses.replace(tiny_model, name="meta-llama/Llama-3.1-8B"))
    check_fit(probe, tiny_model)
    assert "mean nothing unless" in doubts(probe, tiny_model)[0]
    assert (
        "--revision abc"
        in doubts(probe, dataclasses.replace(tiny_model, name="x/apertus-8b", revision="d"))[0]
    )
    with pytest.raises(UserError, match="does not fit"):
        check_fit(probe, dataclasses.replace(tiny_model, hidden_size=32))


def test_pickled_code_is_never_run(model, tmp_path):
    class Payload:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    folder = save_write_up(tmp_path / "probe", model, 1)
    torch.save({"weight": Payload()}, folder / "probe_head.bin")
    with pytest.raises(DamagedProbe, match="pickled code is never run"):
        load_probe(folder)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"adapted": True}, "adapter_model"),
        ({"hidden_size": 32}, "damaged"),
        ({"layer": "a"}, "config.json.*layer"),
    ],
)
def test_a_damaged_release_says_so(model, tmp_path, changes, message):
    with pytest.raises(DamagedProbe, match=message):
        load_probe(save_prewarn(tmp_path, model, **changes))


@pytest.mark.parametrize("content", [b"", b"version https://git-lfs", b"PK\x03\x04 cut short"])
def test_a_broken_bin_file_says_so(model, tmp_path, content):
    (save_write_up(tmp_path, model, 1) / "probe_head.bin").write_bytes(content)
    with pytest.raises(DamagedProbe):
        load_probe(tmp_path)


def test_a_repository_of_probes_lists_them(model, tmp_path):
    for name in ("frozen-L15", "adapted-L30"):
        save_prewarn(tmp_path / name, model)
    with pytest.raises(UserError, match="/adapted-L30, /frozen-L15"):
        load_probe(tmp_path)

import pytest
import torch

from degentui.api import load_watched
from degentui.corpus.rows import read_rows
from degentui.engine.engine import Engine
from degentui.engine.watched import Watched
from degentui.errors import UserError
from degentui.model.loading import load_model, load_stock_model
from degentui.model.team import Team
from degentui.probe.folder import save_probe
from degentui.records.commands import Ask, Rewind
from degentui.records.events import Message, Progress, ignore
from degentui.records.settings import ModelChoice, Recipe, SamplingChoice
from degentui.training.checkpoint import Checkpoint
from degentui.training.examples import to_examples
from degentui.training.lora import Trainer
from degentui.training.splits import labelled_splits
from tests import tiny
from tests.corpora import mixed_rows, write_rows

FAST = Recipe(learning_rate=1e-2, batch_size=2)


@pytest.fixture
def splits(tiny_model, tmp_path):
    return labelled_splits(to_examples(tiny_model, read_rows(write_rows(tmp_path, mixed_rows(5)))), "corpus")


def trained_weights(trainer):
    return [
        weight.detach().clone() for weight in trainer.adapted.network.parameters() if weight.requires_grad
    ]


def test_training_learns_and_leaves_the_model_as_it_was(tiny_model, splits):
    tokens = torch.arange(50)[None]
    before = tiny_model.network(tokens).logits
    trainer = Trainer(tiny_model, 1, Recipe(learning_rate=1e-2, batch_size=2, epochs=3), Team())
    untrained = trained_weights(trainer)
    trainer.train(*splits, None, ignore)
    assert min(each["rmse"] for each in trainer.history) < trainer.history[0]["rmse"] / 2
    assert len(untrained) == 2 * 7 * 2  # blocks, projections, A and B
    assert not any(map(torch.equal, untrained, trained_weights(trainer)))
    assert torch.equal(tiny_model.network(tokens).logits, before)


def test_training_keeps_only_each_blocks_input_and_stops_at_the_probed_block(tiny_model, splits):
    trainer, passes, saved = Trainer(tiny_model, 1, FAST, Team()), [], []
    trainer.adapted.blocks[0].mlp.register_forward_pre_hook(lambda *_: passes.append(torch.is_grad_enabled()))
    with torch.autograd.graph.saved_tensors_hooks(lambda x: saved.append(x.shape[-1:]) or x, lambda x: x):
        trainer.train(splits[0][:1], splits[1][:1], None, ignore)
    assert passes == [True, True, False]  # forward, again for the backward pass, and validation
    assert (64,) in saved
    assert (128,) not in saved  # the MLP's width
    assert len(trainer.adapted.blocks) == 2


def test_the_best_checkpoint_is_kept_and_not_the_last(tiny_model, splits):
    train, validation = splits
    contrary = [each._replace(labels=1 - each.labels) for each in validation]
    trainer = Trainer(tiny_model, 1, FAST, Team())
    trainer.train(train, contrary, None, ignore)
    errors = [each["rmse"] for each in trainer.history]
    assert trainer._validate(contrary) == min(errors) < errors[-1]


def test_an_interrupted_run_ends_as_an_unbroken_one_does(tiny_model, splits, tmp_path):
    def interrupt(status):
        if isinstance(status, Progress) and status.done == 2:
            raise KeyboardInterrupt

    whole, resumed, steps = Trainer(tiny_model, 1, FAST, Team()), Trainer(tiny_model, 1, FAST, Team()), []
    whole.train(*splits, None, ignore)
    with pytest.raises(KeyboardInterrupt):
        Trainer(tiny_model, 1, FAST, Team()).train(*splits, Checkpoint(tmp_path, {"--block": 1}), interrupt)
    with pytest.raises(UserError, match="another --block"):
        resumed.train(*splits, Checkpoint(tmp_path, {"--block": 2}), ignore)
    resumed.train(*splits, Checkpoint(tmp_path, {"--block": 1}), steps.append)
    assert [step.done for step in steps if isinstance(step, Progress)] == [2, 3]
    assert resumed.history == whole.history
    assert all(map(torch.equal, trained_weights(resumed), trained_weights(whole)))


@pytest.mark.parametrize(
    ("model_type", "dtype", "changes"),
    [
        ("llama", "bfloat16", {}),
        ("apertus", "bfloat16", {}),
        ("apertus", "float32", {}),
        ("gpt2", "float32", {}),
        ("gemma3_text", "float32", {"sliding_window": 8}),
    ],
)
def test_an_adapted_probe_changes_the_scores_and_never_the_text(tmp_path, model_type, dtype, changes):
    choice = ModelChoice(str(tiny.save_model(tmp_path / "model", model_type, **changes)), None, "cpu", dtype)
    save_probe(tiny.adapted_probe(load_stock_model(choice)), tmp_path / "probe")
    adapted, model = load_watched(choice, tmp_path / "probe"), load_model(choice)
    engines = [
        Engine(watched, SamplingChoice(temperature=0.5, max_tokens=40, seed=0))
        for watched in (adapted, Watched(model, tiny.random_probe(model)))
    ]
    for command in (Ask("hello hello hello"), Rewind(15)):
        reply, frozen = (engine.run(command) for engine in engines)
        assert (reply.token_ids, reply.logprobs) == (frozen.token_ids, frozen.logprobs)
    assert reply.scores != pytest.approx(frozen.scores, abs=0.05)
    read = adapted.read(adapted.prompt([Message("user", reply.prompt)]), reply.token_ids, True)
    assert reply.scores == pytest.approx([score for score, _ in read.readings], abs=0.02)
    assert reply.logprobs == pytest.approx(read.logprobs, abs=1e-3)

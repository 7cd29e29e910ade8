"""Whether a probe belongs to a model."""

from pathlib import Path

from degentui.errors import UserError
from degentui.model.loading import Model
from degentui.probe.probe import Probe


def check_fit(probe: Probe, model: Model) -> None:
    card = probe.card
    if card.fingerprint:
        fits = card.fingerprint == model.fingerprint
    else:  # the authors' three models have one shape, so that alone would not do
        fits = card.hidden_size == model.hidden_size and (not _can_tell(probe, model) or _named(probe, model))
    if not fits:
        other = "other weights of that name" if card.model == model.name else card.model
        raise UserError(
            f"Probe {probe.name} does not fit {model.name}: it was made for "
            f"{other or f'a hidden size of {card.hidden_size}'}. "
            "Change --model, or make one with `degentui probe fit`."
        )
    if card.block >= len(model.blocks):
        raise UserError(f"Probe {probe.name} reads block {card.block}, which the model lacks. Fit it again.")


def doubts(probe: Probe, model: Model) -> list[str]:
    """What its user should know about a probe that fits."""
    card, found = probe.card, []
    if not card.fingerprint and not _named(probe, model):
        made_for = card.model or "a model that it does not name"
        found.append(f"was made for {made_for}. Its scores mean nothing unless {model.name} is that model")
    elif not card.fingerprint and model.revision and card.revision not in (None, "main", model.revision):
        found.append(f"was made for another revision. To match it, add --revision {card.revision}")
    if card.thresholds[0].risk > 1:
        found.append(
            f"has a threshold of {card.thresholds[0].risk:.8g}, which no score reaches: it never alarms"
        )
    if card.failed_check:
        found.append(f"failed its held-out check, since {card.failed_check}. Do not trust its gauge")
    return [f"Probe {probe.name} {doubt}." for doubt in found]


def _can_tell(probe: Probe, model: Model) -> bool:
    """A folder may be called anything."""
    return bool(probe.card.model) and not Path(model.name).expanduser().is_dir()


def _named(probe: Probe, model: Model) -> bool:
    """Whoever the owner is, since mirrors of gated models are common."""
    return Path(probe.card.model).name.casefold() == Path(model.name).name.casefold()

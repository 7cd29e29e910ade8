"""Loads a model, and finds or fits the probe to watch it."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from degentui.engine.watched import Watched
from degentui.errors import UserError, first_line
from degentui.model.loading import Model, load_stock_model, ready_for
from degentui.probe import store
from degentui.probe.folder import load_probe
from degentui.probe.matching import doubts
from degentui.probe.probe import Probe
from degentui.records.events import Emit, Event, Notice, Progress, Status, ignore
from degentui.records.settings import ModelChoice, Use
from degentui.training.first_fit import first_fit, summarise

FITTED_NAME = "fitted at first launch"
INSTEAD = "A text measure stands in for the gauge, and the text rule alarms."


class _Skipped(Exception):
    pass


def never() -> bool:
    return False


def load_watched(
    choice: ModelChoice,
    source: str | Path | Probe | None = None,
    emit: Emit = ignore,
    use: Use = "chat",
    fit: bool = True,
    skip: Callable[[], bool] = never,
) -> Watched:
    """`skip` is asked again and again during a fit, which it ends."""
    probe = load_probe(source, emit) if isinstance(source, str | Path) else source  # first, to fail fast
    model = load_stock_model(choice, emit)
    probe = probe or probe_at_hand(model, emit)
    if probe is None and fit:
        model = ready_for("bulk", model, emit)
    watched = with_probe(model, probe, emit, fit, skip)
    watched.speed_up(use, emit)
    return watched


def with_probe(
    model: Model, probe: Probe | None, emit: Emit, fit: bool, skip: Callable[[], bool] = never
) -> Watched:
    if probe is None:
        return Watched(model, _fitted(model, emit, fit, skip))
    watched = Watched(model, probe)
    for doubt in doubts(probe, model):
        emit(Notice(doubt))
    return watched


def probe_at_hand(model: Model, emit: Emit) -> Probe | None:
    """The user's own for this model, or else a shipped one."""
    try:
        for choice in store.choices():
            if choice.is_for(model.name, model.fingerprint):
                return load_probe(choice.source, emit)
    except UserError as error:
        emit(Notice(f"Going on without the probe that `degentui probe use` set. {error}"))
    return next((each for each in store.shipped_probes() if each.card.fingerprint == model.fingerprint), None)


def _fitted(model: Model, emit: Emit, fit: bool, skip: Callable[[], bool]) -> Probe | None:
    if not (probe := _cached(model, emit)):
        if not fit:
            emit(Notice(f"No probe for {model.name}; `degentui probe fit` makes one. {INSTEAD}"))
        elif probe := _fit_now(model, emit, skip):
            probe = _cache(probe, model, emit)
    if probe and probe.card.failed_check:
        emit(
            Notice(
                f"The probe fitted for {model.name} failed its held-out check: {probe.card.failed_check}. "
                f"{INSTEAD} Try `degentui probe fit --corpus` on this model's own replies."
            )
        )
        return None
    return probe and replace(probe, name=FITTED_NAME)


def _cached(model: Model, emit: Emit) -> Probe | None:
    if not (place := store.fitted_place(model)).exists():
        return None
    try:
        return load_probe(place)
    except UserError:
        emit(Notice(f"The probe that was fitted for {model.name} cannot be read, so it is dropped."))
        store.forget_fitted(model)
        return None


def _cache(probe: Probe, model: Model, emit: Emit) -> Probe:
    """Returns what the cache then holds, so that processes that fitted side by side all use one probe."""
    try:
        store.keep_fitted(probe, model)
        probe = load_probe(store.fitted_place(model))
    except UserError as error:
        emit(Notice(f"{error} It will be fitted again next time, unless XDG_CACHE_HOME names another place."))
    if not probe.card.failed_check:
        emit(Notice(summarise(probe.card)))
    return probe


def _fit_now(model: Model, emit: Emit, skip: Callable[[], bool]) -> Probe | None:
    def check(*_: object) -> None:
        if skip():
            raise _Skipped

    def report(status: Event | Status) -> None:
        check()
        if isinstance(status, Progress):
            status = Progress(f"Fitting a probe, once. {status.label}", status.done, status.total, True)
        emit(status)

    if skip is never:
        emit(Notice(f"No probe for {model.name} yet, so fitting one, once. --no-fit goes without."))
    try:
        with ExitStack() as hooks:
            for block in model.blocks:  # one row can take many seconds
                hooks.enter_context(block.register_forward_pre_hook(check))
            return first_fit(model, report)
    except _Skipped:
        emit(Notice(f"Skipped the fit; the next launch offers it again. {INSTEAD}"))
    except (UserError, RuntimeError, MemoryError, FloatingPointError) as error:
        emit(Notice(f"Could not fit a probe for {model.name}: {first_line(error).rstrip('.')}. {INSTEAD}"))
    return None

"""The user's defaults, from a TOML file."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta

from degentui.errors import UserError, first_line
from degentui.folders import config_file
from degentui.records.events import Fraction
from degentui.records.settings import MAX_TEMPERATURE, Dtype, OnLoop

VERSION = 1


class Config(msgspec.Struct, forbid_unknown_fields=True, rename="kebab"):
    """Each is named as its option is."""

    version: int = VERSION
    model: str | None = None
    device: str | None = None
    dtype: Dtype | None = None
    fit: bool | None = None
    system: str | None = None
    temperature: Annotated[float, Meta(ge=0, le=MAX_TEMPERATURE)] | None = None
    top_p: Fraction | None = None
    max_tokens: Annotated[int, Meta(ge=1)] | None = None
    steer: Fraction | None = None
    on_loop: OnLoop | None = None
    save: bool | None = None
    markdown: bool | None = None
    theme: str | None = None
    keys: dict[str, str] = {}


ANY_MODEL_COMMAND = ("model", "device", "dtype")
# A corpus or a score should not change with how its maker likes to chat.
CONVERSING = (*ANY_MODEL_COMMAND, "fit", "system", "temperature", "top_p", "max_tokens", "steer")


def read_config() -> Config:
    if not (path := config_file()).is_file():
        return Config()
    try:
        return _checked(msgspec.toml.decode(path.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError, RecursionError) as error:
        raise UserError(f"Cannot use {path}: {first_line(error).replace('$.', '')}. Correct it.") from error


def _checked(given: dict[str, Any]) -> Config:
    if isinstance(version := given.get("version"), int) and version > VERSION:
        raise ValueError(f"format {version} is from a newer degentui")
    return msgspec.convert({name.lower().replace("_", "-"): value for name, value in given.items()}, Config)


def default_map(config: Config) -> dict[str, Any]:
    """For each command, as click takes them."""

    def named(*names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(config, name)) is not None}

    usual = named(*ANY_MODEL_COMMAND, "fit", "theme")
    return {
        "chat": named(*CONVERSING, "on_loop", "save", "markdown", "theme"),
        "ask": named(*CONVERSING),
        "replay": named("theme"),
        **dict.fromkeys(("score", "explore"), usual),
        "corpus": dict.fromkeys(("generate", "label"), usual),
        "probe": dict.fromkeys(("fit", "train", "sweep", "eval"), usual),
    }


def own_keys() -> dict[str, str]:
    """The config file's, checked against the screens' actions."""
    if not (given := read_config().keys):
        return {}
    from degentui.tui.keymap import checked_keys

    try:
        return checked_keys(given)
    except ValueError as error:
        raise UserError(f"Cannot use [keys] in {config_file()}: {error}. Correct it.") from error

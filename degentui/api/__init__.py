"""The public Python API. See docs/api.md."""

from degentui.api.finding import load_watched
from degentui.api.stopping import LoopStopper
from degentui.api.watcher import Token, Watcher, watch
from degentui.errors import UserError

__all__ = ["LoopStopper", "Token", "UserError", "Watcher", "load_watched", "watch"]

"""Where bundled data and the user's sessions live."""

from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).parent
CHECKPOINT = "checkpoint.pt"  # in the folder of a probe that is still in training


def bundled(name: str) -> Path:
    """`probes` or `themes`: inside the package in a wheel, beside it in a checkout."""
    return PACKAGE / name if (PACKAGE / name).is_dir() else PACKAGE.parent / name


def bundled_corpus() -> Path:
    return bundled("probes") / "corpus.jsonl.gz"


def sessions_folder() -> Path:
    return platformdirs.user_data_path("degentui", appauthor=False) / "sessions"

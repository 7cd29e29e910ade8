"""Where bundled data and the user's own files live."""

from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).parent
CHECKPOINT = "checkpoint.pt"  # in the folder of a probe that is still in training


def bundled(name: str) -> Path:
    """`probes`, `themes` or `examples`: inside the package in a wheel, beside it in a checkout."""
    return PACKAGE / name if (PACKAGE / name).is_dir() else PACKAGE.parent / name


def calibration_folder() -> Path:
    return bundled("probes") / "calibration"


def fitted_folder() -> Path:
    return platformdirs.user_cache_path("degentui", appauthor=False) / "probes"


def choices_file() -> Path:
    return config_folder() / "probes.json"


def sessions_folder() -> Path:
    return platformdirs.user_data_path("degentui", appauthor=False) / "sessions"


def config_file() -> Path:
    return config_folder() / "config.toml"


def themes_folder() -> Path:
    return config_folder() / "themes"


def config_folder() -> Path:
    return platformdirs.user_config_path("degentui", appauthor=False)

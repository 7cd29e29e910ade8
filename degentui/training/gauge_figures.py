"""How well the gauge predicts the write-up's label, over every token that has one."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from degentui.records.measures import DEGENERATING

BINS = 1000
CENTRES = (np.arange(BINS) + 0.5) / BINS
FIRST_HIGH = round(DEGENERATING * BINS)


class GaugeTally:
    """Counts (label, score) pairs to three decimals, so its size does not grow with the corpus."""

    def __init__(self) -> None:
        self._counts = np.zeros((BINS, BINS), dtype=np.uint32)

    def add(self, labels: ArrayLike, scores: ArrayLike) -> None:
        np.add.at(self._counts, (_bins(labels), _bins(scores)), 1)

    def figures(self) -> dict[str, Any]:
        """A figure is None where it has no meaning, such as the AUC of one class."""
        counts = self._counts.astype(np.float64)
        low, high = counts[:FIRST_HIGH].sum(0), counts[FIRST_HIGH:].sum(0)  # by score
        with np.errstate(divide="ignore", invalid="ignore"):
            found = {
                "auc": high @ _midranks(low) / high.sum() / low.sum(),
                "f1": 2 * high[FIRST_HIGH:].sum() / (high.sum() + counts[:, FIRST_HIGH:].sum()),
                "pearson": _correlation(counts, CENTRES, CENTRES),
                "spearman": _correlation(counts, _midranks(counts.sum(1)), _midranks(counts.sum(0))),
                "rmse": np.sqrt((counts * (CENTRES[:, None] - CENTRES) ** 2).sum() / counts.sum()),
            }
        rounded = {
            name: round(float(value), 3) if np.isfinite(value) else None for name, value in found.items()
        }
        return {"tokens": int(counts.sum()), **rounded}


def _bins(values: ArrayLike) -> NDArray[np.int64]:
    return (np.asarray(values, dtype=np.float64) * BINS).astype(np.int64).clip(0, BINS - 1)


def _midranks(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(counts.cumsum() - counts / 2)


def _correlation(counts: NDArray[np.float64], rows: NDArray[np.float64], columns: NDArray[np.float64]) -> Any:
    by_row, by_column = counts.sum(1), counts.sum(0)
    if min(np.count_nonzero(by_row), np.count_nonzero(by_column)) < 2:
        return np.nan
    rows, columns = rows - by_row @ rows / counts.sum(), columns - by_column @ columns / counts.sum()
    return rows @ counts @ columns / np.sqrt((by_row @ rows**2) * (by_column @ columns**2))

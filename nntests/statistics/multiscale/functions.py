"""Functions of a variable's rows, among which the indicators of many levels stay codes."""

import numpy as np

from ...numerics.indicators import Indicators


class RowFunctions:
    """Standardised functions of the rows: (..., column, row) `values`, then any `indicators`.

    An indicator is a further column. It fills the first place of any leading axes, such as the
    lowest degree, and is zero in the others. With `loadings`, the functions are instead those
    (function, column) combinations of the columns. `shape` leaves out the axis of the rows.
    """

    def __init__(
        self,
        values: np.ndarray,
        indicators: Indicators | None = None,
        loadings: np.ndarray | None = None,
    ) -> None:
        self.values, self.indicators, self.loadings = values, indicators, loadings
        *leading, columns, _ = values.shape
        own = (*leading, columns + len(indicators or ()))
        self.shape = own if loadings is None else loadings.shape[:1]

    def __len__(self) -> int:
        return self.shape[0]

    def up_to(self, degree: int) -> "RowFunctions":
        return RowFunctions(self.values[:degree], self.indicators)

    def combined(self, loadings: np.ndarray) -> "RowFunctions":
        return RowFunctions(self.values, self.indicators, loadings)

    def written_out(self) -> np.ndarray:
        """(function, row)."""
        size = self.values.shape[-1]
        if self.indicators is None:
            return self.values.reshape(-1, size)
        if self.loadings is not None:
            own, others = np.hsplit(self.loadings, [len(self.values)])
            sums = self.indicators.combined(others)
            return sums + own @ self.values if own.size else sums
        found = self.indicators.dense()
        return self.joined(self.values.reshape(1, -1, size), found[None])[0]

    def joined(self, of_values: np.ndarray, of_indicators: np.ndarray) -> np.ndarray:
        """(response, function, item), from the same for the values and for the indicators."""
        if self.loadings is not None:
            both = np.concatenate([of_values, of_indicators], axis=1)
            return (self.loadings @ both).astype(np.float32)
        (count, _, items), (*leading, columns, _) = of_indicators.shape, self.values.shape
        layers = int(np.prod(leading))
        both = np.zeros((count, layers, self.shape[-1], items), dtype=np.float32)
        both[:, :, :columns] = of_values.reshape(count, layers, columns, items)
        both[:, 0, columns:] = of_indicators
        return both.reshape(count, layers * self.shape[-1], items)

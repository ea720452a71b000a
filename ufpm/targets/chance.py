"""How likely a subgroup's mean is if the target has nothing to do with the rows, however skewed or rare it is.

Chernoff's bound on the mean of n draws from the target's own distribution is exp(-n D), where D is the divergence
below. By Hoeffding (1963, theorem 4) it holds for draws without replacement too, and so under any shuffle of the
target. Rows that are in a subgroup only with some probability vary less than whole ones, so it holds for them as well.
"""

import numpy as np

N_CELLS = 1024  # in which the target's range is taken
_TILTS = np.geomspace(1e-3, 1e6, 300)
_SAFE_SHARE = 0.995  # of a divergence: integrating between those tilts overstates it by up to a thousandth


class Chance:
    """For a target that lies between 0 and 1, from the number of rows in each cell and the sum of their targets."""

    def __init__(self, counts: np.ndarray, sums: np.ndarray) -> None:
        values, shares = _on_cell_edges(counts, sums)
        # Tilting by t multiplies each value's share by exp(t × value). Each mean is reached by one tilt.
        self._tilts = np.concatenate([-_TILTS[::-1], [0], _TILTS])
        exponents = np.outer(self._tilts, values)
        tilted = shares * np.exp(exponents - exponents.max(axis=1, keepdims=True))
        self._means = np.maximum.accumulate(tilted @ values / tilted.sum(axis=1))
        # The divergence from the whole is the integral of the tilt over the mean, here by trapezoids from the middle.
        areas = np.diff(self._means) * (self._tilts[1:] + self._tilts[:-1]) / 2
        middle = len(_TILTS)
        self._divergences = np.concatenate([-np.cumsum(areas[:middle][::-1])[::-1], [0], np.cumsum(areas[middle:])])

    def p_values(
        self, count: np.ndarray, total: np.ndarray, outer_count: np.ndarray, outer_total: np.ndarray
    ) -> np.ndarray:
        """A bound on the probability that so many of the outer rows have so high a total.

        Where the outer rows are not all the rows, their distribution is taken to be the whole one, tilted to their
        mean. That is exact for a target of two values.
        """
        outer_mean = _mean(outer_total, outer_count)
        rest_count = np.maximum(outer_count - count, 0)
        # The rows have a high mean just when the rest have a low one, so the stronger of the two bounds holds.
        inside = count * self._divergence(_mean(total, count), outer_mean)
        outside = rest_count * self._divergence(_mean(outer_total - total, rest_count), outer_mean)
        is_higher = _mean(total, count) > outer_mean
        return np.where(is_higher, np.exp(-_SAFE_SHARE * np.maximum(inside, outside)), 1)

    def _divergence(self, means: np.ndarray, outer_means: np.ndarray) -> np.ndarray:
        from_whole, _ = self._at(means)
        outer_from_whole, outer_tilts = self._at(outer_means)
        return np.maximum(from_whole - outer_from_whole - outer_tilts * (means - outer_means), 0)

    def _at(self, means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The divergence of each mean from the whole, and its tilt."""
        below = np.clip(np.searchsorted(self._means, means, side="right") - 1, 0, len(self._means) - 1)
        tilts = np.interp(means, self._means, self._tilts)
        return self._divergences[below] + (means - self._means[below]) * (tilts + self._tilts[below]) / 2, tilts


def _mean(total: np.ndarray, count: np.ndarray) -> np.ndarray:
    return np.clip(total / np.maximum(count, 1e-300), 0, 1)


def _on_cell_edges(counts: np.ndarray, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's rows, shared between its two edges so that their mean stays. That only widens the distribution."""
    on_upper_edge = np.clip(sums * N_CELLS - counts * np.arange(len(counts)), 0, counts)
    shares = np.append(counts - on_upper_edge, 0) + np.append(0, on_upper_edge)
    edges = np.flatnonzero(shares)
    return edges / N_CELLS, shares[edges] / shares.sum()

"""Scans along a series: contrasts over windows, the best splits, and autoregressions."""

import numpy as np

from .compile import kernel
from .simd import WIDTH, after, filled, item, largest, load, store


@kernel
def contrast_maxima(
    features: np.ndarray,
    orders: np.ndarray,
    bounds: np.ndarray,
    runs: np.ndarray,
    weights: np.ndarray,
    norms: np.ndarray,
) -> np.ndarray:
    """(order, 2, run): over a run's windows, the top sum and the top one of the features' z².

    A run is (first bound, second bound, third bound, first norm, count), and each next window is
    one bound further on. Its contrast is `weights` times the cumulative sums at its three bounds.
    Counts are whole vectors, which `norms` of zero fill up.
    """
    count, size = features.shape
    maxima = np.empty((len(orders), 2, len(runs)), dtype=np.float32)
    sums = np.zeros(size + 1, dtype=np.float32)
    width = len(bounds) + WIDTH
    grid = np.zeros((count, width), dtype=np.float32)
    zero = filled(np.float32(0))
    for b in range(len(orders)):
        order = orders[b]
        for j in range(count):
            feature, line, total = features[j], grid[j], np.float32(0)
            for i in range(size):
                total += feature[order[i]]
                sums[i + 1] = total
            for i in range(len(bounds)):
                line[i] = sums[bounds[i]]
        for r in range(len(runs)):
            first, second, third, start, windows = runs[r]
            u, v, w = weights[r]
            top_sum, top_one = zero, zero
            for i in range(0, windows, WIDTH):
                all_squares, one_square = zero, zero
                for at in range(i, i + count * width, width):
                    contrast = load(grid, at + first) * u + load(grid, at + second) * v
                    contrast = contrast + load(grid, at + third) * w
                    square = contrast * contrast
                    all_squares, one_square = all_squares + square, max(one_square, square)
                norm = load(norms, start + i)
                top_sum, top_one = max(top_sum, all_squares * norm), max(top_one, one_square * norm)
            maxima[b, 0, r], maxima[b, 1, r] = largest(top_sum), largest(top_one)
    return maxima


@kernel
def wide_contrast_maxima(
    rows: np.ndarray,
    orders: np.ndarray,
    marks: np.ndarray,
    windows: np.ndarray,
    weights: np.ndarray,
    norms: np.ndarray,
) -> np.ndarray:
    """The same from (row, feature) values, which zeros fill up to whole vectors.

    It passes over the rows once, and keeps only the sums that windows still need, so they stay in
    the cache. A mark is (bound, the slot for its sums, the windows that have ended by then), and a
    window is (three slots, run).
    """
    count, runs = rows.shape[1], len(weights)
    maxima = np.empty((len(orders), 2, runs), dtype=np.float32)
    sums = np.zeros(count, dtype=np.float32)
    kept = np.zeros((int(marks[:, 1].max()) + 1, count), dtype=np.float32)
    top_sums, top_ones = np.zeros(runs, np.float32), np.zeros(runs * WIDTH, np.float32)
    lanes, zero = np.zeros(WIDTH, dtype=np.float32), filled(np.float32(0))
    for b in range(len(orders)):
        sums[:], top_sums[:], top_ones[:] = 0, 0, 0
        place, done = 0, 0
        for m in range(0, marks.size, 3):
            bound, slot, ended = item(marks, m), item(marks, m + 1), item(marks, m + 2)
            for i in range(place, bound):
                start = item(orders, b * len(rows) + i) * count
                j = 0
                while j < count:
                    store(sums, j, load(sums, j) + load(rows, start + j))
                    j = after(j, WIDTH)
            j = 0
            while j < count:
                store(kept, slot * count + j, load(sums, j))
                j = after(j, WIDTH)
            for k in range(done, ended):
                first, second = item(windows, 4 * k) * count, item(windows, 4 * k + 1) * count
                third, r = item(windows, 4 * k + 2) * count, item(windows, 4 * k + 3)
                u, v, w = item(weights, 3 * r), item(weights, 3 * r + 1), item(weights, 3 * r + 2)
                all_squares, one_square, j = zero, zero, 0
                while j < count:
                    contrast = load(kept, first + j) * u + load(kept, second + j) * v
                    contrast = contrast + load(kept, third + j) * w
                    square = contrast * contrast
                    all_squares, one_square = all_squares + square, max(one_square, square)
                    j = after(j, WIDTH)
                norm = item(norms, k)
                store(top_ones, r * WIDTH, max(load(top_ones, r * WIDTH), one_square * norm))
                store(lanes, 0, all_squares)
                total = np.float32(0)
                for lane in range(WIDTH):
                    total += lanes[lane]
                top_sums[r] = max(top_sums[r], total * norm)
            place, done = bound, ended
        for r in range(runs):
            maxima[b, 0, r], maxima[b, 1, r] = top_sums[r], largest(load(top_ones, r * WIDTH))
    return maxima


@kernel
def edge_contrasts(
    edges: np.ndarray, orders: np.ndarray, cells: np.ndarray, ends: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """(order, window): the sum of u(i) u(j) over the edges, both ways, for each contrast u.

    Place i lies in `cells[i]`. Before it is centred, u is the sum of a window's three `weights`
    times the indicators of the cells before its three `ends`.
    """
    size, side = len(cells), int(cells[-1]) + 2
    shares = np.searchsorted(cells, np.arange(side)) / size
    values = np.empty((len(orders), len(ends)), dtype=np.float32)
    cell_of = np.empty(size, dtype=np.uint32)
    counts = np.empty((side, side), dtype=np.int32)
    for b in range(len(orders)):
        for i in range(size):
            cell_of[orders[b, i]] = cells[i] + 1
        counts[:] = 0
        for e in range(len(edges)):
            counts[cell_of[edges[e, 0]], cell_of[edges[e, 1]]] += 1
        for i in range(1, side):
            total = 0
            for j in range(1, side):
                total += counts[i, j]
                counts[i, j] = counts[i - 1, j] + total
        for k in range(len(ends)):
            within, with_all, mean = 0.0, 0.0, 0.0
            for i in range(3):
                weight, end = weights[k, i], ends[k, i]
                mean += weight * shares[end]
                with_all += weight * (counts[end, side - 1] + counts[side - 1, end])
                for j in range(3):
                    within += weight * weights[k, j] * counts[end, ends[k, j]]
            values[b, k] = 2 * (within - mean * with_all + mean * mean * len(edges))
    return values


@kernel
def best_split(sums: np.ndarray, start: int, stop: int, shortest: int) -> tuple[int, float]:
    """The cut that most lowers the squared error of a mean between two rows, and by how much."""
    size = stop - start
    mean, cut, gain = (sums[stop] - sums[start]) / size, start + size // 2, 0.0
    for left in range(shortest, size - shortest + 1):
        excess = (sums[start + left] - sums[start] - left * mean) ** 2 * size
        if excess > gain * (left * (size - left)):
            cut, gain = start + left, excess / (left * (size - left))
    return cut, gain


@kernel
def greedy_splits(sums: np.ndarray, shortest: int, least: float) -> tuple[np.ndarray, np.ndarray]:
    """Cuts and their gains above `least`, best first, by seeded binary segmentation."""
    size, found = len(sums) - 1, [(0.0, 0, 0, 0) for _ in range(0)]
    length = size
    while length >= 2 * shortest:
        count = 1 + int(np.ceil(3 * (size - length) / length))
        for place in range(count):
            start = place * (size - length) // max(count - 1, 1)
            cut, gain = best_split(sums, start, start + length, shortest)
            if gain > least:
                found.append((gain, cut, start, start + length))
        length //= 2
    gains = np.array([window[0] for window in found])
    cuts, taken = np.zeros(len(found), dtype=np.int64), np.zeros(size + 1, dtype=np.bool_)
    ranking = np.argsort(-gains)
    for place in ranking:
        _, cut, start, stop = found[place]
        if not taken[start + 1 : stop].any():
            cuts[place], taken[cut] = cut, True
    ranking = ranking[cuts[ranking] > 0]
    return cuts[ranking], gains[ranking]


@kernel
def past_values(series: np.ndarray, lags: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """The series at each lag, its exponential means at each rate, and the series itself.

    The first rows have no past, so they take their future for it.
    """
    size = len(series)
    past = np.zeros((len(lags) + len(rates) + 1, size))
    for r in range(len(lags)):
        lag, line = min(lags[r], size // 2), past[r]
        for i in range(lag):
            line[i] = series[i + lag]
        for i in range(size - lag):
            line[i + lag] = series[i]
    for r in range(len(rates)):
        rate, line, mean = rates[r], past[len(lags) + r], 0.0
        for i in range(min(size - 1, int(4 / rate)), 0, -1):
            mean = (1 - rate) * mean + rate * series[i]
        for i in range(size):
            line[i] = mean
            mean = (1 - rate) * mean + rate * series[i]
    for i in range(size):
        past[-1, i] = series[i]
    return past


@kernel
def forward_selection(
    gram: np.ndarray, size: int, penalties: np.ndarray, floor: float
) -> tuple[np.ndarray, float]:
    """Regress the last variable on those that lower size * log(error) by more than a penalty.

    `penalties` has a row for a positive and for a negative effect. Return the coefficients, and
    that cost plus their penalties.
    """
    count, swept, paid = len(gram) - 1, gram.copy(), 0.0
    coefficients, used = np.zeros(count), np.zeros(count, dtype=np.bool_)
    for _ in range(count):
        best, best_net, best_penalty = -1, 0.0, 0.0
        error = swept[count, count] + floor
        for j in range(count):
            if not used[j] and swept[j, j] > 1e-6 * gram[j, j] + 1e-12:
                penalty = penalties[int(swept[j, count] < 0), j]
                net = -size * np.log(1 - swept[j, count] ** 2 / swept[j, j] / error) - penalty
                if net > best_net:
                    best, best_net, best_penalty = j, net, penalty
        if best < 0:
            break
        used[best], paid, pivot = True, paid + best_penalty, swept[best, best]
        for j in range(count + 1):
            swept[best, j] /= pivot
        for i in range(count + 1):
            factor = swept[i, best] * (i != best)
            for j in range(count + 1):
                swept[i, j] -= factor * swept[best, j]
    for j in range(count):
        coefficients[j] = swept[j, count] * used[j]
    return coefficients, size * np.log(swept[count, count] + floor) + paid

"""Many small least-squares fits as one NumPy call. It agrees with `linear.least_squares`."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from progfix.localise.linear import CASES_PER_FEATURE, COLLINEAR, Problem


def least_squares(problems: Sequence[Problem]) -> list[float]:
    """Gram-Schmidt on all problems at once. Shorter ones are padded with zeros, which add nothing."""
    if not problems:
        return []
    counts = np.array([len(targets[0]) for _, targets in problems])
    width, aims = (max(len(problem[side]) for problem in problems) for side in (0, 1))
    columns = np.zeros((len(problems), 1 + width + aims, counts.max()))
    for row, (features, targets), count in zip(columns, problems, counts, strict=True):
        row[: 1 + len(features), :count] = [(1.0,) * count, *features]
        row[1 + width : 1 + width + len(targets), :count] = targets
    whole, used = _squares(columns), np.zeros(len(problems))
    for index in range(1 + width):
        size = _squares(columns[:, index])
        taken = (size > COLLINEAR * whole[:, index]) & (used <= counts / CASES_PER_FEATURE)
        unit = columns[:, index] * (taken / np.sqrt(np.where(taken, size, 1)))[:, None]
        rest = columns[:, index + 1 :]
        rest -= (rest @ unit[:, :, None]) * unit[:, None, :]
        used += taken
        if index == 0:
            centred = _squares(columns[:, 1 + width :])
    shares = (_squares(columns[:, 1 + width :]) / np.where(centred > 0, centred, 1)).sum(axis=1)
    shares *= (counts - 1) / (counts - used) / [len(targets) for _, targets in problems]
    return [min(float(share), 1.0) for share in shares]


def _squares(columns: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("...i,...i->...", columns, columns))

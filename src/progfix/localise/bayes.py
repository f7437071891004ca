"""Gaussian Naive Bayes for many overlapping sets of columns. It predicts as scikit-learn's does."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

SMOOTHING = 1e-9  # scikit-learn's `var_smoothing`
# Multiplications in one product. OpenBLAS spreads a larger one over threads, which crawl on a busy machine.
PRODUCT_SIZE = 1 << 18


class NaiveBayes:
    """Each column's class means and variances are found once, however many lines share the column."""

    def __init__(self, columns: Floats, labels: Indices) -> None:
        """`columns` has a row for each feature; labels are counted from 0."""
        counts = np.bincount(labels)
        self._classes = np.flatnonzero(counts)
        sizes = np.maximum(counts, 1)
        self._prior = np.log(counts[self._classes])
        self._centres, self._spreads = columns.mean(axis=1), columns.var(axis=1)
        self._means = np.empty((len(columns), len(self._classes)))
        self._variances = np.empty_like(self._means)
        for index, column in enumerate(columns):
            means = np.bincount(labels, column) / sizes
            self._means[index] = means[self._classes] - self._centres[index]
            self._variances[index] = (np.bincount(labels, (column - means[labels]) ** 2) / sizes)[
                self._classes
            ]

    def predict(self, columns: Floats, used: Sequence[int]) -> Indices:
        """Labels for the cases in `columns`, from the used features alone."""
        varying = [index for index in used if self._spreads[index] > 0]
        cases = columns.shape[1]
        if not varying:
            return np.full(cases, self._classes[self._prior.argmax()])
        means, variances = (
            self._means[varying],
            self._variances[varying] + SMOOTHING * self._spreads[varying].max(),
        )
        # The log likelihood is a quadratic in each feature, so one product of matrices gives all.
        constant = self._prior - (np.log(variances) + means**2 / variances).sum(axis=0) / 2
        weights = np.vstack([-0.5 / variances, means / variances, constant])
        values = columns[varying].T - self._centres[varying]
        powers = np.hstack([values**2, values, np.ones((cases, 1))])
        size = max(PRODUCT_SIZE // weights.size, 1)
        best = [(powers[start : start + size] @ weights).argmax(axis=1) for start in range(0, cases, size)]
        return self._classes.take(np.concatenate(best))

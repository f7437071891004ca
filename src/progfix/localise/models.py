"""The scikit-learn estimators that `--model` chooses among."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Sequence
from typing import Any

from progfix.localise import regression
from progfix.localise.linear import Column

MODELS = ("linear", "neighbours", "tree", "forest")
FOLDS, NEIGHBOURS, TREES = 4, 3, 16  # small, as there is a fit for every line


def estimator(name: str, classify: bool, seed: int) -> Any:
    from sklearn import ensemble, linear_model, neighbors, pipeline, preprocessing, tree

    match name:
        case "linear":
            model = linear_model.RidgeClassifier() if classify else linear_model.LinearRegression()
        case "neighbours":
            model = (neighbors.KNeighborsClassifier if classify else neighbors.KNeighborsRegressor)(
                NEIGHBOURS
            )
        case "tree":
            model = (tree.DecisionTreeClassifier if classify else tree.DecisionTreeRegressor)(
                random_state=seed
            )
        case _:
            forest = ensemble.RandomForestClassifier if classify else ensemble.RandomForestRegressor
            model = forest(TREES, random_state=seed)
    return pipeline.make_pipeline(preprocessing.StandardScaler(), model)


def cross_validated(name: str, seed: int) -> regression.Model:
    """1 - R² of the estimator's predictions for cases that it was not fitted to."""
    import numpy as np
    from sklearn import metrics, model_selection

    def unexplained(features: Sequence[Column], targets: Sequence[Column]) -> float:
        if not features:
            return 1.0
        wanted = np.array(targets, float).T.squeeze()
        folds = model_selection.KFold(FOLDS, shuffle=True, random_state=seed)
        with warnings.catch_warnings(action="ignore"):
            model = estimator(name, False, seed)
            predicted = model_selection.cross_val_predict(
                model, np.array(features, float).T, wanted, cv=folds
            )
            return 1 - max(float(metrics.r2_score(wanted, predicted)), 0.0)

    return lambda problems: itertools.starmap(unexplained, problems)

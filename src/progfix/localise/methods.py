"""The methods that `locate` offers, and the scikit-learn estimators that `--model` chooses among."""

import warnings
from collections.abc import Sequence
from typing import Any

from progfix.core.errors import InputError
from progfix.localise import regression
from progfix.localise.coverage import FORMULAS

DOWNTICKS = ("first-downtick", "largest-downtick")
METHODS = ("fused", "edits", "probing", "predicates", "progress", "collisions", *FORMULAS, *DOWNTICKS)
MODELS = ("linear", "neighbours", "tree", "forest")
FOLDS, NEIGHBOURS, TREES = 4, 3, 16  # small, as there is a fit for every line


def check(method: str, model: str | None) -> None:
    if method not in METHODS:
        raise InputError(f"--method: there is no {method!r}; choose from {', '.join(METHODS)}")
    if model is not None and model not in MODELS:
        raise InputError(f"--model: there is no {model!r}; choose from {', '.join(MODELS)}")


def estimator(name: str, classify: bool, seed: int) -> Any:
    from sklearn import ensemble, linear_model, neighbors, pipeline, preprocessing, tree

    few, seeded = {"n_neighbors": NEIGHBOURS}, {"random_state": seed}
    small = seeded | {"n_estimators": TREES}
    regressor, classifier, settings = {
        "linear": (linear_model.LinearRegression, linear_model.RidgeClassifier, {}),
        "neighbours": (neighbors.KNeighborsRegressor, neighbors.KNeighborsClassifier, few),
        "tree": (tree.DecisionTreeRegressor, tree.DecisionTreeClassifier, seeded),
        "forest": (ensemble.RandomForestRegressor, ensemble.RandomForestClassifier, small),
    }[name]
    model = (classifier if classify else regressor)(**settings)
    return pipeline.make_pipeline(preprocessing.StandardScaler(), model)


def cross_validated(name: str, seed: int) -> regression.Model:
    """1 - R² of the estimator's predictions for cases that it was not fitted to."""
    import numpy as np
    from sklearn.metrics import r2_score
    from sklearn.model_selection import KFold, cross_val_predict

    def unexplained(features: Sequence[regression.Column], targets: Sequence[regression.Column]) -> float:
        if not features:
            return 1.0
        rows, wanted = np.array(features, float).T, np.array(targets, float).T.squeeze()
        folds = KFold(FOLDS, shuffle=True, random_state=seed)
        with warnings.catch_warnings(action="ignore"):
            predicted = cross_val_predict(estimator(name, False, seed), rows, wanted, cv=folds)
            return 1 - max(float(r2_score(wanted, predicted)), 0.0)

    return unexplained

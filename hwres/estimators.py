"""scikit-learn estimators. Rows are time, so split them in order, as `TimeSeriesSplit` does."""

from dataclasses import fields, make_dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from hwres.errors import require
from hwres.families.settings import Settings
from hwres.model import Model, fit
from hwres.model.arrays import is_batch

require("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402

_LEFT_OUT = ("test", "closed_loop", "inverse", "gain", "peak")  # scikit-learn splits, and knows only targets
_UNSET = ("options", "delay")  # a default may not be mutable; a delay that is given allows a leading target

# scikit-learn reads the parameters from the signature.
_Parameters = make_dataclass(
    "_Parameters",
    [
        (field.name, field.type, None if field.name in _UNSET else field.default)
        for field in fields(Settings)
        if field.name not in _LEFT_OUT
    ],
    eq=False,
    repr=False,
)


class _Reservoir(_Parameters, BaseEstimator):  # type: ignore[misc, valid-type]
    """The parameters are those of `hwres.Settings`. The fitted `model_` is an ordinary `hwres.Model`."""

    def _fit(self, inputs: Any, **targets: Any) -> Self:
        settings = {name: value for name, value in self.get_params().items() if value is not None}
        self.model_: Model = fit(self._checked(inputs, reset=True), **targets, **settings, test=0)
        return self

    def _fitted(self) -> Model:
        check_is_fitted(self)
        return self.model_

    def _checked(self, inputs: Any, reset: bool = False) -> Any:
        return inputs if is_batch(inputs) else validate_data(self, inputs, reset=reset)


class ReservoirRegressor(RegressorMixin, _Reservoir):  # type: ignore[misc]
    """Predicts with the bit-exact model."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self.flat_target_ = not is_batch(y) and np.ndim(y) == 1
        return self._fit(X, targets=y)

    def predict(self, X: ArrayLike) -> np.ndarray:
        outputs: np.ndarray = self._fitted().run(self._checked(X))
        return outputs[:, 0] if self.flat_target_ else outputs


class ReservoirClassifier(ClassifierMixin, _Reservoir):  # type: ignore[misc]
    """Classifies each row of a matrix, or each sequence of a list or of a three-dimensional array."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self.classes_ = np.unique(np.asarray(y))
        return self._fit(X, labels=y)

    def predict(self, X: ArrayLike) -> np.ndarray:
        model = self._fitted()
        names, index = np.unique(model.classify(self._checked(X)), return_inverse=True)
        return np.asarray(self.classes_[[model.classes.index(name) for name in names]][index])


class ReservoirTransformer(TransformerMixin, _Reservoir):  # type: ignore[misc]
    """Gives the bit-exact states of a reservoir that was chosen for the target."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        return self._fit(X, targets=y)

    def transform(self, X: ArrayLike) -> np.ndarray:
        return np.asarray(self._fitted().states(self._checked(X)))

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        program = self._fitted().program
        return np.array([program.name_of(wire) for wire in program.states], object)

"""scikit-learn estimators. Rows are time, so split them in order, as `TimeSeriesSplit` does."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from hwres.errors import require
from hwres.model import Model, fit
from hwres.model.arrays import is_batch

require("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402


@dataclass(eq=False, repr=False)
class _Reservoir(BaseEstimator):  # type: ignore[misc]
    """The parameters are those of `hwres.Settings`. The fitted `model_` is an ordinary `hwres.Model`."""

    family: str = "grown"
    law: str = "sparse"
    units: int | None = None
    degree: int | None = None
    budget: int | None = None
    bits: int = 18
    margin: float | None = None
    seed: int = 0
    washout: int | None = None
    input_range: tuple[float, float] | None = None
    delay: int = 0
    loop_delay: int = 1
    input_format: str | None = None
    output_format: str | None = None
    fixed_readout: bool = False
    pooling: str = "mean"
    options: dict[str, Any] | None = None

    def _fit(self, inputs: Any, **targets: Any) -> Self:
        settings = {field.name: getattr(self, field.name) for field in fields(self)}
        settings["options"] = self.options or {}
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
        self.flat_target_ = np.ndim(y) == 1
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
        return np.asarray(
            self.classes_[[model.classes.index(name) for name in model.classify(self._checked(X))]]
        )


class ReservoirTransformer(TransformerMixin, _Reservoir):  # type: ignore[misc]
    """Gives the bit-exact states of a reservoir that was chosen for the target."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        return self._fit(X, targets=y)

    def transform(self, X: ArrayLike) -> np.ndarray:
        return np.asarray(self._fitted().states(self._checked(X)))

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        program = self._fitted().program
        return np.array([program.name_of(wire) for wire in program.states], object)

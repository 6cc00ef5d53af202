"""The one recording that ships with hwres."""

from importlib.resources import files

import numpy as np
from numpy.typing import NDArray


def santafe_laser() -> NDArray[np.float64]:
    """The intensity of a chaotic far-infrared laser: 10,093 8-bit samples, shaped time by one channel.

    Measured by U. Hübner; data set A of the Santa Fe time series competition (A. Weigend and
    N. Gershenfeld, eds., Time Series Prediction, 1994). The values are those that reservoirpy ships.
    """
    with files("hwres.data").joinpath("santafe_laser.npy").open("rb") as file:
        series: NDArray[np.float64] = np.load(file).astype(np.float64).reshape(-1, 1)
    return series

"""Noticing that a target leads its input, which no causal model can follow."""

import numpy as np

from hwres.data.dataset import Dataset
from hwres.data.recording import Array
from hwres.errors import InputError
from hwres.progress import log

_SAMPLES, _FITTED, _TAPS, _CHANNELS = 32_768, 4096, 24, 2
_ONSET = 12  # samples by which a response may start before its peak


def check_lead(dataset: Dataset, delay: int | None) -> None:
    """Refuse a target that leads the input. A user who has chosen a delay, even 0, is only warned."""
    if warning := lead_warning(dataset, delay or 0):
        if delay is None:
            raise InputError(f"{warning}. If it is meant as a forecast, pass --delay 0")
        log.warning(warning)


def lead_warning(dataset: Dataset, delay: int = 0) -> str | None:
    """What to tell the user if the target leads the input by more than `delay` samples."""
    if dataset.ahead or dataset.classes or not dataset.targets:
        return None
    inputs, targets = max(zip(dataset.inputs, dataset.targets, strict=True), key=lambda pair: len(pair[0]))
    lead = 0 if _is_later_input(inputs, targets) else target_lead(inputs, targets, delay)
    if not lead:
        return None
    return (
        f"the target leads the input by about {lead} sample{'s' * (lead > 1)}, which no causal model "
        f"can follow: line them up with `hwres align`, or pass --delay {lead}"
    )


def _is_later_input(inputs: Array, targets: Array) -> bool:
    """Whether the target is a copy of an input some samples on: a forecast, as no two instruments give."""
    head = targets[:_SAMPLES, 0]
    start = int(np.argmax(head != head[0])) if len(head) else 0  # silence is a copy of any other silence
    inputs, head = inputs[start:], head[start:][: min((len(targets) - start) // 2, 256)]
    if len(head) < 2:
        return False
    stretches = np.lib.stride_tricks.sliding_window_view(inputs[1:_FITTED], len(head), axis=0)
    return bool((stretches[stretches[..., 0] == head[0]] == head).all(axis=1).any())


def target_lead(inputs: Array, targets: Array, delay: int = 0) -> int:
    """By how many samples the target leads; 0 unless the inputs beyond `delay` ahead are needed.

    The strongest correlation proposes a lead. It counts if a linear filter that sees so far ahead
    is clearly better than one that does not, which rules out periodic signals and slow responses.
    """
    if len(inputs) < 16 * _TAPS:
        return 0
    x, y = _standard(inputs[:_SAMPLES, :_CHANNELS]), _standard(targets[:_SAMPLES, :_CHANNELS])
    x = np.hstack([x, _standard(np.sum(x**2, axis=1, keepdims=True))])  # for even nonlinearities
    size = 1 << (2 * len(x) - 1).bit_length()
    spectra = np.fft.rfft(x, size, axis=0)[:, :, None] * np.fft.rfft(y, size, axis=0).conj()[:, None]
    strength = np.sum(np.fft.irfft(spectra, size, axis=0) ** 2, axis=(1, 2))
    lead = int(np.argmax(strength))
    if not delay < lead < len(x) // 2:
        return 0
    last = len(x) - lead - _ONSET
    rows = np.linspace(_TAPS, last, min(_FITTED, last - _TAPS)).astype(int)
    causal, seeing = (_residual(x, y, rows, ahead) for ahead in (delay, lead + 2))
    if not (seeing < 0.7 * causal and causal > 1e-6):
        return 0
    errors = np.array([_residual(x, y, rows, lead + more) for more in range(_ONSET)])
    return lead + int(np.argmax(errors <= 1.1 * errors.min() + 1e-5))


def causal_errors(inputs: Array, targets: Array, lags: int) -> Array:
    """The share of the target that a causal linear filter misses, with the target 0, 1, ... samples late."""
    x, y = _standard(inputs[:_SAMPLES]), _standard(targets[:_SAMPLES])
    rows = np.linspace(_TAPS, len(x) - lags - 1, min(_FITTED, len(x) - lags - _TAPS)).astype(int)
    return np.array([_residual(x, y, rows, ahead) for ahead in range(lags)])


def _standard(values: Array) -> Array:
    centred = values - values.mean(axis=0)
    scaled: Array = centred / np.maximum(centred.std(axis=0), 1e-300)
    return scaled


def _residual(x: Array, y: Array, rows: Array, ahead: int) -> float:
    taps = x[rows[:, None] + ahead - np.arange(_TAPS)].reshape(len(rows), -1)
    gram = taps.T @ taps + 1e-9 * len(rows) * np.eye(taps.shape[1])
    return float(np.mean((y[rows] - taps @ np.linalg.solve(gram, taps.T @ y[rows])) ** 2))

"""The waveform and its files, against the masking written out in NumPy."""

import json

import numpy as np
import pytest
from scipy.io import wavfile

from hwres.errors import InputError
from hwres.physical import Drive, plan, save_waveform

U = np.random.default_rng(0).uniform(-3, 5, (40, 2))


def body(drive, codes):
    """Step by node by sample."""
    start = drive.preamble * drive.hold
    return codes[start : start + len(U) * drive.nodes * drive.hold].reshape(len(U), drive.nodes, drive.hold)


@pytest.mark.parametrize(
    ("nodes", "bits", "mask"), [(1, 8, "binary"), (7, 14, "uniform"), (64, 16, "uniform")]
)
def test_each_node_holds_its_masked_input(nodes, bits, mask):
    drive = plan(U, rate=1e6, nodes=nodes, hold=3, bits=bits, mask=mask)
    scaled = 2 * (U - U.min(axis=0)) / np.ptp(U, axis=0) - 1
    wanted = np.minimum(scaled @ np.transpose(drive.mask) * 2 ** (bits - 1), 2 ** (bits - 1) - 1)
    assert np.abs(body(drive, drive.codes(U)) - wanted[:, :, None]).max() <= 0.5 + 1.5 * 2.0 ** (bits - 16)


def test_the_table_undoes_a_modulator():
    levels = np.linspace(-0.9, 0.9, 200)
    drive = plan(U[:, 0], rate=1e6, nodes=9, response=np.column_stack([levels, np.sin(1.4 * levels + 0.2)]))
    light = np.sin(1.4 * drive.dac.decode(body(drive, drive.codes(U[:, 0]))[:, :, 0]) + 0.2)
    wanted = np.outer(2 * (U[:, 0] - U[:, 0].min()) / np.ptp(U[:, 0]) - 1, drive.mask)
    assert np.abs(light - np.interp(wanted, [-1, 1], np.sin(1.4 * levels[[0, -1]] + 0.2))).max() < 1e-3


@pytest.mark.parametrize("offset_binary", [False, True])
def test_every_format_holds_the_same_codes(tmp_path, offset_binary):
    drive = plan(U, rate=48_000, nodes=5, hold=2, bits=12, offset_binary=offset_binary)
    for suffix in ("csv", "npy", "wav", "bin"):
        save_waveform(drive, U, tmp_path / f"w.{suffix}")
    codes, (rate, sound) = drive.codes(U), wavfile.read(tmp_path / "w.wav")
    assert np.array_equal(np.loadtxt(tmp_path / "w.csv", skiprows=1) * 2048, codes)
    assert np.array_equal(np.load(tmp_path / "w.npy")[:, 0] * 2048, codes)
    assert rate == 48_000 and np.array_equal(sound, codes * 16)
    assert np.array_equal(np.fromfile(tmp_path / "w.bin", "<i2"), codes + 2048 * offset_binary)
    assert Drive.load(tmp_path / "w.json") == drive


def test_parts_fit_the_memory_and_cover_the_series():
    drive = plan(np.arange(1000.0), rate=1e6, nodes=10, hold=4, repeats=2, memory=30_000, overlap=20)
    assert len(drive.parts) > 2 and all(drive.samples(k) <= 30_000 for k in range(len(drive.parts)))
    fresh = [np.arange(start + 20 * bool(start), stop) for start, stop in drive.parts]
    assert np.array_equal(np.concatenate(fresh), np.arange(1000))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"memory": 9000}, "too few to overlap"),
        ({"input_range": (0, 1)}, "leaves the range"),
        ({"mask": [[0.8, 0.8]]}, "past full scale"),
        ({"mask": [0.5, 0.5]}, "one column for each input"),
        ({"nodes": 5000}, "1 to 1,024 nodes"),
        ({"hold": 10**9}, "more than the limit"),
        ({"response": [[-1, 0], [0, 1], [1, 0.5]]}, "rise, or fall"),
    ],
)
def test_impossible_drives_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        plan(U, rate=1e6, **settings)


def test_a_failed_write_leaves_no_file(tmp_path):
    with pytest.raises(InputError, match="WAV"):
        save_waveform(plan(U, rate=1e9), U, tmp_path / "w.wav")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "damage", [{"format_version": 2}, {"hold": 0}, {"hold": 2.5}, {"parts": []}, {"mask": 3}]
)
def test_a_damaged_manifest_is_refused(tmp_path, damage):
    (tmp_path / "w.json").write_text(json.dumps(json.loads(plan(U, rate=1e6).to_json()) | damage))
    with pytest.raises(InputError, match="manifest"):
        Drive.load(tmp_path / "w.json")

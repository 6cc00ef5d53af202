"""The sample interval is right or is not stated, and a gap shows whatever the times count."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from scipy.io import wavfile

from hwres.data import Options, ReadOptions, expected_of, load, read
from hwres.errors import InputError

VALUES = np.random.default_rng(4).normal(size=(300, 2)).round(3)


@pytest.fixture
def timed(tmp_path):
    def make(heading, times, name="data.csv", above=""):
        rows = "".join(f"{time},{u},{y}\n" for time, (u, y) in zip(times, VALUES, strict=False))
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"{above}{heading},u,y\n{rows}")
        return tmp_path / name

    return make


def counted(start, step, form=""):
    return [format(start + k * step, form) for k in range(len(VALUES))]


def dated(step, form):
    return [(datetime(2024, 1, 30) + k * step).strftime(form) for k in range(len(VALUES))]


BARE = {
    "spreadsheet dates": (counted(45292.5, 1 / 86_400, ".8f"), "d", 1),
    "spreadsheet dates, hourly": (counted(45292, 1 / 24, ".5f"), "d", 3600),
    "spreadsheet times of day": (counted(0.375, 1 / 86_400, ".9f"), "d", 1),
    "MATLAB's datenum": (counted(739_252.5, 1 / 1440, ".7f"), "d", 60),
    "Julian dates": (counted(2_460_310.5, 0.001, ".3f"), "d", 86.4),
    "decimal hours": (counted(9.5, 1 / 3600, ".7f"), "h", 1),
    "minutes": (counted(0, 1 / 600, ".6f"), "min", 0.1),
    "milliseconds": (counted(0, 0.5), "ms", 5e-4),
    "whole seconds since 1970": (counted(1_704_067_200, 2), "s", 2),
    "milliseconds since 1970": (counted(1_704_067_200_000, 10), "ms", 0.01),
    "microseconds since 1970": (counted(1_704_067_200_000_000, 250), "us", 2.5e-4),
    "nanoseconds since 1970": (counted(1_700_000_000_000_000_000, 10**7), "ns", 0.01),
}


@pytest.mark.parametrize("name", BARE)
def test_a_unit_that_is_not_stated_is_not_guessed(timed, name):
    times, unit, interval = BARE[name]
    path = timed("time", times)
    assert load(path).sample_interval is None
    assert load(path, Options(time_unit=unit)).sample_interval == pytest.approx(interval, rel=1e-6)
    for heading in (f"time ({unit})", f"timestamp_{unit}"):
        assert load(timed(heading, times)).sample_interval == pytest.approx(interval, rel=1e-6)
    stated = timed("time", times, above=f"Sample rate,{1 / interval} Hz\n")
    assert load(stated).sample_interval == pytest.approx(interval, rel=1e-6)
    with pytest.raises(InputError, match="uneven sampling at line 152"):
        load(timed("time", times[:150] + times[151:]))


KNOWN = [
    ("time", counted(-0.1, 0.001, ".3f"), 0.001),
    ("timestamp", counted(1.7e9, 0.001, ".3f"), 0.001),
    ("unix time", counted(1_704_067_200, 0.5), 0.5),
    ("millis", counted(5000, 20), 0.02),
    ("timeMs", counted(0, 0.005, ".3f"), 5e-6),
    ("days", counted(0, 0.25), 21_600),
    *(
        ("date", dated(timedelta(1), form), 86_400)
        for form in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y")
    ),
    ("when", dated(timedelta(7), "%d/%m/%Y %H:%M"), 604_800),
    ("when", dated(timedelta(hours=25), "%m/%d/%Y %I:%M %p"), 90_000),
    ("when", dated(timedelta(minutes=30), "%y/%m/%d %H:%M"), 1800),
    ("date,time", dated(timedelta(hours=3), "%d.%m.%Y,%H:%M:%S"), 10_800),
    ("date,time", dated(timedelta(seconds=1), "%d.%m.%Y,%H:%M:%S"), 1),
]


@pytest.mark.parametrize(("heading", "times", "interval"), KNOWN, ids=range(len(KNOWN)))
def test_known_times_give_the_interval_and_show_faults(timed, heading, times, interval):
    assert load(timed(heading, times)).sample_interval == pytest.approx(interval, rel=1e-6)
    with pytest.raises(InputError, match="uneven sampling at line 152"):
        load(timed(heading, times[:150] + times[151:]))
    with pytest.raises(InputError, match=r"backwards|uneven"):
        load(timed(heading, times[::-1]), Options(input="u", target="y"))


def test_whole_days_that_are_missing_show(timed):
    times = dated(timedelta(hours=1), "%d/%m/%Y %H:%M")
    with pytest.raises(InputError, match="uneven sampling at line 50"):
        load(timed("time", times[:48] + times[96:]))


@pytest.mark.parametrize("form", ["%F", "%d/%m/%Y %H:%M"])
def test_a_row_of_totals_is_no_sample(timed, form):
    with pytest.raises(InputError, match=r"line 301.*'Total'"):
        load(timed("date", [*dated(timedelta(1), form)[:-1], "Total"]))


@pytest.mark.parametrize(
    ("above", "interval"),
    [
        ("Interval,10\n", None),
        ("Interval,10 ms\n", 0.01),
        ("Sample Interval,4.000000e-02\n", 0.04),
        ("Sample rate,1e9\nSample Interval,1e-6\n", None),
    ],
)
def test_settings_count_only_if_they_are_clear(timed, above, interval):
    assert load(timed("n", counted(0, 1), above=above)).sample_interval == interval


def test_times_too_coarse_to_give_the_rate_give_none(timed):
    assert load(timed("time (s)", counted(0, 1 / 48, ".0f"))).sample_interval is None


def test_a_model_compares_rates_even_where_the_unit_is_unknown(timed):
    days = timed("time", BARE["spreadsheet dates"][0], "days.csv")
    seconds = timed("time (s)", counted(0, 1), "seconds.csv")
    faster = timed("time", counted(45292.5, 0.5 / 86_400, ".9f"), "faster.csv")
    slower = timed("time (s)", counted(0, 3), "slower.csv")
    for fitted in (days, seconds):
        expected = expected_of(load(fitted))
        assert len(load([days, seconds], None, expected).inputs) == 2
        for other in (faster, slower):
            with pytest.raises(InputError, match="sampled every"):
                load(other, None, expected)
            assert not any(load(other, Options(ignore_time=True), expected).pace)
    with pytest.raises(InputError, match="sampled every"):
        load([timed("n", counted(0, 1)), seconds, slower])


def test_an_even_stretch_has_its_interval(timed):
    times = counted(0, 2)
    assert (
        load(timed("t (ms)", times[:9] + times[20:]), Options(rows=slice(9, None))).sample_interval == 0.002
    )


def test_channels_at_different_rates_are_refused(timed, tmp_path):
    both = [f"{k},{2 * k}" for k in range(300)]
    with pytest.raises(InputError, match=r"0\.001 s, and another by 0\.002 s"):
        load(timed("time (ms),time (ms)", both))
    for k in (1, 2):
        timed("time (ms)", counted(0, k), f"set/ch{k}.csv")
    with pytest.raises(InputError, match=r"ch2\.csv is sampled every 0\.002 s"):
        read(tmp_path / "set", ReadOptions(files_are="channels", column="u"))
    assert (
        read(tmp_path / "set", ReadOptions(files_are="channels", column="u", ignore_time=True)).samples == 300
    )


def test_even_samples_are_resampled_without_aliasing(tmp_path):
    def tone(hertz, rate):
        return np.sin(2 * np.pi * hertz * np.arange(rate // 10) / rate)

    wavfile.write(tmp_path / "a.wav", 96_000, 2 + tone(5000, 96_000) + tone(40_000, 96_000))
    found = read(tmp_path / "a.wav", ReadOptions(resample=48_000))
    assert found.sample_interval == 1 / 48_000
    assert np.allclose(found.values[:-32, 0], 2 + tone(5000, 48_000)[:-32], rtol=0, atol=1e-3)


def test_resampling_needs_a_known_unit(timed):
    path = timed("time", counted(0, 0.5))
    with pytest.raises(InputError, match="--time-unit"):
        read(path, ReadOptions(resample=1))
    assert read(path, ReadOptions(resample=4000, time_unit="ms")).samples == 599
    with pytest.raises(InputError, match="one of ps"):
        read(path, ReadOptions(time_unit="ticks"))

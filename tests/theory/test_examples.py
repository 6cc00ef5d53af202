"""The examples on the theory, at a small size."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch):
    def example(name, **sizes):
        result = runpy.run_path(EXAMPLES / f"{name}.py")["main"](**sizes)
        assert imread(f"{name}.png").std() > 0.05
        return result

    monkeypatch.chdir(tmp_path)
    return example


def test_trained_error_falls_with_the_dimension(run):
    few, many = run("error_against_units", sizes=(4, 48), draws=2)
    assert (many[1:] < few[1:] / 10).all()


def test_one_reservoir_learns_several_filters(run):
    assert np.max(list(run("several_filters", units=30, samples=1500).values())) < 0.1


def test_a_stochastic_equation_is_learned_from_one_path(run):
    plain, replayed = run("stochastic_equation", steps=400, units=24, new_paths=6)
    assert replayed < min(0.03, plain / 5)


def test_spirals_are_separated(run):
    assert run("spirals", count=60, turns=0.75, steps=60) > 0.95

import base64
import json
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

import hwres
from hwres.cli import main
from hwres.errors import CheckError
from hwres.export import export
from hwres.files import writing
from hwres.report import accuracy, hardware, report, tradeoffs
from hwres.schedule import CoreOptions
from hwres.theory import StateAffine

RNG = np.random.default_rng(0)
U = RNG.uniform(-1, 1, 2000)
TONE = 0.05 * np.sin(2 * np.pi * 0.2 * np.arange(len(U)))  # which no model of U can learn
Y = 0.5 * np.roll(U, 1) + U * np.roll(U, 2) + TONE
SECTIONS = [
    "model",
    "accuracy",
    "tradeoffs",
    "fixed-point",
    "certificate",
    "core",
    "resources",
    "cosim",
    "ports",
    "registers",
    "not-run",
]
NAMES = ["<script>alert(1)</script>", '"><img src=x onerror=f()>', "{{ 7 * 7 }} $\\frac$ &amp; é"]


class Page(HTMLParser):
    """The elements of a page, its text, and the text that follows each id."""

    def __init__(self, path):
        super().__init__()
        self.elements, self.parts, self.current = [], {None: ""}, None
        self.feed(path.read_text(encoding="utf-8"))
        self.parts = {key: " ".join(text.split()) for key, text in self.parts.items()}
        self.text = " ".join(self.parts.values())

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))
        if dict(attrs).get("id") in SECTIONS:
            self.current = dict(attrs)["id"]
            self.parts[self.current] = ""

    def handle_data(self, data):
        self.parts[self.current] += data

    @property
    def images(self):
        return [attrs["src"] for tag, attrs in self.elements if tag == "img"]


@pytest.fixture(scope="module")
def model():
    return hwres.fit(U, Y, family="sigsas", units=8, degree=1)


@pytest.fixture
def written(tmp_path):
    def write(model, *data, **choices):
        findings = report(model, *data, path=tmp_path / "r.html", **{"cosim": False, "budgets": []} | choices)
        return findings, Page(tmp_path / "r.html")

    return write


@pytest.fixture
def command(model, tmp_path, monkeypatch, capsys):
    def run(*words):
        status = main(["report", "model.hwres", "data.csv", *words, "--json"])
        return status, json.loads(capsys.readouterr().out)

    monkeypatch.chdir(tmp_path)
    np.savetxt("data.csv", np.c_[U, Y], delimiter=",")
    model.save("model.hwres")
    return run


def test_command_writes_every_part_into_one_file(command, model, tmp_path):
    status, facts = command("-o", "r.html")
    page = Page(tmp_path / "r.html")
    assert (status, facts["passed"], facts["cosim"]["passed"], facts["synth"]) == (0, True, True, None)
    assert list(page.parts)[1:] == SECTIONS
    assert f"{model.details['score']['nmse']:.3g}" in page.parts["fixed-point"]
    assert all(
        claim.partition(": ")[2][:20] in page.parts["certificate"] for claim in model.certificate.in_words()
    )
    # What is linear in Y has a variance of 1/12, beside the product's 1/9.
    assert facts["linear_nmse"] == pytest.approx(4 / 7, abs=0.08)
    assert "best linear model" in page.parts["accuracy"]
    assert "equals the model in every bit" in page.parts["cosim"]

    manifest = export(model, tmp_path / "rtl").manifest
    assert f"latency {manifest['latency']}" in page.parts["core"]
    assert all(port["name"] in page.parts["ports"] for port in manifest["ports"])
    assert all(
        f"0x{entry['address']:03X} {entry['name']}" in page.parts["registers"]
        for entry in manifest["registers"]
    )

    addresses = [attrs.get("src") or attrs.get("href") for _, attrs in page.elements]
    assert all(address.startswith(("data:", "#")) for address in filter(None, addresses))
    assert len(page.images) == 5
    for image in page.images:
        assert ElementTree.fromstring(base64.b64decode(image.partition(",")[2])).tag.endswith("svg")
    assert str(tmp_path) not in page.text


def test_what_was_not_run_is_named_and_has_no_figures(written, model):
    findings, page = written(hwres.retrain(model, U, Y, washout=100), U[:110], Y[:110])
    assert list(findings.not_run) == [
        "the residual's spectrum",
        "the linear model",
        "error against budget",
        "error against word length",
        "co-simulation",
        "synthesis",
        "place and route",
        "a board or a vendor's tool",
    ]
    assert all(reason in page.parts["not-run"] for reason in findings.not_run.values())
    assert len(page.images) == 2
    assert "passed" not in page.parts["cosim"]
    assert page.parts["resources"].startswith("Resources and timing estimated")


def test_training_rows_are_not_passed_off_as_new(model):
    def measured(fitted, rows):
        return accuracy.measure(fitted, fitted.dataset(U[rows], Y[rows]))

    own, other = measured(model, slice(None)), measured(model, slice(-1))
    assert (own.rows, own.score.samples, own.shown.start) == ("held-out data", 400, 1600)
    assert own.score.nmse == pytest.approx(np.mean((model.run(U)[1600:, 0] - Y[1600:]) ** 2) / Y[1600:].var())
    assert (other.rows, other.score.samples) == ("the given data", 1899)
    assert measured(hwres.retrain(model, U, Y, test=0), slice(None)).rows == "training data"


def test_spectrum_finds_what_the_model_left(model):
    found = accuracy.measure(model, replace(model.dataset(U[:-1], Y[:-1]), sample_interval=1e-3))
    spectra = found.spectra
    assert spectra.frequencies[spectra.residual.argmax()] == pytest.approx(200, abs=3)
    assert spectra.residual.sum() * spectra.frequencies[1] == pytest.approx(0.05**2 / 2, rel=0.05)
    distance = np.abs(model.run(U[:-1]) - model.run(U[:-1], reference=True))[100:]
    assert found.rounding == pytest.approx((np.sqrt(np.mean(distance**2)), distance.max()))


def test_spectrum_and_rounding_leave_out_the_rows_that_the_score_does():
    targets = np.roll(U, -3)
    late = hwres.fit(U, targets, family="sigsas", units=2, degree=1, delay=3)
    targets[-3:] = 1000
    found = accuracy.measure(late, late.dataset(U[-300:], targets[-300:]))
    assert len(found.shown.target) == found.score.samples
    assert found.spectra.residual.max() < 1e-6


def test_complex_spectrum_has_two_sides():
    inputs = U[:1000] + 1j * U[1000:]
    targets = inputs + 0.1 * np.exp(-2j * np.pi * 0.25 * np.arange(1000))
    fitted = hwres.fit(inputs, targets, family="sigsas", units=3)
    spectra = accuracy.measure(fitted, fitted.dataset(inputs, targets)).spectra
    assert spectra.frequencies[spectra.residual.argmax()] == pytest.approx(-0.25, abs=0.02)


def test_word_length_curve_predicts_a_fit_at_that_length():
    def fitted(bits):
        return hwres.fit(U, Y - TONE, reservoir=StateAffine.draw(20, 1, 0.9).graph(), bits=bits)

    full = fitted(18)
    errors = {
        point.size: point.nmse
        for point in tradeoffs.against_word_length(full, full.dataset(U, Y - TONE)).points
    }
    assert errors[6] > 10 * errors[18]
    for bits in (8, 12, 18):
        assert errors[bits] == pytest.approx(fitted(bits).details["score"]["nmse"], rel=0.3)
    narrow = tradeoffs.with_word_length(full, 8).program
    assert narrow.width[narrow.states].max() == 8


def test_a_size_that_fixed_point_ruins_is_left_off_a_curve():
    def measure(bits):
        if bits < 12:
            raise CheckError("fixed point ruins this model")
        return tradeoffs.Point(bits, 0.1)

    curve = tradeoffs._curve([8, 12], "bits", measure, "")
    assert [point.size for point in curve.points] == [12] and "bits = 8: fixed point ruins" in curve.refused[
        0
    ]


def test_budget_curve_is_of_real_fits(model):
    curve = tradeoffs.against_budget(model, model.dataset(U, Y), [1, 7, 20], trained_on_all=False)
    fits = [hwres.fit(U, Y, family="sigsas", budget=budget) for budget in (7, 20)]
    assert [point[:2] for point in curve.points] == [
        (each.cost.multiplications, each.details["score"]["nmse"]) for each in fits
    ]
    assert curve.own.nmse == model.details["score"]["nmse"]
    assert "budget = 1:" in curve.refused[0]
    assert tradeoffs.against_budget(model, model.dataset(U, Y), [7], trained_on_all=True).own is None


def test_a_grown_model_shows_the_curve_of_its_own_fit(written):
    grown = hwres.fit(U[:600], Y[:600], budget=4)
    findings, page = written(grown, U[:600], Y[:600], budgets=None)
    assert [point.nmse for point in findings.budgets.points] == [
        entry["validation_nmse"] for entry in grown.details["curve"]
    ]
    assert "not run again" in page.parts["tradeoffs"]


@pytest.mark.parametrize(
    ("settings", "options", "words"),
    [
        (
            {"fixed_readout": True, "input_format": "u12:-2:2"},
            CoreOptions(bare=True),
            ["data_in[11:0] unsigned, less 2048", "has none"],
        ),
        (
            {"inverse": True},
            CoreOptions(tap=True, samples_per_clock=2),
            ["Limiter", "m_axis_state", "--samples-per-clock 2 --tap"],
        ),
        ({"closed_loop": True}, CoreOptions(multipliers=2), ["closed loop", "folded onto"]),
    ],
)
def test_page_describes_each_kind_of_core(written, settings, options, words):
    data = (U[:-1], U[1:]) if "closed_loop" in settings else (U, np.tanh(U))
    findings, page = written(hwres.fit(*data, family="sigsas", units=4, **settings), *data, options=options)
    assert findings.accuracy.rows == "held-out data"
    assert len(findings.word_lengths.points) == 7
    assert [word for word in words if word not in page.text] == []


def test_a_large_model_is_folded_unless_options_are_given(model, monkeypatch):
    monkeypatch.setattr(hardware, "MAX_PARALLEL", model.cost.multiplications - 1)
    cores = (hardware.examine(model, [], options, None, False, None) for options in (None, CoreOptions()))
    assert [core.manifest["options"]["multipliers"] for core in cores] == [8, None]


@pytest.mark.parametrize("kind", ["channels", "classes"])
def test_names_stay_text(written, kind):
    def page_with(names):
        if kind == "classes":
            data = U.reshape(50, 40, 1) + np.arange(50)[:, None, None] % 3, np.resize(names, 50)
            fitted = hwres.fit(data[0], labels=data[1], family="sigsas", units=2)
        else:
            sides = (np.c_[U, Y],), (TONE[:, None] + U[:, None],)
            data = (hwres.Dataset(*sides, input_names=tuple(names[:2]), target_names=(names[2],)),)
            fitted = hwres.fit(*data, family="sigsas", units=3)
        return written(fitted, *data, title=names[0], sources=[f"folder/{names[1]}", "\udcff.csv"])[1]

    odd, plain = page_with(NAMES), page_with(["a", "b", "c"])
    assert all(name in odd.parts["accuracy"] + odd.parts["ports"] for name in NAMES)
    assert [(tag, *attrs) for tag, attrs in odd.elements] == [(tag, *attrs) for tag, attrs in plain.elements]
    assert "folder" not in odd.text


def test_a_wrong_core_fails_the_report(command, model, tmp_path, monkeypatch):
    other = hwres.retrain(model, U, -Y)
    monkeypatch.setattr(hardware, "export", lambda _, *rest: export(other, *rest))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    status, facts = command("-o", "r.html", "--no-refit", "--rows", ":200")
    page = Page(tmp_path / "r.html")
    assert (status, list(facts["failures"])) == (1, ["co-simulation"])
    assert "The co-simulation failed. Mismatch" in page.parts[None]
    assert "passed" not in page.parts["cosim"]


def test_a_failed_synthesis_gives_no_measured_figures(written, model, monkeypatch):
    def refuse(*_):
        raise CheckError("the netlist differs")

    monkeypatch.setattr(hardware.synth, "synth", refuse)
    findings, page = written(model, U, Y, device="ecp5-25")
    assert findings.failures == {"synthesis": "the netlist differs"}
    assert "measured" not in page.parts["resources"]
    assert "the netlist differs" in page.parts["resources"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-o", "data.csv"], "would be lost"),
        (["-o", "model.hwres"], "would be lost"),
        (["-o", "."], "is a folder"),
        (["-o", "old.html", "--rows", ":20"], "too few rows"),
        (["-o", "old.html", "--budgets", "8,x"], "'x' is not"),
        (["-o", "old.html", "--device", "z80"], "no device"),
    ],
)
def test_bad_input_harms_no_file(command, tmp_path, words, message):
    with writing("report") as outputs:
        outputs.file("old.html").write_text("old")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, facts = command(*words)
    assert status == 2
    assert message in facts["error"]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.slow
def test_a_device_gives_measured_figures_and_can_miss_its_clock(written):
    small = hwres.fit(U, Y, family="sigsas", units=2, bits=8)
    findings, page = written(small, U, Y, device="up5k", options=CoreOptions(bare=True), needed_mhz=1000)
    assert list(findings.failures) == ["timing"]
    assert list(findings.not_run)[-2:] == ["co-simulation", "a board or a vendor's tool"]
    assert f"LUTs {findings.hardware.synthesis.resources.luts:,}" in page.parts["resources"]
    assert f"Clock {findings.hardware.synthesis.fmax_mhz:.0f} MHz" in page.parts["resources"]


@pytest.mark.parametrize("cancel", [False, True])
def test_a_learning_model_is_shown_as_it_learns(written, cancel):
    learning = hwres.fit(U, Y, family="sigsas", units=8, degree=1, adaptive=True, cancel=cancel)
    findings, page = written(learning, U, -Y)
    missed = (findings.record.whole.exact - findings.record.whole.target)[learning.settings.washout :]
    assert np.sqrt(np.mean(missed**2)) == pytest.approx(findings.accuracy.score.rmse)
    assert np.abs(missed[-100:]).mean() < np.abs(missed[:100]).mean()
    assert "learns" in page.parts["accuracy"] and "after a change" in page.parts["accuracy"]
    assert findings.learning.learning[-1] < findings.learning.frozen[-1]

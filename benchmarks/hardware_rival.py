"""The rival on amplifiers: a memory polynomial of orders 1, 3 and 5, compiled by alkaid.

alkaid compiles two pipelines, the basis and the weighted sum, and a delay line joins them. There is no bus,
no stall and no reset. The result goes through the same Yosys recipe, netlist simulation and nextpnr as ours.
"""

import re
import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np
from alkaid.codegen import RTLModel
from alkaid.trace import FVArrayInput, trace

from hwres.synth.gates import Simulator
from hwres.synth.netlist import synthesize
from hwres.synth.place import place

PORT_BITS, TAPS = 14, 24
ROUNDING_LOSS_DB = 0.05  # on the training data, which decides the bits of the weights and the basis
TOP = "polynomial"


def measure(task, device, mhz, adders_per_stage, route=True):
    (u,), (y,), (test,) = task.train.inputs, task.train.targets, task.tests
    scale_in, scale_out = (2.0 ** np.ceil(np.log2(np.abs(x).max())) for x in (u, y))
    u, y = u / scale_in, y / scale_out
    basis, weights = _cheapest(u, y)
    total = _weighted_sum(basis, weights)
    tested = _rounded(test.inputs / scale_in)
    predicted = total.predict(_delayed(basis.predict(tested)))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        sources, latency = _write_verilog(folder, basis, total, adders_per_stage)
        netlist = synthesize(folder, sources, TOP, device)
        _check(netlist, tested[:500], predicted[:500], latency)
        placed = place(folder, netlist, "clk", device, mhz) if route else None
    return asdict(netlist.resources) | {
        "score": test.score(predicted * scale_out),
        "fmax_mhz": placed and placed.fmax_mhz,
        "samples_per_second": placed and placed.fmax_mhz * 1e6,
        "latency": latency,
    }


def _rounded(u):
    half = 2 ** (PORT_BITS - 1)
    return np.clip(np.round(u * half), -half, half - 1) / half


def _basis(fraction):
    """x, x |x|^2 and x |x|^4, on six multipliers."""
    ports = FVArrayInput(2)
    x = ports.quantize(1, 0, PORT_BITS - 1)
    power = np.sum(x * x, keepdims=True).quantize(0, 1, fraction + 1, "SAT")
    third = (x * power).quantize(1, 0, fraction + 1, "SAT")
    fifth = (third * power).quantize(1, 0, fraction, "SAT")
    return trace(ports, np.concatenate([term.quantize(1, 0, fraction) for term in (x, third, fifth)]))


def _delayed(values):
    padded = np.pad(values, ((TAPS - 1, 0), (0, 0)))
    return np.hstack([padded[TAPS - 1 - lag : len(padded) - lag] for lag in range(TAPS)])


def _cheapest(u, y):
    """The narrowest basis, and then the coarsest weights, that each lose little."""
    target = y @ [1, 1j]

    def fitted(fraction):
        basis = _basis(fraction)
        features = _delayed(basis.predict(_rounded(u)))
        features = features[:, ::2] + 1j * features[:, 1::2]
        weights = np.linalg.lstsq(features, target)[0]
        return basis, features, weights, np.mean(np.abs(features @ weights - target) ** 2)

    loss, finest = 10 ** (ROUNDING_LOSS_DB / 10), fitted(PORT_BITS - 1)
    basis, features, weights, error = next(
        f for f in map(fitted, range(7, PORT_BITS)) if f[3] <= loss * finest[3]
    )
    for fraction in range(4, 24):
        coarse = _rounded_in_turn(features, weights, 2.0**-fraction)
        if np.mean(np.abs(features @ coarse - target) ** 2) <= loss * error:
            break
    return basis, coarse


def _rounded_in_turn(features, weights, step):
    """The weights not yet rounded make up for each one that is: neighbouring taps are much alike."""
    triangle, coarse = np.linalg.qr(features, mode="r"), weights.copy()
    for k in reversed(range(len(weights))):
        wanted = weights[k] + triangle[k, k + 1 :] @ (weights - coarse)[k + 1 :] / triangle[k, k]
        coarse[k] = np.round(wanted / step) * step
    return coarse


def _weighted_sum(basis, weights):
    matrix = np.vstack([[[w.real, w.imag], [-w.imag, w.real]] for w in weights])
    ports = FVArrayInput(len(matrix))
    values = ports.quantize(*np.tile(basis.out_kifs, TAPS))
    return trace(ports, (values @ matrix).quantize(1, 0, PORT_BITS - 1, "SAT"), keep_dead_inputs=True)


def _write_verilog(folder, basis, total, adders_per_stage):
    latency = 0
    for name, logic in (("basis", basis), ("total", total)):
        rtl = RTLModel(logic, folder / name, name, latency_cutoff=adders_per_stage, ternary_fuse=False)
        rtl.write()
        latency += rtl.latency + 1  # which leaves out the output register
        text = "".join(path.read_text() for path in sorted(folder.glob(f"{name}/src/*.v")))
        # alkaid names the stages of every pipeline alike.
        (folder / f"{name}.v").write_text(re.sub(r"\blogic(\d+)\b", rf"{name}_logic\1", text))
    word = int(np.sum(basis.out_kifs))
    (folder / "top.v").write_text(f"""\
module {TOP}(input clk, input [{2 * PORT_BITS - 1}:0] x, output [{2 * PORT_BITS - 1}:0] y);
  wire [{word - 1}:0] newest;
  reg [{word * (TAPS - 1) - 1}:0] older = 0;
  always @(posedge clk) older <= {{older, newest}};
  basis basis(.clk(clk), .model_inp(x), .model_out(newest));
  total_wrapper total(.clk(clk), .model_inp({{older, newest}}), .model_out(y));
endmodule
""")
    files = sorted([*folder.glob("*.v"), *folder.glob("total/src/static/*.v")])
    return [str(path.relative_to(folder)) for path in files], int(latency)


def _check(netlist, inputs, expected, latency):
    """After the start, while the pipelines hold whatever they woke up with."""
    core, half, found = Simulator(netlist.module, "clk"), 2 ** (PORT_BITS - 1), []
    for low, high in ((inputs * half).astype(int) % (2 * half)).tolist():
        core["x"] = high << PORT_BITS | low
        found.append(divmod(core["y"], 2 * half)[::-1])
        core.tick()
    right = (expected * half).astype(int) % (2 * half)
    np.testing.assert_array_equal(found[latency + TAPS :], right[TAPS:-latency])

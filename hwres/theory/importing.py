"""A trained reservoirpy model as an hwres model, with the same weights."""

import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.special import expit

from hwres.errors import CheckError, InputError
from hwres.families import esn
from hwres.families.settings import MAX_BITS, Settings
from hwres.families.sizing import with_measured_ranges
from hwres.fixed import DEFAULT_BITS, Port
from hwres.graph import Builder, Graph, Signal, concatenate, functions
from hwres.graph.netlist import Reals
from hwres.model import Model, from_graph, scaling
from hwres.model.arrays import recordings

WORD_LENGTHS = (DEFAULT_BITS, 21, 24, MAX_BITS)
READOUTS = ("Ridge", "RLS", "LMS")
WIRING = ("Input", "Output")


def from_reservoirpy(
    source: Any,
    inputs: ArrayLike,
    *,
    bits: int | None = None,
    tolerance: float = 1e-5,
    input_range: tuple[float, float] | None = None,
    input_format: str | None = None,
    output_format: str | None = None,
) -> Model:
    """Convert a trained model of `Reservoir` nodes and one linear readout. `source` is left as it is.

    Stacked reservoirs, inputs that reach the readout, and feedback are kept. `inputs` are typical
    recordings: they set the ranges, and the result must match `source` on them, from a zero state,
    to an NMSE of `tolerance`. Without `bits`, the word length is the least of 18, 21, 24 and 28 that does.
    """
    readout, examples = _readout_of(source), recordings(inputs, "inputs")
    original = copy.deepcopy(source)
    wanted = [_fresh_run(original, example) for example in examples]
    base = Settings("esn", input_range=input_range, input_format=input_format, output_format=output_format)
    for width in WORD_LENGTHS if bits is None else (bits,):
        model = _converted(source, readout, examples, wanted, replace(base, bits=width))
        error = model.score(list(examples), wanted).nmse or 0.0
        if error <= tolerance:
            return replace(model, details={"imported_from": "reservoirpy", "import_nmse": error})
    raise CheckError(
        f"at {width} bits the core differs from the reservoirpy model by an NMSE of {error:.3g}, more than "
        f"the tolerance of {tolerance:g}. Its largest readout weight is {np.abs(readout.Wout).max():.3g}, "
        "and large weights amplify rounding: train with a larger ridge, or allow more bits or more error"
    )


def _kind(node: Any) -> str:
    return type(node).__name__


def _readout_of(source: Any) -> Any:
    if not hasattr(source, "execution_order"):
        raise InputError(f"expected a reservoirpy model such as reservoir >> ridge, not a {_kind(source)}")
    if unknown := [
        _kind(node) for node in source.nodes if _kind(node) not in ("Reservoir", *READOUTS, *WIRING)
    ]:
        raise InputError(
            f"a {unknown[0]} node cannot be imported, only Reservoir, {', '.join(READOUTS + WIRING)}"
        )
    readouts = [node for node in source.nodes if _kind(node) in READOUTS]
    ends = [
        parent
        for node in source.outputs
        for parent in (source.parents[node] if _kind(node) == "Output" else [node])
    ]
    if len(readouts) != 1 or ends != readouts or len(source.inputs) != 1:
        raise InputError("the model must have one input node, and one readout that is its only output")
    if not source.initialized or readouts[0].Wout is None:
        raise InputError("the reservoirpy model is not trained: fit it first")
    return readouts[0]


def _fresh_run(model: Any, inputs: Reals) -> Reals:
    if inputs.shape[1] != (channels := _channels(model)):
        raise InputError(f"the model takes {channels} channels, but the inputs have the shape {inputs.shape}")
    model.reset()
    return np.asarray(model.run(inputs), float)


def _channels(model: Any) -> int:
    first = model.inputs[0]
    return int(first.input_dim - sum(parent.output_dim for parent, _, child in model.edges if child is first))


def _converted(
    source: Any, readout: Any, examples: tuple[Reals, ...], wanted: list[Reals], settings: Settings
) -> Model:
    ports = scaling.front_end(
        examples, scaling.channel_names(None, _channels(source), "u"), False, settings
    ).ports
    shares = (scaling.shares(ports, example) for example in examples)
    graph = with_measured_ranges(_graph(source, readout, ports, settings.bits), shares)
    if graph is None:
        raise InputError("the states of the reservoirpy model diverge on these inputs")
    ranges = np.array([(port.offset - port.full_scale, port.offset + port.full_scale) for port in ports])
    names = scaling.channel_names(None, readout.output_dim, "y")
    outputs = scaling.output_ports(
        wanted, names, False, settings, scaling.overdrive(examples, ranges, settings)
    )
    return from_graph(graph, ports, readout.Wout.T, _bias(readout), outputs, settings)


def _bias(node: Any) -> Reals:
    return np.asarray(np.zeros(node.output_dim) + np.ravel(0 if node.bias is None else node.bias))


def _graph(source: Any, readout: Any, ports: tuple[Port, ...], bits: int) -> Graph:
    """The graph whose states are what the readout reads."""
    g = Builder()
    scales, offsets = np.array([(port.full_scale, port.offset) for port in ports]).T
    values = g.sum("value", scales * g.input("u", len(ports)) + offsets)
    fed_back = any(parent is readout and delay for parent, delay, _ in source.edges)
    signals: dict[Any, Signal] = {}
    for node in source.nodes:
        if _kind(node) == "Reservoir":
            bounded = _activation_name(node) in ("tanh", "sigmoid") and np.all(
                np.abs(np.subtract(node.lr, 0.5)) <= 0.5
            )
            signals[node] = g.declare("x", node.output_dim, peak=1 if bounded else np.nan, clip=bounded)
        elif node is readout and fed_back:
            signals[node] = g.declare("feedback", node.output_dim)

    def incoming(node: Any) -> Signal:
        """In reservoirpy's order: the model's input, direct edges, then delayed ones."""
        direct = [outgoing(parent) for parent in source.parents[node]]
        late = [
            outgoing(parent).delayed(delay)
            for parent, delay, child in source.edges
            if child is node and delay
        ]
        return concatenate([values] * (node is source.inputs[0]) + direct + late)

    def outgoing(node: Any) -> Signal:
        return incoming(node) if _kind(node) in WIRING else signals[node]

    for node in source.execution_order:
        if _kind(node) == "Reservoir":
            drive = csr_array(node.Win) @ incoming(node) + _bias(node)
            esn.update(g, signals[node], csr_array(node.W), drive, node.lr, _activation(node, bits))
        elif node is readout and fed_back:
            g.define(signals[node], node.Wout.T @ incoming(node) + _bias(node))
    return g.build(states=incoming(readout))


def _activation_name(node: Any) -> str:
    """Found by its values, so that np.tanh is as good as "tanh"."""
    probes = np.linspace(-20, 20, 161)
    known = {"tanh": np.tanh(probes), "sigmoid": expit(probes), "relu": probes.clip(0), "identity": probes}
    for name, values in known.items():
        if np.allclose(node.activation(probes), values, rtol=0, atol=1e-7):
            return name
    raise InputError(f"a reservoir's activation must be one of {', '.join(known)} to be imported")


def _activation(node: Any, bits: int) -> esn.Activation:
    def relu(g: Builder, name: str, x: Any) -> Signal:
        drive = g.sum(f"{name}_argument", x)
        return g.select(name, drive, 0, drive)

    return {  # type: ignore[return-value]
        "tanh": partial(functions.tanh, bits=bits),
        "sigmoid": partial(functions.apply, function=expit, reach=(bits + 1) * np.log(2), bits=bits),
        "relu": relu,
        "identity": Builder.sum,
    }[_activation_name(node)]

"""Seeded random programs, and an oracle that evaluates them in Python's own integers."""

from fractions import Fraction
from math import floor

import numpy as np

from hwres.fixed import quantize
from hwres.graph import Builder, Op, Signal, concatenate, stack


def random_graph(seed, nodes=7, largest=3, bits=12):
    """Every operation, lags, loops (some saturating) and parameters, in a random order."""
    rng = np.random.default_rng(seed)
    g = Builder()
    pool = [g.input("u", int(rng.integers(1, 3)))]

    def pick(size):
        signal = pool[rng.integers(len(pool))]
        lag = rng.choice([0, 0, 0, 1, 2, 5, 21])
        return signal[rng.integers(signal.size, size=size)].delayed(lag)

    def constants(size):
        cheap = rng.choice([-1, 1, 0.5, -0.75, 0.625, 2], size)
        return np.where(rng.random(size) < 0.5, cheap, rng.uniform(-1, 1, size))

    for _ in range(nodes):
        size, kind = int(rng.integers(1, largest + 1)), rng.integers(8)
        form = {"bits": int(rng.integers(max(bits - 4, 3), bits + 3))}
        if rng.random() < 0.5:
            form["peak"] = rng.choice([0.25, 1, 4])
        if kind == 0:
            value = rng.uniform(-1, 1, (size, 3)) @ pick(3) + constants(size) * Signal(0).delayed(
                rng.integers(2)
            )
            pool.append(g.sum("mix", value, clip="peak" in form and rng.random() < 0.5, **form))
        elif kind == 1:
            pool.append(g.sum("product", pick(size) * pick(size) - 0.5 * pick(1) * pick(size), **form))
        elif kind == 2:
            test = pick(size)
            branches = (0, test) if rng.random() < 0.5 else (constants(size) * pick(size), -pick(size))
            pool.append(g.select("choice", test, *branches, **form))
        elif kind == 3:
            entries = np.sin(np.arange(rng.integers(2, 40)) / 3)
            pool.append(g.table("curve", (pick(size) + 1) * (len(entries) / 2), entries, bits=form["bits"]))
        elif kind == 4:
            x = g.declare("filter", size, **form)
            lag = int(rng.integers(1, 5))
            pool.append(
                g.define(x, rng.choice([0.5, -0.75, 0.83]) * x.delayed(lag) + constants(size) * pick(size))
            )
        elif kind == 5:
            x = g.declare("ring", size, peak=2, bits=form["bits"])
            turned = x[np.roll(np.arange(size), 1)].delayed(1)
            pool.append(g.define(x, 0.5 * turned + 0.25 * pick(1) * x.delayed(3) + pick(size)))
        elif kind == 6:
            x = g.declare("outer", size, peak=1, bits=form["bits"])
            inner = g.sum(
                "inner", rng.uniform(-1, 1, (size, size)) @ x.delayed(int(rng.integers(1, 4))), peak=2
            )
            pool.append(g.define(x, inner * pick(size) + pick(size)))
        else:
            gains = g.parameter("gain", rng.uniform(-1, 1, size), peak=1, bits=form["bits"])
            pool.append(g.sum("scaled", gains * pick(size), **form))

    states = concatenate(pool[1:])
    count = int(rng.integers(1, 3))
    weights = g.parameter("weights", rng.uniform(-1, 1, count * states.size) / 4, peak=1)
    rows = [(weights[row::count] * states).sum() for row in range(count)]
    total = g.sum("total", stack(rows), bits=bits + 8)
    amount = g.parameter("amount", rng.integers(-1, 2, count), peak=4, bits=3)
    return g.build(states=states, outputs=g.shift("y", total, amount, peak=2, bits=bits))


def random_program(seed, nodes=7, largest=3, bits=12):
    return quantize(random_graph(seed, nodes, largest, bits), bits)


def random_codes(program, samples, seed=0):
    """Input codes, a third of them at full scale."""
    rng = np.random.default_rng(seed)
    half = 1 << (program.width[program.inputs] - 1)
    codes = rng.integers(-half, half, (samples, len(half)))
    extreme = np.where(rng.random(codes.shape) < 0.5, -half, half - 1)
    return np.where(rng.random(codes.shape) < 1 / 3, extreme, codes)


def evaluate(program, codes):
    """Every wire's code at every sample, and each sample's count of saturations."""
    terms = [list(program.terms_of(wire)) for wire in range(program.size)]
    rows, saturations = [], []
    for sample in np.asarray(codes).tolist():
        row, count, inputs = [], 0, iter(sample)
        rows.append(row)

        def read(wire, lag):
            return rows[-1 - lag][wire] if lag < len(rows) else 0

        for wire in range(program.size):
            node, half = program.node_of(wire), 2 ** (int(program.width[wire]) - 1)
            parts = [
                t.coefficient * read(t.left, t.left_lag) * read(t.right, t.right_lag) for t in terms[wire]
            ]
            if node.op is Op.SELECT:
                exact = Fraction(parts[1] if parts[0] < 0 else parts[2])
            elif node.op is Op.SHIFT:
                exact = parts[0] / Fraction(2) ** parts[1]
            else:
                exact = Fraction(sum(parts))
            code = floor(exact / 2 ** int(program.shift[wire]) + Fraction(1, 2))
            if node.op is Op.CONSTANT:
                code = 1
            elif node.op is Op.INPUT:
                code = next(inputs)
            elif node.op is Op.PARAMETER:
                code = int(program.parameters[node.name][wire - node.first])
            elif node.op is Op.TABLE:
                entries = program.tables[node.name]
                code = int(entries[min(max(code, 0), len(entries) - 1)])
            elif not -half <= code < half:
                code, count = min(max(code, -half), half - 1), count + (not program.clip[wire])
            row.append(code)
        saturations.append(count)
    return np.array(rows, np.int64).reshape(len(rows), program.size), np.array(saturations, np.int64)

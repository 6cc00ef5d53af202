"""How much delay a program's loops have for each rounding in them."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import NegativeCycleError, bellman_ford

from hwres.fixed.program import Program


def has_loop_delay(program: Program, delay: int) -> bool:
    """Whether every cycle has at least `delay` samples of delay for each rounding in it."""
    for stage in program.stages:
        if not stage.is_loop:
            continue
        wires = stage.wires
        terms = program.terms_of(wires)
        terms = terms[terms.coefficient != 0]
        sources, lags = np.append(terms.left, terms.right), np.append(terms.left_lag, terms.right_lag)
        inner = np.isin(sources, wires)
        readers = np.tile(terms.wire, 2)[inner]
        # The small excess keeps an edge of no slack in the sparse matrix.
        slack = lags[inner] - delay * (program.shift[readers] > 0) + 1e-7
        if (slack > 0).all():
            continue
        order = np.argsort(slack)
        pairs = np.searchsorted(wires, [sources[inner][order], readers[order]])
        pairs, least = np.unique(pairs, axis=1, return_index=True)
        root = len(wires)  # an added vertex from which every wire can be reached
        ends = np.hstack([pairs, [np.full(root, root), np.arange(root)]])
        edges = csr_array((np.append(slack[order][least], np.ones(root)), tuple(ends)), shape=(root + 1,) * 2)
        try:
            bellman_ford(edges, indices=root)
        except NegativeCycleError:
            return False
    return True

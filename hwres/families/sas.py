"""The random state-affine system x[t] = p(z[t]) x[t-1] + q(z[t]), under either law."""

from collections.abc import Iterator

from hwres.families import sas_paper, sas_sparse
from hwres.families.problem import Candidate, Problem


def propose(problem: Problem) -> Iterator[Candidate]:
    return {"sparse": sas_sparse.propose, "paper": sas_paper.propose}[problem.settings.law](problem)

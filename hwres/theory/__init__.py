"""The constructions of the two source documents, to run and to check. docs/theory.md is the map."""

from hwres.theory.equations import learn_equation
from hwres.theory.importing import from_reservoirpy
from hwres.theory.reduction import StateAffine
from hwres.theory.sigsas import SigSAS
from hwres.theory.volterra import Volterra

__all__ = ["SigSAS", "StateAffine", "Volterra", "from_reservoirpy", "learn_equation"]

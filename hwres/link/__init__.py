"""The packet protocol between a host and a core: checked, retried, and applied at most once."""

from hwres.link.client import Link, LinkError, Transport
from hwres.link.lockstep import Lockstep
from hwres.link.packets import Shape
from hwres.link.server import Refused, Server

__all__ = ["Link", "LinkError", "Lockstep", "Refused", "Server", "Shape", "Transport"]

"""An embedded AWS on loopback: a strict Route 53 of our own, a DNS port, and moto for the rest."""

from trueup.sandbox.core import Sandbox

__all__ = ["Sandbox"]

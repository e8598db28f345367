"""The float64 numpy tracer, written to be read. Start at path.py."""

from .film import ReferenceTracer

__all__ = ["ReferenceTracer"]

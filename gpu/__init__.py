"""The float32 OpenCL tracer: its host code, and its kernel. Start at kernels/path.cl."""

from .devices import DeviceError
from .tracer import DeviceTracer

__all__ = ["DeviceError", "DeviceTracer"]

"""The float32 OpenCL tracer: host code here, and the kernel in kernels/. Start at kernels/path.cl."""

from .devices import DeviceError
from .film import DeviceTracer

__all__ = ["DeviceError", "DeviceTracer"]

"""The float32 OpenCL tracer: its host code, and its kernel. Start at kernels/path.cl."""

from .cache import shelter_caches
from .devices import DeviceError
from .tracer import DeviceTracer

__all__ = ["DeviceError", "DeviceTracer"]

shelter_caches()  # Before any driver is loaded.

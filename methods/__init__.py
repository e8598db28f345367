"""The rendering methods: which flights of paths make a picture, whichever tracer flies them."""

from .film import Layers
from .schedule import Schedule, combine
from .tracers import Exposure, LoadedWorld, Progress, Tracer

__all__ = ["Exposure", "Layers", "LoadedWorld", "Progress", "Schedule", "Tracer", "combine"]

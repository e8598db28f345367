"""What a scene is, its file formats, and the table of stream slots."""

from .documents import change
from .errors import SceneError
from .files import load_scene
from .model import Scene

__all__ = ["Scene", "SceneError", "change", "load_scene"]

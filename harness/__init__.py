"""The Python API. Each command of `twinlens` is a few lines over one of these functions.

A name is imported when it is first used, so that no command waits for the code of the others.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..cases import CaseResult
    from ..compare import Strictness, Verdict
    from ..images import read_image, write_image
    from ..reports.run import Run as Report
    from ..scene import Scene, change, load_scene
    from ..scene.export import Exporter, Inexpressible
    from .bug_matrix import matrix
    from .bugs import reproduce
    from .checking import check
    from .comparing import Compared, compare
    from .errors import ERRORS
    from .explaining import explain
    from .exporting import Exported, export, export_schema
    from .hardware import DeviceInfo, Hardware, devices
    from .history import History, history
    from .lens import LensDescription, lens
    from .outside.asking import look_for
    from .outside.commands import ExportedSuite, export_suite
    from .rays import RayDescription, rays
    from .rendering import Rendering, render
    from .shards import merge
    from .starting import Started, init

__all__ = [
    "ERRORS",
    "CaseResult",
    "Compared",
    "DeviceInfo",
    "Exported",
    "ExportedSuite",
    "Exporter",
    "Hardware",
    "History",
    "Inexpressible",
    "LensDescription",
    "RayDescription",
    "Rendering",
    "Report",
    "Scene",
    "Started",
    "Strictness",
    "Verdict",
    "change",
    "check",
    "compare",
    "devices",
    "explain",
    "export",
    "export_schema",
    "export_suite",
    "history",
    "init",
    "lens",
    "load_scene",
    "look_for",
    "matrix",
    "merge",
    "rays",
    "read_image",
    "render",
    "reproduce",
    "write_image",
]

_NAMES_BY_MODULE = {
    "..cases": "CaseResult CaseError",
    "..compare": "Strictness Verdict",
    "..gpu": "DeviceError",
    "..images": "ImageError read_image write_image",
    "..reports.run": "Report",
    "..scene": "Scene SceneError change load_scene",
    "..scene.export": "Exporter Inexpressible",
    ".bug_matrix": "matrix",
    ".bugs": "reproduce",
    ".checking": "check",
    ".comparing": "Compared compare",
    ".errors": "ERRORS",
    ".explaining": "explain",
    ".exporting": "Exported export export_schema",
    ".hardware": "DeviceInfo Hardware devices",
    ".history": "History history",
    ".lens": "LensDescription lens",
    ".outside.asking": "look_for",
    ".outside.commands": "ExportedSuite export_suite",
    ".rays": "RayDescription rays",
    ".rendering": "Rendering render",
    ".shards": "merge",
    ".starting": "Started init",
}
_HOMES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}


class _Package(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name], __name__), "Run" if name == "Report" else name)

    def __setattr__(self, name: str, value: Any) -> None:
        """Python binds each module to its package, where `lens` would hide the function `lens`."""
        if not (name in _HOMES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *__all__]


sys.modules[__name__].__class__ = _Package

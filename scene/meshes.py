"""Triangle meshes from OBJ and PLY files."""

from pathlib import Path

import numpy as np

from .arrays import FloatArray


def read_triangles(path: Path) -> FloatArray:
    """The corners of each triangle, shape (n, 3, 3), counter-clockwise seen from the front."""
    import trimesh

    return np.asarray(trimesh.load_mesh(path, process=False).triangles)

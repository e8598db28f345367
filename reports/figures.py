"""Plots as the bytes of a file."""

import io
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def figure_bytes(figure: "Figure", suffix: str) -> bytes:
    """Made in memory, since Pillow's JPEG writer can miss a write that falls short."""
    figure.savefig(content := io.BytesIO(), format=suffix.lower().removeprefix("."), dpi=100)
    return content.getvalue()

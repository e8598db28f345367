"""Picture files."""

from .files import ImageError, check_writable, write_image

__all__ = ["ImageError", "check_writable", "write_image"]

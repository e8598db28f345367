"""Picture files."""

from .curves import ENCODINGS
from .files import ImageError, check_writable
from .image import Image, as_image
from .reading import READ_SUFFIXES, read_image
from .storage import Storage
from .writing import write_image

__all__ = [
    "ENCODINGS",
    "READ_SUFFIXES",
    "Image",
    "ImageError",
    "Storage",
    "as_image",
    "check_writable",
    "read_image",
    "write_image",
]

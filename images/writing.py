"""Writing pictures, which are linear RGB arrays of shape (height, width, 3) with row 0 on top."""

import io
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from .files import (
    ImageError,
    Picture,
    check_picture_path,
    library_name,
    srgb_from_linear,
    whole_file,
)
from .reading import read_image

TRIAL_BYTES = 2**16  # More than a block of any disk.
PNG_END = b"IEND\xaeB`\x82"  # Its last chunk, which a reader has no need of.


def write_image(
    path: str | Path, picture: Picture, layers: Mapping[str, Picture] | None = None
) -> None:
    """Write .exr or .pfm (float32), .npy (as it is) or .png (sRGB), whole or not at all.

    An .exr file also takes `layers`, as the channels name.R, name.G and name.B.
    """
    path = Path(path)
    check_picture_path(path, bool(layers))
    with whole_file(path) as draft:
        write_draft(draft, picture, layers or {})


def write_draft(draft: Path, picture: Picture, layers: Mapping[str, Picture]) -> None:
    """When numpy or OpenImageIO writes to a file, a write that falls short can go unreported."""
    if draft.suffix == ".npy":
        np.save(content := io.BytesIO(), picture)
        draft.write_bytes(content.getbuffer())
    elif draft.suffix == ".pfm":  # Its rows go from the bottom up.
        header = b"PF\n%d %d\n-1.0\n" % picture.shape[1::-1]
        draft.write_bytes(header + picture[::-1].astype("<f4").tobytes())
    else:
        _write_and_read_back(draft, picture, layers)


def _write_and_read_back(draft: Path, picture: Picture, layers: Mapping[str, Picture]) -> None:
    import OpenImageIO

    if draft.suffix == ".png":
        image = OpenImageIO.ImageBuf(np.round(255 * srgb_from_linear(picture)).astype(np.uint8))
        image.specmod().attribute("oiio:ColorSpace", "sRGB")
    else:
        image = OpenImageIO.ImageBuf(np.dstack([picture, *layers.values()]).astype(np.float32, "C"))
        prefixes = ["", *(f"{name}." for name in layers)]
        image.specmod().channelnames = tuple(prefix + c for prefix in prefixes for c in "RGB")
        image.specmod().alpha_channel = -1
    if not (image.write(library_name(draft)) and _is_whole(draft)):
        complaint = " ".join(image.geterror().replace(str(draft), "").split())
        with draft.open("ab") as stream:  # The system's own error names the cause best.
            stream.write(bytes(TRIAL_BYTES))
        raise OSError(complaint or "it was not written whole")


def _is_whole(draft: Path) -> bool:
    try:
        read_image(draft)
    except ImageError:
        return False
    return draft.suffix != ".png" or draft.read_bytes().endswith(PNG_END)

import numpy as np
import OpenImageIO

from twinlens.images import write_image

PICTURE = np.arange(18, dtype=np.float32).reshape(2, 3, 3) / 7


def test_pfm_holds_its_rows_from_the_bottom_up(tmp_path):
    write_image(tmp_path / "a.pfm", PICTURE)
    content = (tmp_path / "a.pfm").read_bytes()
    kind, width, height, scale = content[: -PICTURE.nbytes].split()
    assert (kind, width, height, abs(float(scale))) == (b"PF", b"3", b"2", 1)
    stored = np.frombuffer(content[-PICTURE.nbytes :], "<f4" if float(scale) < 0 else ">f4")
    assert np.array_equal(stored.reshape(2, 3, 3)[::-1], PICTURE)


def test_exr_keeps_every_bit_of_float32(tmp_path):
    write_image(tmp_path / "new folder" / "A.EXR", PICTURE)
    image = OpenImageIO.ImageBuf(str(tmp_path / "new folder" / "A.EXR"))
    assert image.spec().channelnames == ("R", "G", "B")
    assert np.array_equal(image.get_pixels(), PICTURE)


def test_png_is_srgb(tmp_path):
    write_image(tmp_path / "a.png", np.array([[[0.002, 0.5, 7.0]]]))
    assert OpenImageIO.ImageBuf(str(tmp_path / "a.png")).get_pixels("uint8").tolist() == [
        [[7, 188, 255]]
    ]

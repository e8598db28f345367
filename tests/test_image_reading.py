"""Files built by hand from each specification, since a round trip cannot catch row order."""

import io
import itertools
import os
import struct
import zlib

import numpy as np
import OpenImageIO
import pytest

from twinlens.images import (
    ENCODINGS,
    READ_SUFFIXES,
    ImageError,
    as_image,
    read_image,
    write_image,
)

PICTURE = np.arange(1, 19, dtype=np.float32).reshape(2, 3, 3) / 8
SRGB_128 = 0.2158605  # ((128 / 255 + 0.055) / 1.055) ^ 2.4


@pytest.fixture
def read(tmp_path, capfd):
    """Reads these bytes as a file of this name. No library may print anything meanwhile."""

    def read_bytes(name, content, **options):
        (tmp_path / name).write_bytes(content)
        return read_image(tmp_path / name, **options)

    yield read_bytes
    assert capfd.readouterr() == ("", "")


def grey(image):
    assert (image.values == image.values[..., :1]).all()
    return image.values[..., 0]


# OpenEXR


def exr_header(channels, corner=(0, 0), display=None, part=None):
    height, width = np.shape(next(iter(channels.values())))
    data = (*corner, corner[0] + width - 1, corner[1] + height - 1)
    kinds = {"uint32": 0, "float16": 1, "float32": 2}
    listed = b"".join(
        name.encode() + struct.pack("<xi4xii", kinds[plane.dtype.name], 1, 1)
        for name, plane in channels.items()
    )
    attributes = [
        ("channels", "chlist", listed + b"\0"),
        ("compression", "compression", b"\0"),
        ("dataWindow", "box2i", struct.pack("<4i", *data)),
        ("displayWindow", "box2i", struct.pack("<4i", *(display or data))),
        ("lineOrder", "lineOrder", b"\0"),
        ("pixelAspectRatio", "float", struct.pack("<f", 1)),
        ("screenWindowCenter", "v2f", bytes(8)),
        ("screenWindowWidth", "float", struct.pack("<f", 1)),
    ]
    if part:
        attributes += [
            ("name", "string", part.encode()),
            ("type", "string", b"scanlineimage"),
            ("chunkCount", "int", struct.pack("<i", height)),
        ]
    packed = (
        f"{n}\0{kind}\0".encode() + struct.pack("<i", len(v)) + v for n, kind, v in attributes
    )
    return b"".join(packed) + b"\0"


def exr_parts(parts, corner=(0, 0), display=None):
    """Uncompressed scanlines. A lone part has the name None."""
    is_multi = len(parts) > 1
    head = b"v/1\x01" + struct.pack("<i", 2 | is_multi << 12)
    head += b"".join(exr_header(part, corner, display, name) for name, part in parts.items())
    head += b"\0" * is_multi
    chunks = []
    for number, channels in enumerate(parts.values()):
        for y, rows in enumerate(zip(*(channels[name] for name in sorted(channels)), strict=True)):
            line = b"".join(row.tobytes() for row in rows)
            place = struct.pack("<i", number) * is_multi + struct.pack("<i", corner[1] + y)
            chunks.append(place + struct.pack("<i", len(line)) + line)
    offsets = itertools.accumulate(map(len, chunks[:-1]), initial=len(head) + 8 * len(chunks))
    return head + np.array(list(offsets), "<u8").tobytes() + b"".join(chunks)


def exr(channels, **windows):
    return exr_parts({None: channels}, **windows)


def rgb(prefix="", picture=PICTURE):
    return {prefix + name: picture[..., "RGB".index(name)] for name in "BGR"}


def pixel(**channels):
    return {name: np.float32([[value]]) for name, value in channels.items()}


@pytest.mark.parametrize(("kind", "name"), [("float16", "half"), ("float32", "float32")])
def test_exr_rows_run_from_the_top(read, kind, name):
    image = read("a.exr", exr(rgb(picture=PICTURE.astype(kind))))
    assert np.array_equal(image.values, PICTURE)
    assert (image.values.dtype, image.alpha, image.storage.name) == (np.float32, None, name)
    assert image.storage.is_coarse == (name == "half")


@pytest.mark.parametrize("order", ["ABGR", "RGBA", "GARB"])
def test_exr_channels_are_chosen_by_name_and_are_already_premultiplied(read, order):
    channels = pixel(R=1, G=2, B=3, A=0.5)
    image = read("a.exr", exr({name: channels[name] for name in order}))
    assert (image.values.tolist(), image.alpha.tolist()) == ([[[1, 2, 3]]], [[0.5]])


@pytest.mark.parametrize(
    "names", [["r", "g", "b"], ["x.red", "x.green", "x.blue"], ["a.b.R", "a.b.G", "a.b.B"]]
)
def test_an_exr_file_s_only_colors_are_its_picture(read, names):
    channels = pixel(Z=9, **dict(zip(names, [1, 2, 3], strict=True)))
    assert read("a.exr", exr(channels)).values.tolist() == [[[1, 2, 3]]]


def test_exr_luminance_is_grey_and_its_alpha_is_no_color(read):
    assert read("a.exr", exr(pixel(Y=2))).values.tolist() == [[[2, 2, 2]]]
    image = read("a.exr", exr(pixel(A=0.5, Y=2)))
    assert (image.values.tolist(), image.alpha.tolist()) == ([[[2, 2, 2]]], [[0.5]])


def test_the_y_of_a_vector_is_not_luminance(read):
    with pytest.raises(ImageError, match="has no channels R, G and B"):
        read("a.exr", exr(pixel(X=1, Y=2, Z=3)))


def test_ambiguous_layers_are_listed(read):
    content = exr(rgb("diffuse.") | rgb("glossy.", 2 * PICTURE))
    with pytest.raises(ImageError, match="several layers; choose one of diffuse, glossy"):
        read("a.exr", content)
    with pytest.raises(ImageError, match="no layer 'gloss'; it has diffuse, glossy"):
        read("a.exr", content, layer="gloss")
    assert np.array_equal(read("a.exr", content, layer="glossy").values, 2 * PICTURE)


def test_a_layer_is_never_taken_from_a_file_without_it(read):
    for name, content in [("a.exr", exr(rgb())), ("a.pgm", b"P2 1 1 255 0")]:
        with pytest.raises(ImageError, match="has no layer 'photon'"):
            read(name, content, layer="photon")


@pytest.mark.parametrize("is_multi_part", [False, True])
def test_blender_s_combined_pass_is_the_picture(read, is_multi_part):
    parts = {
        "View Layer.AO": rgb("View Layer.AO.", 2 * PICTURE),
        "View Layer.Combined": rgb("View Layer.Combined."),
        "View Layer.Depth": {"View Layer.Depth.Z": 3 * PICTURE[..., 0]},
    }
    channels = {name: plane for part in parts.values() for name, plane in part.items()}
    content = exr_parts(parts) if is_multi_part else exr(channels)
    assert np.array_equal(read("a.exr", content).values, PICTURE)
    assert np.array_equal(read("a.exr", content, layer="View Layer.AO").values, 2 * PICTURE)
    depth = read("a.exr", content, layer="View Layer.Depth")
    assert np.array_equal(grey(depth), 3 * PICTURE[..., 0])


def test_the_parts_of_an_exr_file_are_layers(read):
    content = exr_parts({"l": rgb() | rgb("lamp.", 3 * PICTURE), "r": rgb("", 2 * PICTURE)})
    with pytest.raises(ImageError, match=r"choose one of l, l\.lamp, r$"):
        read("a.exr", content)
    assert np.array_equal(read("a.exr", content, layer="r").values, 2 * PICTURE)
    assert np.array_equal(read("a.exr", content, layer="l.lamp").values, 3 * PICTURE)


def test_the_unprefixed_channels_of_our_layered_files_are_the_picture(tmp_path):
    write_image(tmp_path / "a.exr", PICTURE, {"camera": PICTURE / 4, "photon": PICTURE * 0.75})
    assert np.array_equal(read_image(tmp_path / "a.exr").values, PICTURE)
    assert np.array_equal(read_image(tmp_path / "a.exr", "camera").values, PICTURE / 4)


@pytest.mark.parametrize(
    ("corner", "display", "shown"),
    [
        ((1, 1), (0, 0, 3, 2), [[0, 0, 0, 0], [0, 1, 2, 3], [0, 4, 5, 6]]),
        ((-1, -1), (0, 0, 0, 0), [[5]]),
        ((9, 21), (10, 20, 12, 21), [[0, 0, 0], [2, 3, 0]]),
        ((5, 0), (0, 0, 1, 0), [[0, 0]]),
        ((-5, 0), (0, 0, 1, 0), [[0, 0]]),
    ],
)
def test_an_exr_picture_is_its_display_window(read, corner, display, shown):
    plane = np.float32([[1, 2, 3], [4, 5, 6]])
    image = read("a.exr", exr({"A": plane, "Y": plane}, corner=corner, display=display))
    assert grey(image).tolist() == image.alpha.tolist() == shown


@pytest.mark.parametrize(
    ("compression", "name"),
    [("piz", "float32"), ("pxr24", "float24"), ("dwaa", "half with lossy DWAA")],
)
def test_tiled_exr_names_what_its_compression_loses(tmp_path, compression, name):
    picture = np.random.default_rng(1).uniform(1, 1.01, (40, 40, 3)).astype(np.float32)
    buffer = OpenImageIO.ImageBuf(picture)
    buffer.specmod().attribute("compression", compression)
    buffer.set_write_tiles(16, 16)
    assert buffer.write(str(tmp_path / "a.exr"))
    image = read_image(tmp_path / "a.exr")
    assert image.storage.name == name
    bound = 0.02 if "lossy" in name else image.storage.step(picture) / 2
    assert (abs(image.values - picture) <= bound).all()


def test_deep_exr_is_refused(tmp_path):
    spec = OpenImageIO.ImageSpec(1, 1, 4, "float")
    spec.deep, spec.channelnames = True, ("R", "G", "B", "Z")
    buffer = OpenImageIO.ImageBuf(spec)
    buffer.set_deep_samples(0, 0, 0, 2)
    assert buffer.write(str(tmp_path / "a.exr"))
    with pytest.raises(ImageError, match="is a deep picture"):
        read_image(tmp_path / "a.exr")


def test_exr_object_numbers_are_not_light(read):
    with pytest.raises(ImageError, match="whole numbers"):
        read("a.exr", exr({"Y": np.uint32([[7]])}))


@pytest.mark.parametrize("suffix", [".exr", ".pfm", ".hdr", ".png", ".ppm"])
def test_mitsuba_s_files_hold_what_it_was_given(tmp_path, suffix):
    mi = pytest.importorskip("mitsuba")
    mi.set_variant("scalar_rgb")
    picture = np.random.default_rng(1).uniform(0.1, 1, (9, 12, 3)).astype(np.float32)
    bitmap = mi.Bitmap(picture)
    if suffix in (".png", ".ppm"):
        bitmap = bitmap.convert(component_format=mi.Struct.Type.UInt8, srgb_gamma=True)
    bitmap.write(str(tmp_path / f"a{suffix}"))
    image = read_image(tmp_path / f"a{suffix}")
    steps = 1.01 if suffix in (".png", ".ppm") else 0.501  # It dithers 8-bit files.
    assert (abs(image.values - picture) <= steps * image.storage.step(picture)).all()


def test_mitsuba_s_extra_channels_leave_its_picture_alone(tmp_path):
    mi = pytest.importorskip("mitsuba")
    mi.set_variant("scalar_rgb")
    names = ["R", "G", "B", "A", "nn.X", "nn.Y", "nn.Z", "dd.T"]
    pixels = np.arange(8, dtype=np.float32).reshape(1, 1, 8)
    mi.Bitmap(pixels, mi.Bitmap.PixelFormat.MultiChannel, names).write(str(tmp_path / "a.exr"))
    image = read_image(tmp_path / "a.exr")
    assert (image.values.tolist(), image.alpha.tolist()) == ([[[0, 1, 2]]], [[3]])
    assert grey(read_image(tmp_path / "a.exr", "dd")) == 7


# PFM


def floats(*values, order="<"):
    return np.array(values, order + "f4").tobytes()


def test_pfm_rows_run_from_the_bottom_up(read):
    assert grey(read("a.pfm", b"Pf\n1 2\n-1.0\n" + floats(0, 1))).tolist() == [[1], [0]]


def test_a_large_pfm_is_flipped_as_a_whole(read):
    image = read("a.pfm", b"Pf\n1 5000\n-1\n" + floats(*range(5000)))
    assert np.array_equal(grey(image)[::-1, 0], range(5000))


@pytest.mark.parametrize(("scale", "order"), [(b"-2.5", "<"), (b"2.5", ">"), (b"+25e-1", ">")])
def test_pfm_is_linear_and_its_scale_gives_byte_order_and_factor(read, scale, order):
    content = b"PF\n2 1\n%b\n" % scale + floats(0.5, 2, -4, np.nan, np.inf, 0, order=order)
    image = read("a.pfm", content, encoding="srgb")
    assert np.array_equal(image.values, [[[1.25, 5, -10], [np.nan, np.inf, 0]]], equal_nan=True)
    assert image.values.dtype == np.float32


@pytest.mark.parametrize("ending", [b"\n", b" ", b"\r", b"\r\n", b" \n"])
def test_binary_samples_may_look_like_blanks(read, ending):
    raster = b"\n \n?"
    image = read("a.pfm", ending.join([b"Pf", b"1 1", b"-1", raster]))
    assert grey(image) == np.frombuffer(raster, "<f4")


def test_a_binary_file_written_in_text_mode_is_refused(read):
    with pytest.raises(ImageError, match="text mode"):
        read("a.pgm", b"P5\n2 1\n255\n\n\n".replace(b"\n", b"\r\n"))


# Radiance HDR


def hdr(pixels, size="-Y 1 +X 1", lines=""):
    return f"#?RADIANCE\n{lines}FORMAT=32-bit_rle_rgbe\n\n{size}\n".encode() + bytes(pixels)


def test_an_rgbe_level_is_the_middle_of_its_step(read):
    image = read("a.hdr", hdr([128, 64, 0, 129, 255, 2, 3, 137, 0, 0, 0, 0], "-Y 1 +X 3"))
    right = [[128.5 / 128, 64.5 / 128, 0.5 / 128], [511, 5, 7], [0, 0, 0]]
    assert image.values.tolist() == [right]
    assert image.storage.step(image.values)[0, :2].tolist() == [[1 / 128] * 3, [2] * 3]
    assert (image.storage.name, image.storage.ceiling) == ("RGBE", np.inf)


def test_hdr_exposures_multiply_and_are_undone(read):
    lines = "EXPOSURE=2\nEXPOSURE= 5e0\nCOLORCORR=1 2 4\n# EXPOSURE=7\n"
    image = read("a.hdr", hdr([200, 200, 200, 136], lines=lines))
    assert image.values[0, 0] == pytest.approx([20.05, 10.025, 5.0125])
    assert image.storage.step(image.values)[0, 0] == pytest.approx([0.1, 0.05, 0.025])


@pytest.mark.parametrize(
    ("size", "stored"),
    [
        ("-Y 2 +X 3", "123456"),
        ("-Y 2 -X 3", "321654"),
        ("+Y 2 +X 3", "456123"),
        ("+Y 2 -X 3", "654321"),
        ("+X 3 -Y 2", "142536"),
        ("+X 3 +Y 2", "415263"),
        ("-X 3 -Y 2", "362514"),
        ("-X 3 +Y 2", "635241"),
    ],
)
def test_hdr_has_eight_orientations(read, size, stored):
    image = read("a.hdr", hdr([v for n in stored for v in (128, int(n), 0, 136)], size))
    assert (image.values[..., 1] - 0.5).tolist() == [[1, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize(("size", "shape"), [("-Y 1 +X 8", (1, 8)), ("+X 1 -Y 8", (8, 1))])
def test_hdr_scanlines_hold_runs(read, size, shape):
    scanline = [2, 2, 0, 8, 128 + 8, 200, 8, *range(8), 128 + 8, 0, 128 + 8, 136]
    green = read("a.hdr", hdr(scanline, size)).values[..., 1]
    assert np.array_equal(green - 0.5, np.arange(8).reshape(shape))


# PNG

GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6


def png(rows, color_type=GREY, bits=8, size=None, **chunks):
    header = struct.pack(">2I2B3x", *(size or (1, len(rows))), bits, color_type)
    data = zlib.compress(b"".join(b"\0" + bytes(row) for row in rows))
    content = b"\x89PNG\r\n\x1a\n"
    for name, body in {"IHDR": header, **chunks, "IDAT": data, "IEND": b""}.items():
        chunk = name.encode() + body
        content += struct.pack(">I", len(body)) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return content


def profile(description):
    """An iCCP chunk whose RGB display profile holds a description alone."""
    text = b"desc" + struct.pack(">4xI", len(description) + 1) + description + bytes(80)
    text += np.random.default_rng(1).bytes(128 - len(text) % 4)  # libpng wants a long chunk.
    header = struct.pack(">I4xB3x", 144 + len(text), 2) + b"mntrRGB XYZ " + bytes(12) + b"acsp"
    header = header.ljust(68, b"\0") + struct.pack(">3I", 0xF6D6, 0x10000, 0xD32D)
    tags = struct.pack(">I4s2I", 1, b"desc", 144, len(text))
    return b"icc\0\0" + zlib.compress(header.ljust(128, b"\0") + tags + text)


def test_png_is_srgb_with_rows_from_the_top(read):
    image = read("a.png", png([[255, 128, 10], [0, 0, 0]], RGB))
    assert image.values[:, 0] == pytest.approx(np.array([[1, SRGB_128, 10 / 255 / 12.92], [0] * 3]))
    assert (image.storage.name, image.storage.ceiling, image.alpha) == ("8-bit sRGB", 1, None)


def test_16_bit_grey_is_not_clipped(read):
    content = png([struct.pack(">H", level) for level in (1000, 60000)], bits=16)
    image = read("a.png", content, encoding="linear")
    assert grey(image)[:, 0] == pytest.approx([0.01526, 0.91554], abs=1e-5)
    assert image.storage.name == "16-bit linear"


def test_16_bit_color_keeps_its_low_byte(read):
    image = read("a.png", png([b"\x80\x00" * 3, b"\x80\xff" * 3], RGB, 16), encoding="linear")
    assert grey(image)[:, 0] == pytest.approx([0x8000 / 0xFFFF, 0x80FF / 0xFFFF])


def test_png_is_decoded_first_and_multiplied_by_alpha_second(read):
    image = read("a.png", png([[255, 255, 255, 128], [128] * 4, [255, 0, 0, 0]], RGBA))
    assert grey(image)[:, 0] == pytest.approx([128 / 255, SRGB_128 * 128 / 255, 0])
    assert image.alpha[:, 0] == pytest.approx([128 / 255, 128 / 255, 0])


@pytest.mark.parametrize(
    "content",
    [
        png([[128, 51]], GREY_ALPHA),
        png([[128, 128, 51, 51]], GREY_ALPHA, 16),
        png([[0x80]], PALETTE, 1, PLTE=bytes([0, 0, 0, 128, 128, 128]), tRNS=bytes([255, 51])),
    ],
    ids=["grey", "16-bit grey", "palette"],
)
def test_grey_and_palette_png_have_alpha_too(read, content):
    image = read("a.png", content)
    assert (grey(image).item(), image.alpha.item()) == pytest.approx((0.2 * SRGB_128, 0.2))


def test_2_bit_png_has_four_levels(read):
    image = read("a.png", png([[0b00011011]], bits=2, size=(4, 1), tRNS=b"\0\1"), encoding="linear")
    assert grey(image)[0] == pytest.approx([0, 0, 2 / 3, 1])
    assert image.alpha.tolist() == [[1, 0, 1, 1]]
    assert image.storage.step(image.values) == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("chunks", "right"),
    [
        ({"gAMA": struct.pack(">I", 100_000)}, 128 / 255),
        ({"gAMA": struct.pack(">I", 50_000)}, (128 / 255) ** 2),
        ({"gAMA": struct.pack(">I", 45_455)}, (128 / 255) ** 2.2),
        ({"gAMA": struct.pack(">I", 45_455), "sRGB": b"\0"}, SRGB_128),
        ({"cICP": bytes([1, 8, 0, 1]), "sRGB": b"\0"}, 128 / 255),
        ({"gAMA": struct.pack(">I", 45_455), "iCCP": profile(b"sRGB IEC61966-2.1")}, SRGB_128),
    ],
)
def test_png_chunks_name_the_curve_unless_the_user_does(read, chunks, right):
    content = png([[128] * 3], RGB, **chunks)
    assert grey(read("a.png", content)) == pytest.approx(right)
    assert grey(read("a.png", content, encoding="Gamma2")) == pytest.approx((128 / 255) ** 2)


@pytest.mark.parametrize(
    "chunks",
    [
        {"cICP": bytes([9, 16, 0, 1])},
        {"iCCP": profile(b"Adobe RGB (1998)")},
        {"iCCP": profile(b"sRGB-elle-V2-g10.icc")},
    ],
)
def test_an_unknown_png_curve_is_not_guessed(read, chunks):
    with pytest.raises(ImageError, match="give an encoding"):
        read("a.png", png([[51] * 3], RGB, **chunks))
    assert grey(read("a.png", png([[51] * 3], RGB, **chunks), encoding="linear")) == np.float32(0.2)


# PPM and PGM

TEXT_PPM = "P3\n1 2\n255\n255 128 0\n0 0 255\n"


@pytest.mark.parametrize(
    "content",
    [
        TEXT_PPM.encode(),
        TEXT_PPM.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT_PPM.replace("\n", "\r\n").encode("utf-16"),
        TEXT_PPM.replace("\n", "\r").encode(),
        TEXT_PPM.replace("\n", " ").strip().encode(),
        TEXT_PPM.replace("\n", " # 7 é\n\n").replace(" ", "\t").encode(),
        b"P6\n# 7\n1 2\n255\n\xff\x80\0\0\0\xff",
        b"P6 1 2 255 \xff\x80\0\0\0\xff\n",
        b"P6\n1 2\n65535\n\xff\xff\x80\x80" + bytes(6) + b"\xff\xff",
    ],
)
def test_ppm_is_srgb_with_rows_from_the_top_however_it_was_saved(read, content):
    values = read("a.ppm", content).values
    assert values[:, 0] == pytest.approx(np.array([[1, SRGB_128, 0], [0, 0, 1]]))


@pytest.mark.parametrize(
    ("content", "right", "name"),
    [
        (b"P2 1 1 100 99", 0.99, "101-level linear"),
        (b"P5 1 1 100 \x63", 0.99, "101-level linear"),
        (b"P5 1 1 1023 \x01\x02", 258 / 1023, "10-bit linear"),
        (b"P2 1 1 1 1", 1, "1-bit linear"),
    ],
)
def test_any_largest_value_is_white(read, content, right, name):
    image = read("a.pgm", content, encoding="linear")
    assert (grey(image).item(), image.storage.name) == (pytest.approx(right), name)


def test_bt709_is_the_standard_s_curve(read):
    image = read("a.pgm", b"P2 2 1 1000 45 409", encoding="bt709")
    assert grey(image)[0] == pytest.approx([0.01, 0.18], abs=3e-4)


@pytest.mark.parametrize(
    "word", ["-2147483648", "-1", "256", "18446744073709551616", "nan", "-nan(ind)", "inf"]
)
def test_a_text_sample_out_of_range_is_nan(read, word):
    values = read("a.ppm", f"P3\n1 1\n255\n0 {word} 255\n".encode()).values
    assert np.array_equal(values, [[[0, np.nan, 1]]], equal_nan=True)


def test_a_binary_sample_out_of_range_is_nan(read):
    assert np.isnan(read("a.pgm", b"P5 1 1 100 \x65").values).all()


# Arrays


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@pytest.mark.parametrize(
    ("kind", "read_as", "name"),
    [("<f2", "f4", "half"), (">f4", "f4", "float32"), ("<f8", "f8", "float64")],
)
def test_npy_keeps_its_precision(read, kind, read_as, name):
    picture = np.asfortranarray((PICTURE / np.float64(3)).astype(kind))
    for image in (read("a.npy", npy(picture)), as_image(picture)):
        assert np.array_equal(image.values, picture)
        assert (image.values.dtype, image.storage.name) == (np.dtype(read_as), name)


@pytest.mark.parametrize(
    ("array", "values", "alpha"),
    [
        ([[2.0]], [2, 2, 2], None),
        ([[[2.0]]], [2, 2, 2], None),
        ([[[2.0, 0.5]]], [2, 2, 2], 0.5),
        ([[[1.0, 2, 3, 0.5]]], [1, 2, 3], 0.5),
        (np.uint8([[[255, 128, 0, 51]]]), [0.2, 0.2 * SRGB_128, 0], 0.2),
        (np.uint16([[0x8080]]), [SRGB_128] * 3, None),
    ],
)
def test_float_arrays_are_as_exr_and_whole_numbers_as_png(array, values, alpha):
    image = as_image(array)
    assert image.values.shape == (1, 1, 3)
    assert image.values[0, 0] == pytest.approx(values)
    assert image.alpha == pytest.approx(alpha)


def test_a_float_picture_is_not_copied():
    assert np.shares_memory(as_image(PICTURE).values, PICTURE)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros(3), "shape"),
        (np.zeros((3, 8, 8)), "shape"),
        (np.zeros((2, 2, 2, 3)), "shape"),
        (np.zeros((0, 2, 3)), "no pixels"),
        ([[1, 2]], "not int64"),
        (np.zeros((2, 2), complex), "not complex128"),
        ([[1.0], [1.0, 2.0]], "one length"),
    ],
)
def test_an_array_that_is_no_picture_is_refused(array, cause):
    with pytest.raises(ImageError, match=cause):
        as_image(array)


def test_pickles_are_not_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[None]]))
    with pytest.raises(ImageError, match="Python objects"):
        read_image(tmp_path / "a.npy")


# Rounding


@pytest.mark.parametrize("kind", [np.float16, np.float32, np.float64])
def test_a_float_s_step_is_the_gap_to_the_next_one(kind):
    stored = np.array([[[0, 1e-7, 0.3], [1, -1.5, 60000]]], dtype=kind)
    image = as_image(stored)
    assert np.array_equal(image.storage.step(image.values), np.spacing(abs(stored)))
    assert image.storage.ceiling == np.inf


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("kind", [np.uint8, np.uint16])
def test_a_level_s_step_is_the_gap_to_the_next_one(kind, encoding):
    image = as_image(np.arange(np.iinfo(kind).max + 1, dtype=kind)[None], encoding)
    gaps, steps = np.diff(grey(image)[0]), image.storage.step(image.values)[0, :-1, 0]
    assert gaps.min() > 0
    assert (abs(steps - gaps) <= 2.0**-22 * grey(image)[0, 1:]).all()


# Any file

SAMPLES = {
    "a.exr": exr(rgb()),
    "a.pfm": b"PF\n1 1\n-1\n" + floats(1, 2, 3),
    "a.hdr": hdr([128, 64, 0, 129]),
    "a.png": png([[1, 2, 3], [4, 5, 6]], RGB),
    "a.ppm": b"P3\n1 1\n255\n1 2 3",
    "a.pgm": b"P5\n2 1\n255\nab",
    "a.pnm": b"P6\n1 1\n255\nabc",
    "a.npy": npy(PICTURE),
}


@pytest.mark.parametrize("suffix", READ_SUFFIXES)
def test_any_name_and_letter_case_gives_the_same_picture(read, suffix):
    content = SAMPLES["a" + suffix]
    one, other = read("a" + suffix, content), read("é 50% ?a=<1>" + suffix.upper(), content)
    assert np.array_equal(one.values, other.values)
    assert len({one.storage, other.storage}) == 1


@pytest.mark.parametrize("name", SAMPLES)
def test_any_value_has_a_finite_step(read, name):
    values = np.float32([[np.nan, np.inf, -np.inf], [0, -1, 3e38]])
    step = read(name, SAMPLES[name]).storage.step(values)
    assert step.shape == values.shape
    assert (np.isfinite(step) & (step > 0)).all()


@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_cut_off_anywhere_is_refused_in_one_line(read, name):
    end = len(SAMPLES[name]) - 12 * (name == "a.png")  # The last chunk of a PNG holds nothing.
    for length in range(end):
        with pytest.raises(ImageError, match=rf"\A.*{name}: (is cut off|is empty|is not in).*\Z"):
            read(name, SAMPLES[name][:length])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.exr", b"", "is empty"),
        ("a.exr", SAMPLES["a.png"], "is not in OpenEXR format, but PNG"),
        ("a.ppm", SAMPLES["a.pfm"], "is not in PPM or PGM format, but PFM"),
        ("a.png", b"<html>", "is not in PNG format"),
        ("a.jpg", b"\xff\xd8", "name ends in one of .exr, "),
        ("a.png", png([[1]], size=(1, 2)), "cut off or damaged"),
        ("a.exr", SAMPLES["a.exr"].replace(b"chlist", b"chl\xffst"), "cut off or damaged"),
        ("a.exr", exr(pixel(Y=1, RY=0, BY=0)), "has no channels R, G and B"),
        ("a.npy", SAMPLES["a.npy"].replace(b"(2, ", b"(%d, " % 2**70), "cut off or damaged"),
        ("a.pfm", b"Pf 1 1 0 " + floats(1), "scale 0"),
        ("a.pfm", b"Pf 1 1 -1 " + floats(1, 2), "is too long"),
        ("a.pgm", b"P2 0 1 255 ", "no pixels"),
        ("a.pgm", b"P2 1 1 255\n\n", "it has 0 samples"),
        ("a.pgm", b"P2 1 1 255 1 2", "is too long"),
        ("a.pgm", b"P2 1 1 65536 1", "largest value is 65536"),
        ("a.pgm", b"P2 1 1 255 0.5", "0.5 is not a whole number"),
        ("a.pgm", b"P2 1 1 255 1\nDone.", "not a number"),
        ("a.pgm", "P5 1 1 255 a".encode("utf-16"), "saved as text"),
        ("a.hdr", hdr([128] * 4, lines="EXPOSURE=0\n"), "EXPOSURE=0"),
        ("a.hdr", hdr([128] * 4, lines="COLORCORR=1 x\n"), "COLORCORR=1 x"),
        ("a.hdr", hdr([128] * 4).replace(b"rgbe", b"xyze"), "holds XYZ"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_cause(read, name, content, cause):
    with pytest.raises(ImageError, match=rf"\A.*{name}: .*{cause}.*\Z"):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.exr", exr(pixel(Y=1), display=(0, 0, 16383, 8192))),
        ("a.pfm", b"PF\n16384 8193\n-1\n"),
        ("a.ppm", b"P3\n16384 8193\n255\n"),
        ("a.hdr", hdr([], "-Y 8193 +X 16384")),
        ("a.png", png([], size=(16384, 8193))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_picture_past_the_limit_is_refused_from_its_header(read, name, content):
    with pytest.raises(ImageError, match="16384 x 8193 is past the limit"):
        read(name, content)


def test_an_array_past_the_limit_is_refused_unread(tmp_path):
    np.lib.format.open_memmap(tmp_path / "a.npy", "w+", np.uint8, (8193, 16384))
    with pytest.raises(ImageError, match="16384 x 8193 is past the limit"):
        read_image(tmp_path / "a.npy")


def test_what_is_no_file_is_refused(tmp_path):
    (tmp_path / "folder.exr").mkdir()
    os.mkfifo(tmp_path / "pipe.exr")
    causes = {"missing": "No such file", "folder": "is a folder", "pipe": "is not a regular file"}
    for name, cause in causes.items():
        with pytest.raises(ImageError, match=f"{name}.exr: {cause}"):
            read_image(tmp_path / f"{name}.exr")


def test_a_path_that_the_library_cannot_take_is_named_as_the_cause(tmp_path):
    (folder := tmp_path / os.fsdecode(b"caf\xe9")).mkdir()
    with pytest.raises(ImageError, match="not valid UTF-8"):
        write_image(folder / "a.exr", PICTURE)
    (folder / "a.exr").write_bytes(SAMPLES["a.exr"])
    with pytest.raises(ImageError, match="not valid UTF-8"):
        read_image(folder / "a.exr")


def test_an_unknown_encoding_lists_the_known_ones(read):
    with pytest.raises(ImageError, match="one of linear, srgb, gamma2"):
        read("a.png", SAMPLES["a.png"], encoding="log")

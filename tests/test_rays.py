"""Ray files. The builders here pack bytes at each format's offsets, sharing no code with it."""

import dataclasses
import json
import pickle
import struct
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from twinlens.harness.rays import rays
from twinlens.images import ImageError
from twinlens.scene import SceneError
from twinlens.scene.rays import MOST_RAYS, read_rays
from twinlens.scene.rays.writers import WRITERS

FLOAT32 = 1e-6  # A few roundings to float32, each of 6e-8.
RAYS = np.array(
    [[1, 2, 3, 0, 0, 1, 1], [-4, 0.5, 6, 0.6, 0, 0.8, 2], [7, 8, -9.25, 0, -0.8, -0.6, 5]]
)
FLUX = RAYS[:, 6]
METRES = {"m": 1, "cm": 0.01, "mm": 1e-3, "um": 1e-6, "nm": 1e-9, "inch": 0.0254, "foot": 0.3048}

# The CIE 1931 2-degree observer at three wavelengths [nm], and its luminance summed over all.
NM = np.array([450, 550, 600])
CIE = np.array([[0.3362, 0.038, 1.77211], [0.4334499, 0.9949501, 0.00875], [1.0622, 0.631, 0.0008]])
LUMENS = 683 * CIE[:, 1] * FLUX
WHITE_EFFICACY = 683 * 106.857 / 400
# IEC 61966-2-1 gives four decimals, so a row is good to 1e-3 of its smallest entry.
LUMINANCE, FOUR_DECIMALS = np.array([0.2126, 0.7152, 0.0722]), 1e-3
RGB_FROM_XYZ = np.array(
    [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.204, 1.057]]
)
D65 = np.array([0.95046, 1, 1.08906])
EQUAL_ENERGY_RGB = RGB_FROM_XYZ.sum(axis=1)
FLAT = [[380, 1], [780, 1]]


def floats(*columns):
    return np.column_stack(columns).astype("<f4").tobytes()


def tm25(*columns, flags="1000 00", mode=0, lm=0, watts=0, nm=0, tables=(), extra=0, count=None):
    """`flags`: radiant flux, wavelength, luminous flux, Stokes, then tristimulus and index."""
    data, text_bytes = bytearray(36288), 64 * extra
    count = len(columns[0]) if count is None else count
    struct.pack_into("<4siiffQ", data, 0, b"TM25", 2013, -1, lm, watts, count)
    struct.pack_into("<ifffiii", data, 60, mode, nm, 0, 0, len(tables), extra, text_bytes)
    struct.pack_into("<8i", data, 256, 1, 1, *map(int, flags.replace(" ", "")))
    for table in tables:
        data += struct.pack("<i", len(table)) + floats(table)
    return bytes(data + bytes(-len(data) % 32 + 512 * extra + text_bytes) + floats(*columns))


def zemax(rows, unit=4, lumens=0, total=0, um=0, count=None, identifier=1010):
    data = bytearray(208)
    struct.pack_into("<iI", data, 0, identifier, len(rows) if count is None else count)
    struct.pack_into("<fff", data, 108, 99, total, um)
    struct.pack_into("<i9f", data, 136, unit, *range(1, 10))  # A placement, never to be applied.
    struct.pack_into("<ii", data, 192, 2 * (rows.shape[1] == 8), lumens)
    return bytes(data) + floats(rows)


def lighttools(*columns, version=2, lumens=0, far=0, colour=0, unit=1, total=0, origin=0):
    header = struct.pack(
        "<4s6i4f", b"LTRF", version, 0, lumens, far, colour, unit, origin, 0, 0, total
    )
    return header + floats(*columns) + b"LTRFEND"


def speos(nm, total=0, mark=2):
    return struct.pack("<7f", total, *[mark] * 5, 0) + floats(RAYS[:, :6], nm, FLUX)


def table(rows=RAYS, between=" ", form="{:.10g}"):
    return "".join(between.join(map(form.format, row)) + "\n" for row in rows)


def lighttools_text(rows=RAYS, **keys):
    keys = {"rdf_version": "2.0", "length_units": "millimeters"} | keys
    header = "".join(f"lt_{key}: {value}\n" for key, value in keys.items())
    return f"# LightTools\n{header}lt_startofdata\n# rays\n{table(rows)}lt_endofdata"


def tracepro(count=3, shift=0):
    return (
        f"!! Source file: lamp\n# NbrRays Requested: 9,  NbrRays Generated: {count}\n"
        "Angular Range PolarBeg:  0.0, PolarEnd:  180.0, AzimuthBeg:  0.0, AzimuthEnd:  360.0\n"
        "Rotation AboutX:  0.0, AboutY:  0.0, AboutZ:  0.0\n"
        f"Translation X:  {shift}, Y:  0.0, Z:  0.0\nScale X:  1.0, Y:  1.0, Z:  1.0\n"
        "Conversion Factor From Meters:  1.0\nX Pos Y Pos Z Pos X Vec Y Vec Z Vec Inc Flux\n"
    ) + table(form="{:.6E}")


def changed(ray, column, value):
    rows = RAYS.copy()
    rows[ray, column] = value
    return rows


def with_column(column):
    return np.column_stack([RAYS, column])


def everything(file):
    return file.take(np.arange(file.count))


def assert_same_rays(one, other):
    for name in ("origin", "direction", "power"):
        expected = getattr(other, name)
        assert_allclose(getattr(one, name), expected, atol=FLOAT32 * abs(expected).max(), rtol=0)


@pytest.fixture
def save(tmp_path):
    """Writes bytes, text or an array under a new name, whose suffix says nothing."""

    def write(content):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.ray"
        with path.open("wb") as file:
            if isinstance(content, np.ndarray):
                np.save(file, content)
            else:
                file.write(content.encode() if isinstance(content, str) else content)
        return path

    return write


def test_public_files_agree_with_their_facts(public_data):
    folder = public_data / "ray-files"
    all_facts = json.loads((folder / "facts.json").read_text())
    del all_facts["_notes"], all_facts["RaysWithoutSpectralData.RAY"]
    assert len(all_facts) >= 14
    for name, facts in all_facts.items():
        found, metres = rays(folder / name), METRES[facts["length_unit"]]
        assert (found.format, found.count) == (facts["format"], facts["ray_count"])
        assert found.length_unit == facts["length_unit"]
        assert found.flux_unit == facts["flux_unit"].replace("relative", "W")
        assert_allclose(found.flux, facts["header_flux"] or facts["sum_ray_flux"])
        assert_allclose(found.bounds, metres * np.array(facts["bbox"]))
        assert_allclose(found.mean_direction, facts["mean_direction"], atol=FLOAT32)
        assert found.wavelength_range_nm == pytest.approx(facts["wavelength_range_nm"])
        first = read_rays(folder / name).take(np.array([0]))
        assert_allclose(first.origin[0] / metres, facts["first_ray"][:3])
        assert_allclose(first.direction[0], facts["first_ray"][3:6], atol=FLOAT32)


def test_public_truncated_file_is_refused(public_data):
    with pytest.raises(SceneError, match="is truncated"):
        read_rays(public_data / "ray-files" / "RaysWithoutSpectralData.RAY")


@pytest.mark.parametrize(
    "names",
    [
        ("Cyl10k.1.ray", "Cyl10k.1.tm25ray"),
        ("ThreeRays_Wavelength.1.ray", "ThreeRays_Wavelength.1.txt"),
        ("ThreeRays_Wavelength.1.ray", "ThreeRays_Wavelength_ZMX.ray"),
        ("test_08_dat.DAT", "test_08_dat_reference.ray"),
    ],
)
def test_same_lamp_in_two_public_formats_gives_same_rays(public_data, names):
    assert_same_rays(*(everything(read_rays(public_data / "ray-files" / name)) for name in names))


def test_lumens_from_wavelengths_are_those_that_speos_found(public_data):
    path = public_data / "ray-files" / "Rays.ray"
    (stated,) = struct.unpack_from("<f", path.read_bytes(), 24)
    assert_allclose(read_rays(path).lumens, stated, rtol=FLOAT32)


NAN = np.full(3, np.nan)
CSV = table(between=",")
COMMAS = table(between=";").replace(".", ",")
COLOURLESS = {  # The file, its length unit, its flux unit and its total.
    "tm25": (tm25(RAYS, lm=300), "mm", "W", 8),
    "tm25 total": (tm25(RAYS, watts=2, lm=300), "mm", "W", 2),
    "tm25 lumens": (tm25(RAYS, flags="0010 00", watts=2, lm=300), "mm", "lm", 300),
    "tm25 both": (tm25(RAYS, 9 * FLUX, flags="1010 00"), "mm", "W", 8),
    "tm25 stokes": (tm25(RAYS, *[NAN] * 6, flags="1001 00"), "mm", "W", 8),
    "tm25 short stokes": (tm25(RAYS, *[NAN] * 3, flags="1001 00"), "mm", "W", 8),
    "tm25 extra": (tm25(RAYS, NAN, NAN, extra=2), "mm", "W", 8),
    **{
        f"tm25 unknown total {mark}": (
            tm25(RAYS)[:16] + bytes.fromhex(mark) + tm25(RAYS)[20:], "mm", "W", 8
        )
        for mark in ("0100807F", "0100C07F", "7F800001")
    },
    **{
        f"zemax {unit}": (zemax(RAYS, code), unit, "W", 8)
        for code, unit in enumerate(["m", "inch", "cm", "foot", "mm"])
    },
    "zemax lumens": (zemax(RAYS, 4, 1, 3, np.nan, identifier=8675309), "mm", "lm", 3),
    "zemax text": ("! a lamp\n3 2\n" + table(), "cm", "W", 8),
    "zemax padded": (table([[3, 1, 0, 0, 0, 0, 0], *RAYS], "\t", "{:f}").strip(), "inch", "W", 8),
    **{
        f"lighttools {unit}": (lighttools(RAYS, unit=code, lumens=1, total=55), unit, "lm", 55)
        for code, unit in enumerate(["mm", "cm", "m", "inch", "foot", "um", "nm"], start=1)
    },
    "lighttools text": (lighttools_text(datatype="luminous_flux", radiant_flux=4), "mm", "lm", 4),
    "lighttools upper": (
        lighttools_text(length_units="micrometers").upper().replace("\n", "\n\r"), "um", "W", 8
    ),
    "tracepro": (tracepro(), "mm", "W", 8),
    "tracepro heading": ("X_Pos Y_Pos Z_Pos X_Vec Y_Vec Z_Vec Flux\n" + table(), "mm", "W", 8),
    "npy": (RAYS, "m", "W", 8),
    "npy by columns": (np.asfortranarray(RAYS, ">f4"), "m", "W", 8),
    "spaces": (table(between="   "), "m", "W", 8),
    "commas": (CSV, "m", "W", 8),
    "commas and spaces": (table(between=", "), "m", "W", 8),
    "trailing commas": (CSV.replace("\n", ",\n"), "m", "W", 8),
    "decimal commas": ("x;y;z;l;m;n;flux\n" + COMMAS, "m", "W", 8),
    "decimal commas, tabs": (COMMAS.replace(";", "\t"), "m", "W", 8),
    "decimal commas, spaces": (table(form="{:f}").replace(".", ","), "m", "W", 8),
    "spreadsheet": (
        "\ufeffLamp 7, run 2,,,,,\r\n,,,,,,\r\nX,Y,Z,L,M,N,Flux\r\n"
        + table(between=",", form='"{}"').replace("\n", "\r\n\r\n,,,,,,\r\n"),
        "m", "W", 8,
    ),
    "reordered": ("flux n m l z y x\n" + table(RAYS[:, ::-1]), "m", "W", 8),
    "commented heading": ("# flux n m l z y x\n" + table(RAYS[:, ::-1], ","), "m", "W", 8),
    "comment": ("# x y z are positions\n" + CSV, "m", "W", 8),
    "comments after rays": (table().replace("\n", " # a, b\n"), "m", "W", 8),
    "other columns": (
        ",name,x,y,z,dx,dy,dz,power\n" + "".join(f'0,"a, b",{row}\n' for row in CSV.split()),
        "m", "W", 8,
    ),
    "row of units": ("x,y,z,l,m,n,flux\ncm,cm,cm,-,-,-,mW\n" + CSV, "cm", "W", 0.008),
    "typographic minus": (CSV.replace("-", "\N{MINUS SIGN}"), "m", "W", 8),
    "suffixed units": ("x_mm,y_mm,z_mm,l,m,n,flux_lm\n" + CSV, "mm", "lm", 8),
    "bracketed units": ("x (cm) y (cm) z (cm) l m n flux [mW]\n" + table(), "cm", "W", 0.008),
    "square brackets": ("x [inch],y [inch],z [inch],l,m,n,Luminous flux\n" + CSV, "inch", "lm", 8),
}  # fmt: skip


@pytest.mark.parametrize("name", COLOURLESS)
def test_colourless_rays_share_the_total_in_every_channel(save, name):
    content, length_unit, flux_unit, total = COLOURLESS[name]
    file = read_rays(save(content))
    assert (file.count, file.length_unit, file.flux_unit) == (3, length_unit, flux_unit)
    assert_allclose(file.flux, total)
    found = file.take(np.array([0, 2]))
    assert_allclose(found.origin, RAYS[::2, :3] * METRES[length_unit])
    assert_allclose(found.direction, RAYS[::2, 3:6], atol=FLOAT32)
    assert_allclose(found.power, np.outer(FLUX[::2] * total / 8, [1, 1, 1]))
    assert {column.dtype for column in vars(found).values()} == {np.dtype(np.float64)}


LINES = [[[nm, 100]] for nm in NM]
INDEX = np.array([3, 2, 1])
SPECTRAL = {
    "tm25": tm25(RAYS, NM, flags="1100 00", mode=2),
    "tm25 both": tm25(RAYS, NM, LUMENS, flags="1110 00", mode=2),
    "tm25 float index": tm25(RAYS, INDEX, flags="1000 01", mode=4, tables=LINES[::-1]),
    "tm25 whole index": tm25(
        RAYS, INDEX.astype("<i4").view("<f4"), flags="1000 01", mode=4, tables=LINES[::-1]
    ),
    "zemax": zemax(with_column(NM / 1000)),
    "zemax text": "3 4\n" + table(with_column(NM / 1000)),
    "lighttools": lighttools(RAYS, NM, colour=2),
    "lighttools lumens": lighttools(RAYS[:, :6], LUMENS, NM, colour=2, lumens=1),
    "lighttools text": lighttools_text(with_column(NM), color_info="wavelength"),
    "speos": speos(NM, total=8),
    "speos unmarked": speos(NM, mark=0),
    "table": table(with_column(NM)),
    "table in um": "x y z l m n flux Wavelength (µm)\n" + table(with_column(NM / 1000)),
    "npy": with_column(NM),
}
XYZ = 683 * CIE * FLUX[:, None]
OTHER_COLOURS = {
    "one wavelength": tm25(RAYS, mode=1, nm=550),
    "one wavelength in lumens": zemax(RAYS, lumens=1, um=0.55),
    "one spectrum": tm25(RAYS, mode=3, tables=[FLAT]),
    "one spectrum in lumens": tm25(RAYS, flags="0010 00", mode=3, tables=[FLAT]),
    "three spectra": tm25(
        RAYS, INDEX, flags="1000 01", mode=4, tables=[[[nm - 9, 1], [nm + 9, 1]] for nm in NM]
    ),
    "tm25 tristimulus": tm25(RAYS[:, :6], XYZ[:, [1, 0, 2]], flags="0010 10"),
    "lighttools tristimulus": lighttools(RAYS[:, :6], XYZ, colour=1, lumens=1),
}


@pytest.mark.parametrize("name", SPECTRAL)
def test_wavelengths_keep_their_sums_colour_and_each_rays_hue(save, name):
    file = read_rays(save(SPECTRAL[name]))
    power = everything(file).power
    xyz = 683 * FLUX @ CIE / WHITE_EFFICACY
    assert_allclose(power.sum(axis=0), RGB_FROM_XYZ @ xyz, rtol=FOUR_DECIMALS)
    assert power.min() >= 0
    assert power.argmax(axis=1).tolist() == [2, 1, 0]
    assert_allclose([file.watts, file.lumens], [8, LUMENS.sum()], rtol=FLOAT32)
    assert_allclose(file.power, power.sum(axis=0))
    in_watts = everything(read_rays(save(with_column(NM)))).power
    assert_allclose(power, in_watts, atol=FLOAT32 * in_watts.max())


@pytest.mark.parametrize("name", ["tm25 tristimulus", "lighttools tristimulus"])
def test_tristimulus_values_keep_luminance_and_hue(save, name):
    file = read_rays(save(OTHER_COLOURS[name]))
    power = everything(file).power
    assert_allclose(power @ LUMINANCE, LUMENS / WHITE_EFFICACY, rtol=FOUR_DECIMALS)
    assert (power.min(), power.argmax(axis=1).tolist()) == (0, [2, 1, 0])
    assert_allclose(file.xyz, XYZ.sum(axis=0), rtol=FLOAT32)


def test_daylight_is_grey(save):
    file = lighttools(
        RAYS[:, :6], np.outer(FLUX, D65), colour=1, lumens=1, total=8 * WHITE_EFFICACY
    )
    power = everything(read_rays(save(file))).power
    assert_allclose(power, np.outer(FLUX, [1, 1, 1]), rtol=FOUR_DECIMALS)


def test_equal_energy_is_illuminant_e_however_it_is_stated(save):
    nm = np.arange(380.25, 780, 0.5)
    for content in (
        tm25(RAYS, mode=3, tables=[FLAT], watts=1),
        tm25(RAYS, flags="0010 00", mode=3, tables=[FLAT], lm=WHITE_EFFICACY),
        tm25(np.tile(RAYS[0], (len(nm), 1)), nm, flags="1100 00", mode=2, watts=1),
    ):
        power = everything(read_rays(save(content))).power
        assert_allclose(power.sum(axis=0), EQUAL_ENERGY_RGB, rtol=FOUR_DECIMALS)


def test_spectrum_is_a_density_whatever_its_steps(save):
    uneven = [[nm, 7] for nm in (780, 380, 381, 382, 383.6, 500)]
    file = read_rays(save(tm25(RAYS, mode=3, tables=[uneven])))
    assert_allclose(file.power, 8 * EQUAL_ENERGY_RGB, rtol=FOUR_DECIMALS)


def test_one_wavelength_in_a_header_is_that_of_every_ray(save):
    lumens = 683 * CIE[1, 1] * 8
    each = everything(read_rays(save(lighttools(RAYS, [550] * 3, colour=2))))
    for content in (tm25(RAYS, mode=1, nm=550), zemax(RAYS, lumens=1, total=lumens, um=0.55)):
        assert_same_rays(everything(read_rays(save(content))), each)


def test_infrared_is_black(save):
    file = read_rays(save(with_column([940] * 3)))
    assert (file.flux, everything(file).power.max()) == (8, 0)


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (with_column([940] * 3), "renders black"),
        (zemax(RAYS, total=1), "add up to 8 W"),
        (lighttools(RAYS, origin=1), "origin"),
        (tracepro(shift=5), "translation is not applied"),
        (changed(0, 5, 3), "1 directions are not of length 1"),
        ("x y z l m n flux phase\n" + table(with_column(NM)), "'phase' is ignored"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_surprises_are_noted_and_move_no_ray(save, content, note):
    file = read_rays(save(content), "m")
    assert [note in line for line in file.notes] == [True]
    found = everything(file)
    assert_allclose(np.hstack([found.origin, found.direction]), RAYS[:, :6], atol=FLOAT32)


HEADING = "x,y,z,l,m,n,flux\n"
BAD = [
    (b"", "is empty"),
    (HEADING, "has no rays"),
    ("a letter\n", "has no rays"),
    (tm25(RAYS[:0]), "has no rays"),
    (lighttools_text(RAYS[:0]), "has no rays"),
    (tm25(RAYS, count=2**63), "truncated: its header promises 9,223,372,036,854,775,808 rays"),
    (zemax(RAYS, count=2**32 - 1), "truncated: its header promises 4,294,967,295 rays"),
    (zemax(RAYS, count=2), "is too long"),
    ("4 4\n" + table(), "truncated: its header promises 4 rays"),
    ("3 7\n" + table(), "length unit is 7"),
    (tracepro(count=4), "truncated: its header promises 4 rays"),
    (lighttools_text()[:-13], "truncated"),
    (speos(NM)[:-4], "truncated"),
    (tm25(RAYS, mode=3, tables=[FLAT])[:36295], "truncated or damaged inside its spectral"),
    (tm25(RAYS, mode=3, tables=[[[500, 0], [600, 0]]]), "spectrum is empty"),
    (tm25(RAYS, mode=3), "spectral mode 3"),
    (tm25(RAYS, mode=1), "spectral mode 1"),
    (tm25(RAYS[:, :6], flags="0000 00"), "neither radiant nor luminous"),
    (tm25(RAYS, [1, 0, 1], flags="1000 01", mode=4, tables=[FLAT]), "ray 2 has a spectrum index"),
    (zemax(changed(1, 0, np.nan)), "ray 2 has a position that is NaN"),
    (zemax(changed(2, 4, np.inf)), "ray 3 has a direction that is NaN"),
    (table(changed(0, 5, 0)), "ray 1 has a zero direction"),
    (table(changed(2, 6, np.nan)), "ray 3 has a flux that is NaN"),
    (changed(1, 6, -1), "ray 2 has a negative flux"),
    (np.vstack([np.tile(RAYS, (9000, 1)), changed(0, 6, -1)]), "ray 27001 has a negative flux"),
    (changed(slice(None), 6, 0), "has no flux"),
    (with_column(NM / 1000), "ray 1 has a wavelength .* under 50 nm"),
    (zemax(RAYS, lumens=1, um=0.94), "lumens of invisible light"),
    (lighttools(RAYS, version=3), "LightTools file of version 3.*TM-25"),
    (lighttools(RAYS, far=1), "far field.*TM-25"),
    (lighttools_text(far_field_data="yes"), "far field.*TM-25"),
    (lighttools_text(color_info="xyz"), "lt_color_info is 'xyz'"),
    (lighttools(RAYS, unit=0), "length unit"),
    (struct.pack("<i", 7415) + bytes(136) + floats(RAYS), "ASAP.*TM-25"),
    (bytes(range(256)), "TracePro binary and LucidShape.*TM-25"),
    (speos(NM)[:28] + floats(RAYS[:, :6], NM, FLUX, *[[0] * 3] * 5), "polarised.*TM-25"),
    (CSV.encode("utf-16"), "neither UTF-8 text"),
    (RAYS.T, r"shape \(7, 3\)"),
    (RAYS.astype(object), "Python objects"),
    (table(RAYS[:, :6]), "line 1 has 6 values"),
    (CSV.replace("2,", "two,", 1), "line 1 has a missing or stray value"),
    (HEADING + "\n" + CSV.replace("0.5", ""), "line 4 has a missing"),
    (HEADING + CSV.replace(".", ","), "line 3 .* another number of values"),
    (HEADING + table(RAYS[1:], ",").replace(".", ","), "line 2 has 10 values"),
    (HEADING + CSV[:-8], "line 4 is truncated"),
    (HEADING + "#DIV/0!" + CSV[1:], "line 2 has a missing or stray value"),
    (CSV + "#####,0,0,0,0,1,1\n", "line 4 has a missing or stray value"),
    (table() + "#N/A 0 0 0 0 1 1\n", "line 4 has a missing or stray value"),
    (HEADING + "km,km,km,-,-,-,W\n" + CSV, "line 2 is not a row of numbers"),
    ("x_m,y_m,z_m,l,m,n,flux\nmm,mm,mm,-,-,-,W\n" + CSV, "line 2 is not a row of numbers"),
    (COMMAS + "1.234;0;0;0;0;1;1\n", "line 4 .* decimal comma"),
    ("1,234;0;0;0;0;1;1\n", "line 1 .* decimal point"),
    ("x,y,z,l,m,n,q\n" + CSV, "line 1 is a heading with no column named flux"),
    ("a,b,c,d,e,f,g\n" + CSV, "line 1 is a heading with no column named x"),
    ("x y z l m n flux power\n" + table(with_column(NM)), "more than one column for flux"),
    ("x_mm,y_cm,z_mm,l,m,n,flux\n" + CSV, "unit of 'x_mm', 'y_cm'"),
    ("x (km),y (km),z (km),l,m,n,flux\n" + CSV, "unit of 'x"),
    ("x,y,z,l,m,n,flux (cd)\n" + CSV, "unit of 'flux"),
]


@pytest.mark.parametrize(("content", "cause"), BAD, ids=[cause for _, cause in BAD])
def test_bad_file_is_refused_in_one_line(save, content, cause):
    path = save(content)
    with pytest.raises(SceneError, match=cause) as refusal:
        read_rays(path)
    assert str(refusal.value).startswith(f"{path}: ")
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("name", ["tm25 whole index", "zemax", "lighttools", "npy"])
def test_binary_file_cut_anywhere_is_refused(save, name):
    whole = save(SPECTRAL[name]).read_bytes()
    for size in (*range(1, 50, 3), *range(len(whole) - 140, len(whole), 3)):
        with pytest.raises(SceneError):
            read_rays(save(whole[:size]))


def test_too_many_rays_are_refused_unread(save):
    path = save(zemax(RAYS, count=MOST_RAYS + 1))
    with path.open("r+b") as file:
        file.truncate(208 + 28 * (MOST_RAYS + 1))  # A hole, which takes no room on disk.
    with pytest.raises(SceneError, match="the limit is 1,000,000,000"):
        read_rays(path)
    path.unlink()


def test_length_unit_overrides_the_files_own(save):
    for content in (tm25(RAYS), lighttools(RAYS, unit=0), CSV):
        assert_allclose(everything(read_rays(save(content), "inch")).origin, 0.0254 * RAYS[:, :3])
    with pytest.raises(SceneError, match="'yard' is not a length unit"):
        read_rays(save(CSV), "yard")


def test_file_is_read_again_only_when_it_changes(save):
    path = save(CSV)
    assert read_rays(path) is read_rays(path)
    path.write_text(2 * CSV)
    assert read_rays(path).count == 6


def test_pickled_file_carries_no_rays(save):
    file = read_rays(save(np.tile(RAYS, (1000, 1))), "cm")
    sent = pickle.dumps(file)
    assert len(sent) < 1000
    assert_array_equal(everything(pickle.loads(sent)).origin, everything(file).origin)


def test_colourless_file_loads_no_colour_or_plot_library(save):
    code = (
        "import sys; from twinlens.harness.rays import rays; rays(sys.argv[1]);"
        "print({'coloraide', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, save(CSV)], text=True) == "set()\n"


def lamp(cosines):
    """Equal rays around +x, at these cosines, which come in order and in opposite pairs."""
    cosines = np.repeat(cosines, 2)
    sines = np.sqrt(1 - cosines**2) * np.resize([1, -1], len(cosines))
    rows = np.tile(RAYS[0], (len(cosines), 1))
    rows[:, 3], rows[:, 4], rows[:, 5] = cosines, 0, sines
    return rows


@pytest.mark.parametrize("count", [60_000, 300_000])
def test_lambertian_lamp_has_its_known_angles(save, count):
    """The share of the flux within an angle is its squared sine, and I = I0 cos(angle)."""
    found = rays(save(lamp(np.sqrt((np.arange(count) + 0.5) / count))))
    assert_allclose(found.mean_direction, [2 / 3, 0, 0], atol=1 / count)
    assert_allclose(found.centroid, RAYS[0, :3])
    assert_allclose(found.half_flux_angle, 90, atol=0.01)  # Rays are 0.003 degrees apart.
    assert_allclose(found.ninety_percent_angle, 2 * np.degrees(np.arcsin(0.9**0.5)), atol=0.01)
    # The innermost of 40 or more rings is up to 1/160 under the peak, which adds 0.4 degrees.
    assert_allclose(found.beam_angle, 120, atol=0.5)


def test_even_cone_is_as_wide_as_its_rim(save):
    cone = lamp(np.linspace(np.cos(np.radians(2)), 1, 5000))
    assert_allclose(rays(save(cone)).beam_angle, 4, atol=1e-4)


@pytest.mark.parametrize(
    "rows", [RAYS, RAYS[:1], lamp(np.ones(2000)), lamp(np.linspace(-1, 1, 2000))]
)
def test_any_beam_is_described_and_drawn(save, tmp_path, rows):
    found = rays(save(rows), plot=tmp_path / "beam.PNG")
    assert json.loads(json.dumps(dataclasses.asdict(found), allow_nan=False))["count"] == len(rows)
    assert f"{len(rows):,} ray" in next(found.lines())
    assert (tmp_path / "beam.PNG").read_bytes().startswith(b"\x89PNG")


CONVERTED = SPECTRAL | OTHER_COLOURS | {
    "inches": zemax(RAYS, 1, 1, 3),
    "many chunks": zemax(np.tile(RAYS, (6000, 1))),
}  # fmt: skip


@pytest.mark.parametrize("suffix", [".TM25RAY", ".csv"])
@pytest.mark.parametrize("name", CONVERTED)
def test_converted_file_holds_the_same_rays(save, tmp_path, name, suffix):
    path, output = save(CONVERTED[name]), tmp_path / f"out{suffix}"
    rays(path, output=output)
    before, after = read_rays(path), read_rays(output)
    assert_same_rays(everything(after), everything(before))
    assert_allclose(after.lumens or 0, before.lumens or 0, rtol=FLOAT32)
    needs_watts = (name, suffix) == ("lighttools lumens", ".TM25RAY")
    assert after.flux_unit == ("W" if needs_watts else before.flux_unit)
    assert_allclose(after.flux, before.watts if needs_watts else before.flux, rtol=FLOAT32)


def test_written_tm25_has_the_standards_layout(save, tmp_path):
    source = tm25(RAYS, mode=3, tables=[FLAT], watts=4)
    rays(save(source), output=tmp_path / "out.tm25ray")
    data = (tmp_path / "out.tm25ray").read_bytes()
    assert struct.unpack_from("<4si", data) + struct.unpack_from("<fQ", data, 16) == (
        b"TM25",
        2013,
        4,
        3,
    )
    assert struct.unpack_from("<i4xffiii", data, 60) == (3, 380, 780, 1, 0, 0)
    assert data[256:36320] == source[256:36320]
    assert_allclose(
        np.frombuffer(data[36320:], "<f4"), changed(slice(None), 6, FLUX / 2).ravel(), rtol=FLOAT32
    )


def test_conversion_never_writes_onto_its_input(tmp_path):
    path, link = tmp_path / "lamp.csv", tmp_path / "link.csv"
    path.write_text(CSV)
    link.symlink_to(path)
    for output, cause in (
        (path, "being read"),
        (link, "being read"),
        (tmp_path / "a.dat", "ends in"),
    ):
        with pytest.raises(ImageError, match=cause):
            rays(path, output=output)
    assert path.read_text() == CSV


def test_failed_conversion_leaves_the_old_file(save, tmp_path, monkeypatch):
    def fill_disk(file, stream):
        stream.write(b"half")
        raise OSError(28, "No space left on device")

    path, output = save(CSV), tmp_path / "out.csv"
    output.write_text("old")
    monkeypatch.setitem(WRITERS, ".csv", fill_disk)
    with pytest.raises(ImageError, match="No space left"):
        rays(path, output=output)
    assert (output.read_text(), set(tmp_path.iterdir())) == ("old", {path, output})

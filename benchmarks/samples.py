"""Small sound files of every format that twinlens parses, as seeds for damage."""

import base64
import io
import json
import struct
import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from twinlens.scene.rays import lighttools, speos, tm25, zemax


@dataclass(frozen=True)
class Sample:
    """`pack` compresses the content or wraps it in sums, behind which damage would go unread."""

    name: str
    content: bytes
    pack: Callable[[bytes], bytes] = bytes

    @property
    def whole(self):
        return self.pack(self.content)


def floats(*columns, kind="<f4"):
    return np.column_stack(columns).astype(kind).tobytes()


def rows(table, between=" ", start=""):
    return "".join(start + between.join(f"{x:.9g}" for x in row) + "\n" for row in table)


def header(kind, **fields):
    record = np.zeros((), kind)
    for name, value in fields.items():
        record[name] = value
    return record.tobytes()


def npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


RAYS = np.array([[1, 2, 3, 0, 0, 1, 1], [-4, 0.5, 6, 0.6, 0, 0.8, 2], [7, 8, 9, 0, -0.8, -0.6, 5]])
NANOMETRES = np.array([450.0, 550, 600])


def tm25_file(rays, flags=(1, 0, 0, 0, 0, 0), tables=(), **fields):
    fields |= {"magic": tm25.MAGIC, "version": 2013, "count": len(rays), "tables": len(tables)}
    block = b"".join(struct.pack("<i", len(table)) + floats(table) for table in tables)
    padding = bytes(-len(block) % tm25.BLOCK_BYTES)
    return header(tm25.HEADER, flags=(1, 1, *flags), **fields) + block + padding + floats(rays)


def zemax_file(rays, **fields):
    fields |= {"identifier": 1010, "count": len(rays), "length_unit": 4}
    return header(zemax.HEADER, record_type=2 * (rays.shape[1] == 8), **fields) + floats(rays)


def lighttools_file(rays, **fields):
    start = header(lighttools.HEADER, magic=b"LTRF", version=(2, 0), length_unit=1, **fields)
    return start + floats(rays) + lighttools.TRAILER


def speos_file(rays):
    wavelengths = np.full(len(rays), 550)
    start = header(speos.HEADER, W=rays[:, 6].sum(), mark=2)
    return start + floats(rays[:, :6], wavelengths, rays[:, 6])


def zemax_text(rays):
    return f"! A lamp\n{len(rays)} 4\n{rows(rays)}".encode()


def lighttools_text(rays):
    return (
        "lt_rdf_version: 2.0\nlt_datatype: radiant_power\nlt_radiant_flux: 0\n"
        "lt_far_field_data: no\nlt_color_info: none\nlt_length_units: millimeters\n"
        f"lt_data_origin: 0 0 0\nlt_startofdata\n{rows(rays)}lt_endofdata\n"
    ).encode()


def tracepro_text(rays):
    return (
        f"!! Source file: lamp\n# NbrRays Requested: 9, NbrRays Generated: {len(rays)}\n"
        "Rotation AboutX: 0.0, AboutY: 0.0, AboutZ: 0.0\nScale X: 1.0, Y: 1.0, Z: 1.0\n"
        f"X Pos Y Pos Z Pos X Vec Y Vec Z Vec Inc Flux\n{rows(rays)}"
    ).encode()


def ray_table(rays, more=""):
    return f"x_mm,y_mm,z_mm,l,m,n,flux{more}\n{rows(rays, ',')}".encode()


def beside(*columns):
    return np.column_stack([RAYS, *columns])


SPECTRA = ([[400, 1], [700, 2]], [[500, 1], [600, 3], [650, 0]])
RAY_FILES = {
    "TM-25": [
        Sample("a.ray", tm25_file(beside(NANOMETRES), (1, 1, 0, 0, 0, 0), mode=2, W=8)),
        Sample("a.ray", tm25_file(beside([1, 2, 1]), (1, 0, 0, 0, 0, 1), SPECTRA, mode=4)),
        Sample("a.ray", tm25_file(beside([1, 2, 3], [3, 2, 1]), (0, 0, 1, 0, 1, 0), lm=8)),
        Sample("a.ray", tm25_file(RAYS, (0, 0, 1, 0, 0, 0), mode=1, wavelength=550)),
    ],
    "Zemax binary": [
        Sample("a.dat", zemax_file(RAYS, flux=8, wavelength=0.55)),
        Sample("a.sdf", zemax_file(beside(NANOMETRES / 1000), flux_unit=1)),
    ],
    "LightTools binary": [
        Sample("a.ray", lighttools_file(RAYS, flux=8)),
        Sample("a.ray", lighttools_file(beside([1, 2, 3], [3, 2, 1]), colour=1)),
        Sample("a.ray", lighttools_file(beside(NANOMETRES), colour=2, flux_unit=1)),
    ],
    "Speos": [Sample("a.ray", speos_file(RAYS))],
    "NumPy rays": [Sample("a.npy", npy(RAYS)), Sample("a.npy", npy(beside(NANOMETRES)))],
    "Zemax text": [Sample("a.dat", zemax_text(one)) for one in (RAYS, beside(NANOMETRES / 1000))],
    "LightTools text": [Sample("a.txt", lighttools_text(RAYS))],
    "TracePro text": [Sample("a.txt", tracepro_text(RAYS))],
    "ray table": [
        Sample("a.txt", rows(RAYS).encode()),
        Sample("a.csv", ray_table(beside(NANOMETRES), "_lm,wavelength (nm)")),
        Sample("a.csv", ray_table(beside([1, 2, 3], [1, 2, 5], [3, 2, 1]), ",cie_x,cie_y,cie_z")),
        Sample("a.csv", ray_table(RAYS).replace(b",", b";").replace(b".", b",")),
    ],
}

VERTICES = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0.5], [0, 1, 0]])
FACES = np.array([[0, 1, 2], [0, 2, 3]])


def _attributes(vertices):
    """Normals and texture coordinates."""
    return np.tile([0, 0, 1], (len(vertices), 1)), vertices[:, :2]


def obj_file(vertices, faces):
    normals, uv = _attributes(vertices)
    lines = ("f " + " ".join(f"{i}/{i}/{i}" for i in face + 1) + "\n" for face in faces)
    text = rows(vertices, start="v ") + rows(normals, start="vn ") + rows(uv, start="vt ")
    return (text + "".join(lines)).encode()


def ply_file(vertices, faces, form="ascii"):
    table = np.hstack([vertices, *_attributes(vertices)])
    names = "".join(f"property float {name}\n" for name in ("x", "y", "z", "nx", "ny", "nz", *"st"))
    start = (
        f"ply\nformat {form} 1.0\nelement vertex {len(vertices)}\n{names}"
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    ).encode()
    if form == "ascii":
        return start + (rows(table) + rows(faces, start="3 ")).encode()
    return start + floats(table) + b"".join(struct.pack("<B3i", 3, *face) for face in faces)


def gltf_file(vertices, faces):
    arrays = [floats(one) for one in (vertices, *_attributes(vertices))]
    arrays.append(floats(faces, kind="<u4"))
    ends = np.cumsum([len(one) for one in arrays]).tolist()
    kinds = [(5126, len(vertices), f"VEC{size}") for size in (3, 3, 2)]
    primitive = {"attributes": {"POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 2}, "indices": 3}
    uri = f"data:;base64,{base64.b64encode(b''.join(arrays)).decode()}"
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"children": [1], "scale": [1, 1, 1]}, {"mesh": 0, "rotation": [0, 0, 0, 1]}],
        "meshes": [{"primitives": [primitive | {"mode": 4}]}],
        "accessors": [
            {"bufferView": view, "componentType": number, "count": count, "type": kind}
            for view, (number, count, kind) in enumerate([*kinds, (5125, faces.size, "SCALAR")])
        ],
        "bufferViews": [
            {"buffer": 0, "byteOffset": end - len(one), "byteLength": len(one)}
            for one, end in zip(arrays, ends, strict=True)
        ],
        "buffers": [{"byteLength": ends[-1], "uri": uri}],
    }
    return json.dumps(document, indent=0).encode()


def glb_file(content):
    content += b" " * (-len(content) % 4)
    return struct.pack("<4s3I4s", b"glTF", 2, 20 + len(content), len(content), b"JSON") + content


def serialized_mesh(vertices, faces, version=4, flags=0x1003):
    """One mesh's stream, not yet packed. The flags are single precision, normals and uv."""
    normals, uv = _attributes(vertices)
    arrays = [vertices, *(one for bit, one in ((1, normals), (2, uv), (8, normals)) if flags & bit)]
    numbers = b"".join(floats(one, kind="<f8" if flags & 0x2000 else "<f4") for one in arrays)
    counts = struct.pack("<QQ", len(vertices), len(faces))
    name = b"mesh\0" * (version == 4)
    return struct.pack("<I", flags) + name + counts + numbers + floats(faces, kind="<u4")


def serialized_file(*meshes, version=4):
    streams = [struct.pack("<HH", 0x041C, version) + zlib.compress(one) for one in meshes]
    starts = np.cumsum([0, *map(len, streams[:-1])]).astype("<u8" if version == 4 else "<u4")
    return b"".join(streams) + starts.tobytes() + struct.pack("<I", len(meshes))


MESH_FILES = {
    "OBJ": [
        Sample("a.obj", obj_file(VERTICES, FACES)),
        Sample("a.obj", f"o a\n{rows(VERTICES, start='v ')}s off\nf -4 -3 -2 -1\n".encode()),
    ],
    "PLY": [
        Sample("a.ply", ply_file(VERTICES, FACES, form))
        for form in ("ascii", "binary_little_endian")
    ],
    "glTF": [
        Sample("a.gltf", gltf_file(VERTICES, FACES)),
        Sample("a.glb", gltf_file(VERTICES, FACES), glb_file),
    ],
    "serialized": [
        Sample(
            "a.serialized", serialized_mesh(VERTICES, FACES), lambda one: serialized_file(one, one)
        ),
        Sample(
            "a.serialized",
            serialized_mesh(VERTICES, FACES, version=3, flags=0x2008),
            lambda one: serialized_file(one, one, version=3),
        ),
    ],
}

LEVELS = np.arange(18).reshape(2, 3, 3) * 14


def pfm_file(pixels):
    height, width, _ = pixels.shape
    return b"PF\n%d %d\n-1.0\n" % (width, height) + pixels[::-1].astype("<f4").tobytes()


def ppm_file(levels, top=255, is_text=False):
    height, width, _ = levels.shape
    start = b"P%d\n# A picture\n%d %d\n%d\n" % (3 if is_text else 6, width, height, top)
    if is_text:
        return start + rows(levels.reshape(height, -1)).encode()
    return start + levels.astype("u1" if top < 256 else ">u2").tobytes()


def png_file(content):
    """From the 13 bytes of the header, 4 of gamma, and the rows."""
    chunks = [b"IHDR" + content[:13], b"gAMA" + content[13:17]]
    chunks += [b"IDAT" + zlib.compress(content[17:]), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(one) - 4) + one + struct.pack(">I", zlib.crc32(one)) for one in chunks
    )


def exr_file():
    """Uncompressed scanlines of two floats in each of B, G and R."""
    window = struct.pack("<4i", 0, 0, 1, 1)
    channel = struct.pack("<4i", 2, 0, 1, 1)
    attributes = {
        b"channels\0chlist": b"".join(name + b"\0" + channel for name in (b"B", b"G", b"R"))
        + b"\0",
        b"compression\0compression": b"\0",
        b"dataWindow\0box2i": window,
        b"displayWindow\0box2i": window,
        b"lineOrder\0lineOrder": b"\0",
        b"pixelAspectRatio\0float": struct.pack("<f", 1),
        b"screenWindowCenter\0v2f": bytes(8),
        b"screenWindowWidth\0float": struct.pack("<f", 1),
    }
    listed = (key + b"\0" + struct.pack("<I", len(one)) + one for key, one in attributes.items())
    start = b"v/1\x01\x02\0\0\0" + b"".join(listed) + b"\0"
    lines = [struct.pack("<2i6f", y, 24, *[0.5] * 6) for y in range(2)]
    return start + struct.pack("<2Q", len(start) + 16, len(start) + 48) + b"".join(lines)


RADIANCE = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\nEXPOSURE=2\nCOLORCORR=1 0.5 1\n\n"
PNG_ROWS = b"".join(b"\0" + row.astype("u1").tobytes() for row in LEVELS)
PICTURES = {
    "PFM": [
        Sample("a.pfm", pfm_file(LEVELS / 256)),
        Sample("a.pfm", b"Pf\n3 2\n2.5\n" + floats(LEVELS[..., 0] / 256, kind=">f4")),
    ],
    "PPM": [
        Sample("a.ppm", ppm_file(LEVELS, top, is_text))
        for top, is_text in ((255, False), (1000, False), (255, True))
    ],
    "Radiance": [
        Sample("a.hdr", RADIANCE + b"-Y 2 +X 2\n" + b"\x80\x40\x20\x81" * 4),
        Sample("a.hdr", RADIANCE + b"+Y 1 +X 8\n\2\2\0\x08" + b"\x88\x80" * 4),
    ],
    "NumPy picture": [Sample("a.npy", npy(one)) for one in (LEVELS / 256, LEVELS.astype("u1"))],
    "PNG": [
        Sample("a.png", struct.pack(">2I5BI", 3, 2, 8, 2, 0, 0, 0, 45455) + PNG_ROWS, png_file)
    ],
    "OpenEXR": [Sample("a.exr", exr_file())],
}

LENSES = {
    "lens table": [
        Sample("a.dat", b"# A singlet\n0 2 0 20\n60 6 1.5 24\n-80 0 1 24\n"),
        Sample(
            "a.csv",
            b"Surface,Radius (mm),Thickness,Index,Semi-diameter\nOBJ,inf,1000,,0\n"
            b"STO,flat,2,air,10\n2,60,6,1.5,12\n3,-80,,,12\n",
        ),
    ],
    "lens TOML": [
        Sample(
            "a.toml",
            b"surfaces = [\n{ radius = inf, thickness = 2, diameter = 20, stop = true },\n"
            b"[60, 6, 1.5, 24],\n{ radius = -80, index = 1, diameter = 24 },\n]\n",
        )
    ],
}

TOML_SCENES = (
    """format = 1
film = { width = 8, height = 6, filter = { kind = "tent", radius = 1.5 }, crop = [1, 1, 4, 4] }
render = { method = "auto", spp = 4, seed = 1, max_bounces = 5, photons = 100 }
[camera]
position = [0, 1, 6]
look_at = [0, 1, 0]
focal_length_mm = 50
sensor_mm = "36x24"
f_number = 2.8
focus = 6
shutter = "1/125"
[materials.floor]
kind = "matte"
texture = { kind = "image", file = "paint.pfm", wrap = "clamp", scale = [2, 3], offset = 0.5 }
[[shapes]]
kind = "quad"
u = [0, 0, 5]
v = [5, 0, 0]
material = "floor"
[[shapes]]
kind = "sphere"
radius = 0.2
emission = 40
velocity = [1, 0, 0]
[[shapes]]
kind = "box"
size = [1, 2, 1]
material = { kind = "glass", ior = 1.5 }
transform = { scale = 2, rotate = { axis = [0, 1, 0], angle = 30 }, translate = [1, 0, 0] }
[[lights]]
kind = "spot"
position = [2, 4, 0]
direction = [0, -1, 0]
cutoff_angle = 30
""",
    """sensor = { iso = 200, bits = 12 }
[camera]
kind = "orthographic"
position = [0, 1, 6]
look_at = [0, 1, 0]
view_height = 3
readout = 0.01
[[shapes]]
kind = "mesh"
file = "sheet.obj"
smooth = true
instances = [{ scale = [1, -2, 1] }, { translate = [0, 2, 0] }]
material = { kind = "plastic", texture = { kind = "checker", color0 = 0.9 } }
angular_velocity = [0, 90, 0]
[[shapes]]
kind = "disc"
normal = [0, 1, 0]
radius = 2
emission = [1, 2, 3]
material = { kind = "metal", roughness = 0.3, eta = 0.2, k = [3, 2, 1] }
[[shapes]]
kind = "prism"
base = [[-1, 0, 0], [1, 0, 0], [0, 1, 0]]
extrude = [0, 0, 1]
[[lights]]
kind = "environment"
file = "paint.pfm"
scale = 2
[[lights]]
kind = "sun"
direction = [1, -2, 0]
[[lights]]
kind = "ray_file"
file = "rays.csv"
axis = [0, -1, 0]
flux = 3
""",
)
XML_SCENES = (
    """<?xml version="1.0" encoding="utf-8"?>
<scene version="3.0.0">
<default name="res" value="8"/>
<integrator type="path"><integer name="max_depth" value="4"/></integrator>
<sensor type="thinlens">
<float name="fov" value="40"/>
<float name="aperture_radius" value="0.1"/>
<transform name="to_world"><lookat origin="0, 1, 6" target="0 0 0" up="0 1 0"/></transform>
<sampler type="independent"><integer name="sample_count" value="4"/></sampler>
<film type="hdrfilm"><integer name="width" value="$res"/><rfilter type="tent"/></film>
</sensor>
<include filename="part.xml"/>
<alias id="gold" as="metal"/>
<shape type="sphere">
<point name="center" x="1" y="2" z="0"/>
<float name="radius" value="0.5"/>
<ref id="metal"/>
<emitter type="area"><spectrum name="radiance" value="400:0, 500:8, 700:18"/></emitter>
</shape>
<shape type="cube">
<transform name="to_world"><scale x="2"/><rotate y="1" angle="30"/></transform>
<bsdf type="dielectric"><string name="int_ior" value="water"/></bsdf>
</shape>
<emitter type="point"><rgb name="intensity" value="1, 2, 3"/></emitter>
</scene>
""",
    """<scene version="0.6.0">
<path value="."/>
<sensor type="orthographic"><float name="nearClip" value="0.5"/></sensor>
<shape type="shapegroup" id="group">
<shape type="obj">
<string name="filename" value="sheet.obj"/>
<boolean name="flipNormals" value="true"/>
<bsdf type="twosided"><bsdf type="diffuse">
<texture type="bitmap" name="reflectance">
<string name="filename" value="paint.pfm"/>
<string name="wrapMode" value="mirror"/>
<transform name="toUv"><scale value="2"/></transform>
</texture>
</bsdf></bsdf>
</shape>
</shape>
<shape type="instance">
<ref id="group"/>
<transform name="toWorld"><matrix value="1 0 0 0 2 0 0 0 1"/><translate z="3"/></transform>
</shape>
<emitter type="envmap"><string name="filename" value="paint.pfm"/></emitter>
<emitter type="spot"><spectrum name="intensity" filename="lamp.spd"/></emitter>
<emitter type="directional"><vector name="direction" value="0 -1 0"/></emitter>
</scene>
""",
)
SPD = b"# A lamp\n400 0.5\n550 2\n700 1.5\n"
SETTINGS = (
    b"camera.focus=3\ncamera.aperture_radius=0.1\nshapes[1].radius=0.5\nfilm.filter=box\n"
    b'shapes.2.transform.0.scale=[1, 2, 3]\nmaterials.floor={ kind = "mirror", color = 0.5 }\n'
    b'materials.new={ kind = "matte", texture = { kind = "image", file = "paint.pfm" } }\n'
)
SCENES = {
    "TOML scene": [Sample("a.toml", text.encode()) for text in TOML_SCENES],
    "Mitsuba XML": [Sample("a.xml", text.encode()) for text in XML_SCENES],
}

RENDERER_FILES = (
    """[renderer]
name = "mine"
command = ["./tracer", "{scene}", "--spp", "{spp}", 3, "-o", "{output}"]
scene_format = "json"
image_format = "ppm"
encoding = "gamma2"
features = ["thin_lens", "glass"]
env = { THREADS = 2, SEED = "{seed}" }
timeout = 20
jobs = 2
[conventions]
fov_axis = "horizontal"
light_scale = 3.14
extra_bounces = -1
[cases.no-specks]
known_failure = "it cannot find the sun"
measurements = ["radiance*"]
tolerance = 0.02
""",
    """[renderer]
name = "theirs"
function = "adapter.py:render"
python = ["python3", "-u"]
scene_template = "scene.txt.j2"
spp = 100
""",
)


def baseline_file(content):
    return b"twinlens baseline 1\n\0" + zlib.compress(content)


def baseline_content(storage):
    size = {"width": 4, "height": 4, "cell": 2, "batches": 2, "channels": 3}
    line = json.dumps(size | {"spp": 8, "seeds": [0, 1], "storage": storage, "clips": "AA=="})
    return line.encode() + b"\n" + bytes(24) + b"\x80" * 24 + b"\x3f" * 24


STORAGES = (
    {"kind": "floats", "name": "half", "digits": 11, "smallest": 2.0**-14},
    {
        "kind": "levels",
        "name": "8-bit",
        "top": 255,
        "curve": {"name": "a", "power": 2.2, "knee": 0},
    },
    {"kind": "rgbe", "name": "RGBE", "gain": [1, 1, 1]},
)
BASELINES = [Sample("a.baseline", baseline_content(one), baseline_file) for one in STORAGES]

# The files that the samples name.
COMPANIONS = {
    "paint.pfm": pfm_file(LEVELS / 256),
    "sheet.obj": obj_file(VERTICES, FACES),
    "rays.csv": ray_table(RAYS),
    "lamp.spd": SPD,
    "scene.toml": TOML_SCENES[0].encode(),
    "scene.txt.j2": b"{{ width }} {{ seed }}\n",
    "part.xml": b'<bsdf version="3.0.0" type="roughconductor" id="gold">'
    b'<string name="material" value="Au"/></bsdf>',
}

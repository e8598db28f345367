"""Mitsuba's BSDFs, as the materials of a shape's two sides."""

from ..documents import Document
from .metals import NAMED_METALS
from .plugins import Plugin
from .textures import Library, translate_texture

NAMED_IORS = {
    "vacuum": 1.0,
    "helium": 1.000036,
    "hydrogen": 1.000132,
    "air": 1.000277,
    "carbon dioxide": 1.00045,
    "water ice": 1.31,
    "water": 1.333,
    "acetone": 1.36,
    "ethanol": 1.361,
    "fused quartz": 1.458,
    "carbon tetrachloride": 1.461,
    "pyrex": 1.47,
    "glycerol": 1.4729,
    "acrylic glass": 1.49,
    "polypropylene": 1.49,
    "benzene": 1.501,
    "bk7": 1.5046,
    "silicone oil": 1.52045,
    "sodium chloride": 1.544,
    "amber": 1.55,
    "pet": 1.575,
    "bromine": 1.661,
    "diamond": 2.419,
}

OPAQUE = ("diffuse", "conductor", "roughconductor", "plastic")
CLEAR = ("dielectric", "roughdielectric")


def translate_bsdf(bsdf: Plugin, library: Library, flips_v: bool = False) -> Document:
    """A shape's `material` and `back_material`. One that has an id is put in the library."""
    bsdf.require_type(*OPAQUE, *CLEAR, "twosided")
    if bsdf.type == "twosided":
        return _two_sided(bsdf, library, flips_v)
    sides = {"material": _named(bsdf.id, _material(bsdf, library, flips_v), library)}
    if bsdf.type in OPAQUE:
        sides["back_material"] = {"kind": "matte", "color": [0.0, 0.0, 0.0]}
    return sides


def _named(name: str, material: Document, library: Library) -> Document | str:
    """A texture may lie two ways on two shapes. The first keeps the name."""
    return name if name and library.materials.setdefault(name, material) == material else material


def _two_sided(bsdf: Plugin, library: Library, flips_v: bool) -> Document:
    nested = bsdf.nested("bsdf")
    if len(nested) not in (1, 2):
        bsdf.refuse(f"needs one or two nested bsdfs, not {len(nested)}")
    bsdf.ignore("allow_transmission")
    bsdf.refuse_unread()
    sides = {}
    for key, side, name in zip(("material", "back_material"), nested, (bsdf.id, ""), strict=False):
        if side.type in (*CLEAR, "twosided"):
            bsdf.refuse(f"{side} is not supported here")
        side.require_type(*OPAQUE)
        # A nested id comes first, so that every use of a shared BSDF is the same material.
        sides[key] = _named(side.id or name, _material(side, library, flips_v), library)
    return sides


def _material(bsdf: Plugin, library: Library, flips_v: bool) -> Document:
    def paint(name: str) -> Document:
        if texture := bsdf.texture(name):
            return {"texture": translate_texture(texture, library, flips_v)}
        return {"color": bsdf.color(name, 0.5)}

    material: Document
    if bsdf.type == "diffuse":
        material = {"kind": "matte", **paint("reflectance")}
    elif bsdf.type == "plastic":
        material = {"kind": "plastic", **paint("diffuse_reflectance")}
        material |= _boundary(bsdf, "polypropylene") | {"nonlinear": bsdf.boolean("nonlinear")}
    elif bsdf.type in CLEAR:
        material = {"kind": "glass", **_boundary(bsdf, "bk7")}
        material["transmittance"] = bsdf.color("specular_transmittance", 1.0)
        if bsdf.type == "roughdielectric":
            material |= {"kind": "rough_glass", **_facets(bsdf)}
    else:
        material = _conductor(bsdf)
    bsdf.refuse_unread()
    return material


def _conductor(bsdf: Plugin) -> Document:
    name = bsdf.choice("material", *NAMED_METALS)
    eta, k = map(list, NAMED_METALS[name])
    if name == "none":
        eta, k = bsdf.color("eta", 0.0), bsdf.color("k", 1.0)
    color = bsdf.color("specular_reflectance", 1.0)
    if bsdf.type == "roughconductor":
        return {"kind": "metal", "color": color, "eta": eta, "k": k, **_facets(bsdf)}
    if (eta, k) != ([0, 0, 0], [1, 1, 1]):
        bsdf.refuse('only a perfect mirror (eta 0, k 1) is supported; use "roughconductor"')
    return {"kind": "mirror", "color": color}


def _facets(bsdf: Plugin) -> Document:
    bsdf.ignore("sample_visible")  # It changes only the noise.
    if "alpha_u" in bsdf or "alpha_v" in bsdf:
        if (alpha := bsdf.number("alpha_u")) != bsdf.number("alpha_v"):
            bsdf.refuse('an "alpha_u" that differs from "alpha_v" is not supported')
    else:
        alpha = bsdf.number("alpha", 0.1)
    return {"roughness": alpha, "distribution": bsdf.choice("distribution", "beckmann", "ggx")}


def _boundary(bsdf: Plugin, inside: str) -> Document:
    ior = _ior(bsdf, "int_ior", inside) / _ior(bsdf, "ext_ior", "air")
    return {"ior": ior, "reflectance": bsdf.color("specular_reflectance", 1.0)}


def _ior(bsdf: Plugin, name: str, default: str) -> float:
    if name in bsdf and bsdf.properties[name].tag != "string":
        return bsdf.positive(name)
    return NAMED_IORS[bsdf.choice(name, default, *(key for key in NAMED_IORS if key != default))]

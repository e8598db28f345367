"""Mitsuba's BSDFs, as the materials of a shape's two sides."""

from ..documents import Document
from .plugins import Plugin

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


def translate_bsdf(bsdf: Plugin, materials: Document) -> Document:
    """A shape's `material` and `back_material`. One that has an id is put in `materials`."""
    bsdf.require_type("diffuse", "conductor", "dielectric", "twosided")
    if bsdf.type == "twosided":
        return _two_sided(bsdf, materials)
    sides = {"material": _named(bsdf.id, _material(bsdf), materials)}
    if bsdf.type != "dielectric":
        sides["back_material"] = {"kind": "matte", "color": [0.0, 0.0, 0.0]}
    return sides


def _named(name: str, material: Document, materials: Document) -> Document | str:
    if name:
        materials[name] = material
    return name or material


def _two_sided(bsdf: Plugin, materials: Document) -> Document:
    nested = bsdf.nested("bsdf")
    if len(nested) not in (1, 2):
        bsdf.refuse(f"needs one or two nested bsdfs, not {len(nested)}")
    bsdf.ignore("allow_transmission")
    bsdf.refuse_unread()
    sides = {}
    for key, side, name in zip(("material", "back_material"), nested, (bsdf.id, ""), strict=False):
        if side.type in ("dielectric", "twosided"):
            bsdf.refuse(f"{side} is not supported here")
        side.require_type("diffuse", "conductor")
        # A nested id comes first, so that every use of a shared BSDF is the same material.
        sides[key] = _named(side.id or name, _material(side), materials)
    return sides


def _material(bsdf: Plugin) -> Document:
    material: Document
    if bsdf.type == "diffuse":
        material = {"kind": "matte", "color": bsdf.color("reflectance", 0.5)}
    elif bsdf.type == "conductor":
        bsdf.choice("material", "none")
        if bsdf.color("eta", 0.0) != [0, 0, 0] or bsdf.color("k", 1.0) != [1, 1, 1]:
            bsdf.refuse("only a perfect mirror (eta 0, k 1) is supported")
        material = {"kind": "mirror", "color": bsdf.color("specular_reflectance", 1.0)}
    else:
        material = {
            "kind": "glass",
            "ior": _ior(bsdf, "int_ior", "bk7") / _ior(bsdf, "ext_ior", "air"),
            "reflectance": bsdf.color("specular_reflectance", 1.0),
            "transmittance": bsdf.color("specular_transmittance", 1.0),
        }
    bsdf.refuse_unread()
    return material


def _ior(bsdf: Plugin, name: str, default: str) -> float:
    if name in bsdf and bsdf.properties[name].tag != "string":
        return bsdf.positive(name)
    return NAMED_IORS[bsdf.choice(name, default, *(key for key in NAMED_IORS if key != default))]

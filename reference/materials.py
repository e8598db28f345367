"""How surfaces scatter.

Throughout, `direction` is that of the arriving ray and `normal` is on the side it comes from.
"""

from dataclasses import dataclass

import numpy as np

from ..scene.arrays import BoolArray, FloatArray, Rows
from ..scene.slots import BounceSlot
from ..scene.world import MaterialKind, Sides
from .sampling import sample_cosine
from .vectors import dot, normalize, scale, world_from_local


@dataclass
class Scatters(Rows):
    direction: FloatArray  # (n, 3), unit
    weight: FloatArray  # (n, 3): the scattering function times the cosine, over the density.
    pdf_solid_angle: FloatArray  # [1/sr]; inf at mirrors and glass.
    transmitted: BoolArray


def matte_pdf(normal: FloatArray, leaving: FloatArray) -> FloatArray:
    """The density cos(theta) / pi [1/sr] with which a matte surface chooses a direction.

    Such a surface looks equally bright from everywhere, so its scattering function is a constant.
    The cosine integrates to pi over the hemisphere, so the constant is albedo / pi. Scattering
    function times cosine is therefore albedo times this density.
    """
    return np.maximum(dot(normal, leaving), 0) / np.pi


def scatter_matte(
    sides: Sides, direction: FloatArray, normal: FloatArray, u: FloatArray
) -> Scatters:
    local = sample_cosine(u[BounceSlot.SCATTER_RADIUS], u[BounceSlot.SCATTER_ANGLE])
    leaving = world_from_local(normal, local)
    return Scatters(leaving, sides.reflectance, local[:, 2] / np.pi, np.zeros(len(normal), bool))


def reflect(direction: FloatArray, normal: FloatArray) -> FloatArray:
    """Reverse the part along the normal, and keep the part along the surface."""
    return normalize(direction - scale(normal, 2 * dot(direction, normal)))


def scatter_mirror(
    sides: Sides, direction: FloatArray, normal: FloatArray, u: FloatArray
) -> Scatters:
    n = len(normal)
    leaving = reflect(direction, normal)
    return Scatters(leaving, sides.reflectance, np.full(n, np.inf), np.zeros(n, bool))


def fresnel(cos_in: FloatArray, ior: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The share of unpolarised light that a smooth boundary reflects, and the refracted cosine.

    Snell's law gives sin_out = sin_in / ior. Where that would pass 1, everything is reflected.
    Elsewhere the fields along the boundary must be continuous across it, which fixes the reflected
    amplitude of each polarisation. Power is amplitude squared, and half the light has each.
    """
    cos_out = np.sqrt(np.maximum(1 - (1 - cos_in**2) / ior**2, 0))
    perpendicular = (cos_in - ior * cos_out) / (cos_in + ior * cos_out)
    parallel = (ior * cos_in - cos_out) / (ior * cos_in + cos_out)
    return np.where(cos_out > 0, (perpendicular**2 + parallel**2) / 2, 1.0), cos_out


def scatter_glass(
    sides: Sides, direction: FloatArray, normal: FloatArray, u: FloatArray
) -> Scatters:
    """Reflect with Fresnel's share as the probability, which then cancels, or else refract.

    By Snell's law, refraction divides the direction's part along the surface by ior.
    """
    cos_in = -dot(direction, normal)
    reflected_share, cos_out = fresnel(cos_in, sides.ior)
    along_surface = direction + scale(normal, cos_in)
    refracted = normalize(scale(along_surface, 1 / sides.ior) - scale(normal, cos_out))
    transmitted = u[BounceSlot.FRESNEL] >= reflected_share
    through = transmitted[:, None]
    return Scatters(
        direction=np.where(through, refracted, reflect(direction, normal)),
        weight=np.where(through, sides.transmittance, sides.reflectance),
        pdf_solid_angle=np.full(len(normal), np.inf),
        transmitted=transmitted,
    )


SCATTERERS = {
    MaterialKind.MATTE: scatter_matte,
    MaterialKind.MIRROR: scatter_mirror,
    MaterialKind.GLASS: scatter_glass,
}


def scatter(sides: Sides, direction: FloatArray, normal: FloatArray, u: FloatArray) -> Scatters:
    """Choose how each path goes on. At a black surface the weight is 0."""
    n = len(normal)
    scatters = Scatters(direction.copy(), np.zeros((n, 3)), np.full(n, np.inf), np.zeros(n, bool))
    for kind, scatterer in SCATTERERS.items():
        if (rows := np.flatnonzero(sides.kind == kind)).size:
            scatters[rows] = scatterer(sides[rows], direction[rows], normal[rows], u[:, rows])
    return scatters

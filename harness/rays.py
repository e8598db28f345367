"""Describing, drawing and converting a ray file."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..images import ImageError, check_writable
from ..images.files import Drafts
from ..reports import beam as beam_picture
from ..scene.rays import LENGTH_UNITS, RayFile, read_rays
from ..scene.rays.beam import Beam, Extent, measure_extent, sample_beam
from ..scene.rays.writers import WRITERS

Vector = tuple[float, ...]


@dataclass(frozen=True)
class RayDescription:
    """Lengths are in metres in the file's frame. Angles are full angles in degrees."""

    file: str
    format: str
    count: int
    flux: float  # Of all rays, in `flux_unit`.
    flux_unit: str
    watts: float | None  # Where the file states them, or they follow from its colour.
    lumens: float | None
    length_unit: str  # Of the numbers in the file.
    bounds: tuple[Vector, Vector]  # The least and greatest x y z at which rays start.
    centroid: Vector  # Of the start points, by flux.
    mean_direction: Vector  # By flux. Its length is 1 only if the rays are parallel.
    beam_axis: Vector  # The mean direction, or +z for a lamp that shines all around.
    beam_angle: float | None  # At half the peak intensity, if there are rays enough to tell.
    half_flux_angle: float  # Of the cone around the axis that holds half of the flux.
    ninety_percent_angle: float
    color: str  # How the file states it.
    wavelength_range_nm: tuple[float, float] | None
    chromaticity: Vector | None  # CIE 1931 x and y of all rays together.
    power: Vector  # The linear sRGB that all rays together are rendered with.
    notes: tuple[str, ...]

    def lines(self) -> Iterator[str]:
        """The description for people."""
        totals = {"W": self.watts, "lm": self.lumens}
        flux = (f"{total:.6g} {unit}" for unit, total in totals.items() if total is not None)
        yield f"{self.file}: {self.format}, {self.count:,} ray{'s' * (self.count > 1)}"
        yield f"flux       {', '.join(flux)}; stated in {self.flux_unit}"
        yield f"colour     {self._colour()}"
        yield f"start      {self._start()}"
        yield f"direction  mean {_spelled(round(x, 4) + 0 for x in self.mean_direction)}"
        yield f"beam       {self._beam()}"
        yield from (f"note       {note}" for note in self.notes)

    def _colour(self) -> str:
        parts = [self.color]
        if self.wavelength_range_nm:
            ends = dict.fromkeys(f"{end:.5g}" for end in self.wavelength_range_nm)
            parts.append(f"{' to '.join(ends)} nm")
        if self.chromaticity:
            parts.append(f"CIE xy {_spelled(self.chromaticity)}")
        return f"{', '.join(parts)}; renders as RGB {_spelled(self.power)}"

    def _start(self) -> str:
        metres = LENGTH_UNITS[self.length_unit]
        spans = zip("xyz", *self.bounds, strict=True)
        spelled = (f"{name} {low / metres:.4g} to {high / metres:.4g}" for name, low, high in spans)
        return f"{', '.join(spelled)} {self.length_unit}"

    def _beam(self) -> str:
        width = "" if self.beam_angle is None else f"{self.beam_angle:.1f} deg at half intensity; "
        return (
            f"{width}50% of the flux within {self.half_flux_angle:.1f} deg, "
            f"90% within {self.ninety_percent_angle:.1f} deg (full angles)"
        )


def rays(
    file: str | Path,
    *,
    length_unit: str | None = None,
    plot: str | Path | None = None,
    output: str | Path | None = None,
) -> RayDescription:
    """Describe a ray file, and draw or convert it if asked.

    Args:
        file: A ray file of any format that is read.
        length_unit: m, cm, mm, um, nm, inch or foot, in place of the file's own.
        plot: A path for a picture of the beam, which ends in .png, .svg, .pdf or .jpg.
        output: A path for the same rays, which ends in .tm25ray or .csv.
    """
    if plot is not None:
        _check_target(Path(plot), beam_picture.SUFFIXES, "a plot", Path(file))
    if output is not None:
        _check_target(Path(output), WRITERS, "a converted ray file", Path(file))
    source = read_rays(Path(file), length_unit)
    extent = measure_extent(source)
    beam = sample_beam(source, extent.mean_direction)
    with Drafts() as drafts:
        if plot is not None:
            drafts.write({Path(plot): beam_picture.draw_beam(source, beam, Path(plot).suffix)})
        if output is not None:
            with drafts.of(Path(output)) as draft, draft.open("wb") as stream:
                WRITERS[draft.suffix](source, stream)
    return _describe(str(file), source, extent, beam)


def _check_target(target: Path, suffixes: Collection[str], what: str, source: Path) -> None:
    check_writable(target, suffixes, what)
    if target.exists() and source.exists() and target.samefile(source):
        raise ImageError(f"{target}: is the file being read; choose another name")


def _describe(name: str, source: RayFile, extent: Extent, beam: Beam) -> RayDescription:
    colour, xyz = source.layout.colour, source.xyz
    return RayDescription(
        file=name,
        format=source.format,
        count=source.count,
        flux=source.flux,
        flux_unit=source.flux_unit,
        watts=source.watts,
        lumens=source.lumens,
        length_unit=source.length_unit,
        bounds=(_vector(extent.bounds[0]), _vector(extent.bounds[1])),
        centroid=_vector(extent.centroid),
        mean_direction=_vector(extent.mean_direction),
        beam_axis=_vector(beam.axis),
        beam_angle=beam.beam_angle,
        half_flux_angle=beam.cone_angle(0.5),
        ninety_percent_angle=beam.cone_angle(0.9),
        color=colour.kind if colour else "none",
        wavelength_range_nm=source.wavelength_range,
        chromaticity=_vector(xyz[:2] / xyz.sum()) if xyz is not None and xyz.sum() > 0 else None,
        power=_vector(source.power),
        notes=source.notes,
    )


def _vector(values: Iterable[float]) -> Vector:
    return tuple(map(float, values))


def _spelled(values: Iterable[float]) -> str:
    return f"({', '.join(f'{value:.4g}' for value in values)})"

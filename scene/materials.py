"""Materials, as a scene file states them."""

from typing import Annotated, Literal

from pydantic import Discriminator, Field, Tag

from .values import Albedo, Table


class Matte(Table):
    kind: Literal["matte"] = "matte"
    color: Albedo = (0.5, 0.5, 0.5)


class Mirror(Table):
    kind: Literal["mirror"] = "mirror"
    color: Albedo = (1.0, 1.0, 1.0)


class Glass(Table):
    kind: Literal["glass"] = "glass"
    ior: float = Field(
        default=1.5, strict=True, ge=0.01, le=100
    )  # Behind the surface over in front.
    reflectance: Albedo = (1.0, 1.0, 1.0)  # Tints that multiply the two Fresnel shares.
    transmittance: Albedo = (1.0, 1.0, 1.0)


BLACK = Matte.model_construct(color=(0.0, 0.0, 0.0))

Material = Annotated[Matte | Mirror | Glass, Field(discriminator="kind")]
MaterialOrName = Annotated[
    Annotated[str, Tag("name")] | Annotated[Material, Tag("table")],
    Discriminator(lambda value: "name" if isinstance(value, str) else "table"),
]

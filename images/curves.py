"""Transfer curves between light and the signal that whole-number formats store."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Curve:
    """A transfer curve: a power law, with a straight toe up to the signal `knee`."""

    name: str
    power: float
    offset: float = 0.0
    knee: float = 0.0
    slope: float = 1.0

    def __post_init__(self) -> None:
        toe = 0 <= self.offset < 1 and 0 <= self.knee < 1 and 1 <= self.slope < 100
        if not (toe and 0.01 <= self.power <= 100):
            raise ValueError(f"{self.name} is not a usable curve")

    def decode(self, signal: NDArray[np.floating]) -> NDArray[np.floating]:
        """Linear values, of a signal in [0, 1]."""
        curved = ((signal + self.offset) / (1 + self.offset)) ** self.power
        return np.where(signal <= self.knee, signal / self.slope, curved)

    def encode(self, linear: NDArray[np.floating]) -> NDArray[np.floating]:
        """The signal, of linear values in [0, 1]."""
        curved = (1 + self.offset) * linear ** (1 / self.power) - self.offset
        return np.where(linear <= self.knee / self.slope, self.slope * linear, curved)


def gamma(power: float) -> Curve:
    return Curve("linear" if power == 1 else f"gamma {power:.3g}", power)


SRGB = Curve("sRGB", 2.4, offset=0.055, knee=0.04045, slope=12.92)  # IEC 61966-2-1
# With more digits than the standard prints, so that toe and power law meet within a 16-bit step.
BT709 = Curve("BT.709", 1 / 0.45, offset=0.0992968268, knee=0.0812428583, slope=4.5)
ENCODINGS = {
    "linear": gamma(1),
    "srgb": SRGB,
    "gamma2": gamma(2),
    "gamma2.2": gamma(2.2),
    "bt709": BT709,
}

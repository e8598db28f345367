"""The table of stream slots: which random number makes which decision.

A path's numbers are counted from 0 and come four to a block. Block b of a path is Philox4x32-10
of the counter (pixel, sample, b, kind of path) under the seed. The start of a path owns the first
SLOTS_PER_STAGE numbers, and each bounce the next as many, whether it uses them or not.
"""

from enum import IntEnum

SLOTS_PER_BLOCK = 4
SLOTS_PER_STAGE = 8
UNIFORM_BITS = 24  # As many as float32 holds, so that both tracers see the same value.


class PathKind(IntEnum):
    CAMERA = 0


class CameraSlot(IntEnum):
    FILM_X = 0
    FILM_Y = 1
    LENS_RADIUS = 2
    LENS_ANGLE = 3
    TIME = 4


class BounceSlot(IntEnum):
    LAMP_PICK = 0
    LAMP_RADIUS = 1  # On a quad or triangle, the two coordinates of the point.
    LAMP_ANGLE = 2
    ROULETTE = 3
    SCATTER_RADIUS = 4
    SCATTER_ANGLE = 5
    FRESNEL = 6

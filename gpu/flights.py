"""A flight as the float32 tables that the kernel reads."""

import numpy as np
from numpy.typing import NDArray

from ..scene.flights import MAX_MAPS, Flight, PhotonMap
from . import layout
from .layout import CELL_STRIDE_Y, CELL_STRIDE_Z, PHOTON_COLUMNS, Table, table

CELL_SIZE = 2.01  # [radii]
PHOTONS_PER_CELL = 4  # On average over the hash table. The cells in use hold about 40.


def pack_flight(flight: Flight) -> list[NDArray[np.generic]]:
    """The tables, in the order of the kernel's arguments, up to the film."""
    aims, rays = table(layout.AIM, 0), table(layout.FILE_RAY, 0)
    if flight.aims is not None:
        chance = flight.aims.chance
        sphere = np.column_stack([flight.aims.centre, flight.aims.radius])
        before = np.cumsum(chance) - chance
        aims = table(layout.AIM, len(chance), sphere=sphere, chance=chance, chance_before=before)
    if flight.rays is not None:
        rays = table(layout.FILE_RAY, len(flight.rays), **vars(flight.rays))
    maps, cells, photons, powers = _pack_maps(flight.maps)
    orders = table(
        layout.ORDERS,
        1,
        seed=divmod(flight.seed, 2**32)[::-1],
        kind=flight.kind,
        count=flight.count,
        max_bounces=flight.max_bounces,
        stores=flight.stores,
        weight=flight.weight,
        aim_count=len(aims),
        map_count=len(maps),
        photon_rows=photons.shape[1],
    )
    return [orders, aims, rays, maps, cells, photons.ravel(), powers.ravel()]


def _pack_maps(
    maps: tuple[PhotonMap, ...],
) -> tuple[Table, NDArray[np.int32], NDArray[np.float32], NDArray[np.float32]]:
    """The maps' headers, and their cells and photons end to end, with room to read eight past."""
    headers = table(layout.MAP, len(maps))
    sortings = [_sort_into_cells(one) for one in maps]
    rows = sum(len(order) for order, _ in sortings) + 8
    columns, powers = np.zeros((PHOTON_COLUMNS, rows), np.float32), np.zeros((rows, 3), np.float32)
    cells, first = [np.zeros(0, np.int32)], 0
    for index, (one, (order, starts)) in enumerate(zip(maps, sortings, strict=True)):
        headers[index] = (
            one.radius,
            _cells_per_metre(one),
            sum(map(len, cells)),
            len(starts) - 3,
            one.serves_first,
            one.serves_later,
        )
        photons, place = one.photons[order], slice(first, first + len(order))
        columns[:3, place], columns[3:6, place] = photons.position.T, photons.normal.T
        columns[6, place] = photons.bounces
        columns.view(np.uint32)[7, place] = photons.number * MAX_MAPS + index
        powers[place] = photons.power / (np.pi * one.radius**2)
        cells.append((first + starts).astype(np.int32))
        first = place.stop
    return headers, np.concatenate(cells), columns, powers


def _cells_per_metre(photon_map: PhotonMap) -> np.float32:
    return np.float32(1 / (CELL_SIZE * photon_map.radius))


def _sort_into_cells(photon_map: PhotonMap) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The photons' order, and where each cell starts in it. The first cell also comes last."""
    count = len(photon_map.photons)
    size = max(1 << (count // PHOTONS_PER_CELL).bit_length(), 64)
    scaled = photon_map.photons.position.astype(np.float32) * _cells_per_metre(photon_map)
    x, y, z = np.floor(np.clip(scaled, -(2**30), 2**30)).astype(np.int32).view(np.uint32).T
    cell = (x + y * np.uint32(CELL_STRIDE_Y) + z * np.uint32(CELL_STRIDE_Z)) & np.uint32(size - 1)
    order = np.sort(cell.astype(np.int64) << 32 | np.arange(count)) & 0xFFFFFFFF
    counts = np.bincount(cell, minlength=size)
    return np.append(order, order[: counts[0]]), np.cumsum(
        np.concatenate([[0], counts, counts[:1]])
    )

/* Irradiance from photons, one point at a time and eight photons at once.
 *
 * A map's photons are sorted into cubic cells a little over 2 r wide, so those near a point lie in
 * 2 x 2 x 2 cells. Cells are hashed so that neighbours along x follow each other, and so that none
 * of those eight share a place.
 */

typedef struct {
    float origin[3], normal[3];
    float magnitude; /* the origin's length */
    float spare_bounces;
    uint salt;
} Query;

typedef struct {
    int8 count;
    uint8 key; /* the least so far */
    int8 row;  /* the photon that has it */
} Picks;

INLINE int8 on_same_surface(const float8 *offset, const float *normal, const float8 *other_normal,
                            const float8 distance_squared, const float slack)
{
    float8 bend_squared = 0.0f, height = 0.0f;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        const float8 bend = other_normal[axis] - normal[axis];
        bend_squared += bend * bend;
        height += offset[axis] * normal[axis];
    }
    return (bend_squared < MAX_BEND * MAX_BEND) &
           (height * height <= distance_squared * bend_squared + slack * slack);
}

INLINE void pick_among(const Flight *flight, const Query *query, const float radius,
                       const int first, const int end, Picks *picks)
{
    const size_t rows = flight->orders->photon_rows;
    const float slack = FLATNESS * (query->magnitude + radius);
    for (int start = first; start < end; start += 8) {
        __global const float *column = flight->photons + start;
        const int8 row = start + (int8)(0, 1, 2, 3, 4, 5, 6, 7);
        float8 offset[3], normal[3], distance_squared = 0.0f;
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            offset[axis] = load_unaligned(column + axis * rows) - query->origin[axis];
            normal[axis] = load_unaligned(column + (3 + axis) * rows);
            distance_squared += offset[axis] * offset[axis];
        }
        const int8 counts =
            (row < end) & (distance_squared <= radius * radius) &
            on_same_surface(offset, query->normal, normal, distance_squared, slack) &
            (load_unaligned(column + 6 * rows) <= query->spare_bounces);
        const uint8 key = (as_uint8(load_unaligned(column + 7 * rows)) ^ query->salt) * PICK_PRIME;
        const int8 is_least = counts & (key <= picks->key);
        picks->count -= counts;
        picks->key = is_least ? key : picks->key;
        picks->row = is_least ? row : picks->row;
    }
}

INLINE uint cell_below(const float x, __global const Map *map)
{
    const float scaled = (x - map->radius) * map->cells_per_metre;
    const float kept = scaled > -0x1p30f ? (scaled < 0x1p30f ? scaled : 0x1p30f) : -0x1p30f;
    return (int)kept - (kept < (int)kept);
}

/* How many photons count, and in `picked` the row of the one with the least key. */
INLINE int pick_photons(const Flight *flight, const Query *query, const bool is_later, int *picked)
{
    Picks picks = {(int8)(0), (uint8)(UINT_MAX), (int8)(-1)};
    for (int i = 0; i < flight->orders->map_count; i++) {
        __global const Map *map = flight->maps + i;
        if (!(is_later ? map->serves_later : map->serves_first))
            continue;
        const uint corner = cell_below(query->origin[0], map) +
                            cell_below(query->origin[1], map) * CELL_STRIDE_Y +
                            cell_below(query->origin[2], map) * CELL_STRIDE_Z;
        for (uint pair = 0; pair < 4; pair++) {
            const uint hash = corner + (pair & 1) * CELL_STRIDE_Y + (pair >> 1) * CELL_STRIDE_Z;
            __global const int *cell = flight->cells + map->first_cell + (hash & map->cell_mask);
            pick_among(flight, query, map->radius, cell[0], cell[2], &picks);
        }
    }
    const union {
        int8 all;
        int of[8];
    } counts = {picks.count}, rows = {picks.row};
    const union {
        uint8 all;
        uint of[8];
    } keys = {picks.key};
    int count = 0;
    uint least = UINT_MAX;
#pragma unroll
    for (int i = 0; i < 8; i++) {
        const bool is_least = (counts.of[i] > 0) & (keys.of[i] <= least);
        count += counts.of[i];
        least = is_least ? keys.of[i] : least;
        *picked = is_least ? rows.of[i] : *picked;
    }
    return count;
}

/* The irradiance at points just off matte surfaces. `found` loses the lanes that find none. */
INLINE Vector gather_photons(const World *world, const Flight *flight, const Vector origin,
                             const Vector normal, const Mask is_later, const Int spare_bounces,
                             const Float u, Mask *found)
{
    const Floats o[3] = {{origin.x}, {origin.y}, {origin.z}};
    const Floats n[3] = {{normal.x}, {normal.y}, {normal.z}};
    const Floats magnitude = {root(dot3(origin, origin))};
    const Ints wanted = {*found}, later = {is_later}, spare = {spare_bounces};
    const Ints salt = {to_Int(u * (float)(1 << UNIFORM_BITS))};
    Floats position[3] = {{origin.x}, {origin.y}, {origin.z}}, irradiance[3] = {{0.0f}};
    Ints count = {0};
    for (int lane = 0; lane < LANES; lane++) {
        if (!wanted.lane[lane])
            continue;
        const Query query = {{o[0].lane[lane], o[1].lane[lane], o[2].lane[lane]},
                             {n[0].lane[lane], n[1].lane[lane], n[2].lane[lane]},
                             magnitude.lane[lane],
                             spare.lane[lane],
                             salt.lane[lane]};
        int row = 0;
        count.lane[lane] = pick_photons(flight, &query, later.lane[lane], &row);
        for (size_t axis = 0; axis < 3; axis++) {
            position[axis].lane[lane] = flight->photons[axis * flight->orders->photon_rows + row];
            irradiance[axis].lane[lane] = flight->powers[3 * (size_t)row + axis];
        }
    }

    Vector offset = sub(vector3(position[0].all, position[1].all, position[2].all), origin);
    const Float rise = FLATNESS * root(dot3(offset, offset)) - dot3(offset, normal);
    offset = add_scaled(offset, normal, greater(rise, 0.0f));
    const Float distance = root(dot3(offset, offset));
    *found &= count.all > 0;
    if (any_of(*found))
        *found &= !occluded(world, origin, scale(offset, 1.0f / distance),
                            *found ? distance : (Float)(0.0f));
    const Vector each = vector3(irradiance[0].all, irradiance[1].all, irradiance[2].all);
    return scale(each, *found ? to_Float(count.all) : (Float)(0.0f));
}

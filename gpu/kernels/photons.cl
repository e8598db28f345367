/* Irradiance from photons, one point at a time and eight photons at once.
 *
 * A map's photons are sorted into cubic cells a little over r wide, so those near a point lie in
 * 3 x 3 x 3 cells. Cells are hashed so that neighbours along x follow each other, and so that none
 * of those 27 share a place.
 */

typedef struct {
    float origin[3], normal[3];
    float magnitude; /* the origin's length */
    float spare_bounces;
    uint salt;
} Query;

typedef struct {
    float8 total; /* of the weights */
    float8 time;  /* the earliest so far */
    int8 row;     /* the photon that has it */
} Picks;

/* An exponential variate for each photon. The logarithm is taken of a number within sqrt(2) of 1,
 * as 2 atanh(s), whose series is exact to float32 after five terms. */
INLINE float8 waiting_time(uint8 word, const uint salt)
{
    word ^= salt * MIX_SALT;
    word = (word ^ (word >> 16)) * MIX_FIRST;
    word = (word ^ (word >> 13)) * MIX_SECOND;
    const int8 bits = as_int8(convert_float8(as_int8((word >> 8) | 1)));
    const int8 exponent = (bits - as_int(M_SQRT1_2_F)) >> 23;
    const float8 near_one = as_float8(bits - (exponent << 23));
    const float8 s = (near_one - 1.0f) / (near_one + 1.0f), q = s * s;
    const float8 series =
        2.0f + q * (2.0f / 3.0f + q * (0.4f + q * (2.0f / 7.0f + q * (2.0f / 9.0f))));
    return convert_float8(UNIFORM_BITS - exponent) * M_LN2_F - s * series;
}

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
    const float slack = FLATNESS * (query->magnitude + radius), inverse = 1.0f / (radius * radius);
    for (int start = first; start < end; start += 8) {
        __global const float *column = flight->photons + start;
        const int8 row = start + (int8)(0, 1, 2, 3, 4, 5, 6, 7);
        float8 offset[3], normal[3], distance_squared = 0.0f;
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            offset[axis] = load_unaligned(column + (PHOTON_X + axis) * rows) - query->origin[axis];
            normal[axis] = load_unaligned(column + (PHOTON_NORMAL_X + axis) * rows);
            distance_squared += offset[axis] * offset[axis];
        }
        if (!bits_of((row < end) & (distance_squared * inverse < 1.0f)))
            continue;
        const float8 weight =
            load_unaligned(column + PHOTON_PEAK * rows) * (1.0f - distance_squared * inverse);
        const int8 counts =
            (row < end) & (weight > 0.0f) &
            on_same_surface(offset, query->normal, normal, distance_squared, slack) &
            (load_unaligned(column + PHOTON_BOUNCES * rows) <= query->spare_bounces);
        const uint8 number = as_uint8(load_unaligned(column + PHOTON_NUMBER * rows));
        const float8 time = waiting_time(number, query->salt) / weight;
        const int8 is_first = counts & (time < picks->time);
        picks->total += counts ? weight : (float8)(0.0f);
        picks->time = is_first ? time : picks->time;
        picks->row = is_first ? row : picks->row;
    }
}

INLINE uint cell_below(const float x, __global const Map *map)
{
    const float scaled = (x - map->radius) * map->cells_per_metre;
    const float kept = scaled > -0x1p30f ? (scaled < 0x1p30f ? scaled : 0x1p30f) : -0x1p30f;
    return (int)kept - (kept < (int)kept);
}

/* The weight of all the photons that count, and in `picked` the row of the earliest. */
INLINE float pick_photons(const Flight *flight, const Query *query, const bool is_later,
                          int *picked)
{
    Picks picks = {(float8)(0.0f), (float8)(INFINITY), (int8)(0)};
    for (int i = 0; i < flight->orders->map_count; i++) {
        __global const Map *map = flight->maps + i;
        if (!(is_later ? map->serves_later : map->serves_first))
            continue;
        const uint corner = cell_below(query->origin[0], map) +
                            cell_below(query->origin[1], map) * CELL_STRIDE_Y +
                            cell_below(query->origin[2], map) * CELL_STRIDE_Z;
        int firsts[9], ends[9], runs = 0; /* those that hold photons */
#pragma unroll
        for (uint run = 0; run < 9; run++) {
            const uint hash = corner + run % 3 * CELL_STRIDE_Y + run / 3 * CELL_STRIDE_Z;
            __global const int *cell = flight->cells + map->first_cell + (hash & map->cell_mask);
            firsts[runs] = cell[0];
            ends[runs] = cell[3];
            runs += cell[0] < cell[3];
        }
        for (int run = 0; run < runs; run++)
#pragma unroll
            for (size_t column = 0; column <= PHOTON_PEAK; column++)
                fetch_soon(flight->photons + column * flight->orders->photon_rows + firsts[run]);
        for (int run = 0; run < runs; run++)
            pick_among(flight, query, map->radius, firsts[run], ends[run], &picks);
    }
    const union {
        float8 all;
        float of[8];
    } totals = {picks.total}, times = {picks.time};
    const union {
        int8 all;
        int of[8];
    } rows = {picks.row};
    float total = 0.0f, earliest = INFINITY;
#pragma unroll
    for (int i = 0; i < 8; i++) {
        total += totals.of[i];
        *picked = times.of[i] < earliest ? rows.of[i] : *picked;
        earliest = times.of[i] < earliest ? times.of[i] : earliest;
    }
    return total;
}

/* The irradiance just off surfaces, and its `arrival`. `found` loses the lanes that find none. */
INLINE Vector gather_photons(const World *world, const Flight *flight, const Vector origin,
                             const Vector normal, const Mask is_later, const Int spare_bounces,
                             const Float u, Vector *arrival, Mask *found)
{
    const Floats o[3] = {{origin.x}, {origin.y}, {origin.z}};
    const Floats n[3] = {{normal.x}, {normal.y}, {normal.z}};
    const Floats magnitude = {root(dot3(origin, origin))};
    const Ints wanted = {*found}, later = {is_later}, spare = {spare_bounces};
    const Ints salt = {to_Int(u * (float)(1 << UNIFORM_BITS))};
    Floats position[3] = {{origin.x}, {origin.y}, {origin.z}}, colour[3] = {{0.0f}};
    Floats way[3] = {{-normal.x}, {-normal.y}, {-normal.z}};
    Floats total = {0.0f};
    for (int lane = 0; lane < LANES; lane++) {
        if (!wanted.lane[lane])
            continue;
        const Query query = {{o[0].lane[lane], o[1].lane[lane], o[2].lane[lane]},
                             {n[0].lane[lane], n[1].lane[lane], n[2].lane[lane]},
                             magnitude.lane[lane],
                             spare.lane[lane],
                             salt.lane[lane]};
        int row = 0;
        total.lane[lane] = pick_photons(flight, &query, later.lane[lane], &row);
        const size_t rows = flight->orders->photon_rows;
        for (int axis = 0; axis < 3; axis++) {
            position[axis].lane[lane] = flight->photons[(PHOTON_X + axis) * rows + row];
            colour[axis].lane[lane] = flight->photons[(PHOTON_RED + axis) * rows + row];
            if (DETAILED && flight->orders->has_arrivals)
                way[axis].lane[lane] = flight->photons[(PHOTON_ARRIVAL_X + axis) * rows + row];
        }
    }

    *arrival = vector3(way[0].all, way[1].all, way[2].all);
    Vector offset = sub(vector3(position[0].all, position[1].all, position[2].all), origin);
    const Float rise = FLATNESS * root(dot3(offset, offset)) - dot3(offset, normal);
    offset = add_scaled(offset, normal, greater(rise, 0.0f));
    const Float distance = root(dot3(offset, offset));
    *found &= total.all > 0.0f;
    if (any_of(*found))
        *found &= !occluded(world, shadow_ray(origin, scale(offset, 1.0f / distance),
                                              *found ? distance : (Float)(0.0f)));
    const Vector shares = vector3(colour[0].all, colour[1].all, colour[2].all);
    return scale(shares, *found ? total.all : (Float)(0.0f));
}

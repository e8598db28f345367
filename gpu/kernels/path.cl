/* Path tracing, one step at a time. */

typedef struct {
    Ray ray;
    Vector throughput;
    Float pdf_solid_angle;
    Float index_ratio;
    Vector radiance;
    Int bounces;
    Int event;
} Path;

INLINE Mask is_alive(const Path *path) { return (path->event & EVENT_SURVIVED) != 0; }

/* Begin a new path in the `fresh` lanes. */
INLINE void start_paths(const Mask fresh, const Ray ray, Path *path)
{
    path->ray.origin = choose(fresh, ray.origin, path->ray.origin);
    path->ray.direction = choose(fresh, ray.direction, path->ray.direction);
    path->ray.reach = fresh ? ray.reach : path->ray.reach;
    path->throughput = choose(fresh, grey(1.0f), path->throughput);
    path->pdf_solid_angle = fresh ? (Float)(INFINITY) : path->pdf_solid_angle;
    path->index_ratio = fresh ? (Float)(1.0f) : path->index_ratio;
    path->radiance = choose(fresh, grey(0.0f), path->radiance);
    path->bounces = fresh ? (Int)(0) : path->bounces;
    path->event = fresh ? (Int)(EVENT_SURVIVED) : path->event;
}

INLINE Vector emitted_light(const World *world, const Path *path, const Vertex *vertex)
{
    const Float cos_lamp = -dot3(vertex->point.normal, path->ray.direction);
    const Float pdf = lamp_pdf(vertex->kind, vertex->surface, vertex->lamp_density,
                               path->ray.origin, vertex->distance, cos_lamp);
    const Float weight = pdf > 0.0f ? power_heuristic(path->pdf_solid_angle, pdf) : (Float)(1.0f);
    return scale(xyz(GATHER(world->sides, vertex->side, emission)), weight);
}

/* What white matte surfaces reflect from one aimed ray each. `lit` loses the lanes left dark. */
INLINE Vector direct_light(const World *world, const Vector origin, const Vector normal,
                           const Uniforms *u, Mask *lit)
{
    const LampSample lamp = sample_lamp(world, origin, u);
    const Float pdf = matte_pdf(normal, lamp.direction);
    *lit &= (lamp.pdf_solid_angle > 0.0f) & (pdf > 0.0f);
    if (any_of(*lit))
        *lit &= !occluded(world, origin, lamp.direction, *lit ? lamp.distance : (Float)(0.0f));
    const Float weight = pdf * lamp.weight * power_heuristic(lamp.pdf_solid_angle, pdf);
    return scale(lamp.emission, *lit ? weight : (Float)(0.0f));
}

INLINE Float survival_chance(const World *world, const Path *path)
{
    const Float undimmed = largest(path->throughput) * path->index_ratio * path->index_ratio;
    return path->bounces >= world->settings->roulette_after ? lesser(undimmed, MAX_SURVIVAL)
                                                            : (Float)(1.0f);
}

/* One step: from rays to the next rays. A lane whose path has ended stays ended. */
INLINE void advance(const World *world, const Uniforms *u, Path *path)
{
    const Hit hit = intersect(world, &path->ray, false);
    const Vertex vertex = vertex_at(world, hit, &path->ray);
    const Vector normal = vertex.point.normal;
    Vector light = emitted_light(world, path, &vertex);

    const Four reflectance_kind = GATHER(world->sides, vertex.side, reflectance);
    const Vector reflectance = xyz(reflectance_kind);
    const Int kind = path->bounces < world->settings->max_bounces ? as_Int(reflectance_kind.w)
                                                                  : (Int)(MATERIAL_BLACK);
    const Scatter out =
        scatter(world, vertex.side, kind, reflectance, path->ray.direction, normal, u);
    const Vector leaving_side = choose(out.transmitted, negate(normal), normal);
    const Vector origin = lift_off(vertex.point.position, leaving_side, vertex.point.magnitude);

    Mask lit = world->settings->lamp_count > 0 ? kind == MATERIAL_MATTE : NO_LANES;
    if (any_of(lit))
        light = add(light, mul(reflectance, direct_light(world, origin, normal, u, &lit)));

    path->radiance = add(path->radiance, mul(path->throughput, light));
    path->throughput = mul(path->throughput, out.weight);
    path->pdf_solid_angle = out.pdf_solid_angle;
    path->index_ratio *= out.index_change;
    path->bounces += 1;

    const Float chance = survival_chance(world, path);
    const Mask survived =
        (u->slot[SLOT_ROULETTE] < chance) & (largest(path->throughput) > FAINTEST);
    path->throughput = scale(path->throughput, survived ? 1.0f / chance : (Float)(0.0f));
    path->ray = make_ray(origin, out.direction, survived ? (Float)(INFINITY) : (Float)(0.0f));
    path->event = hit.primitive << EVENT_BITS | flag(lit, EVENT_LIT) |
                  flag(out.transmitted, EVENT_TRANSMITTED) | flag(survived, EVENT_SURVIVED);
}

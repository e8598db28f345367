/* Paths from the camera, one step at a time. */

typedef struct {
    Instant instant;
    Ray ray;
    Float weight;
} CameraStart;

INLINE CameraStart camera_start(World world, const Flight *flight, const Float column,
                                const Float row, const Uniforms *u)
{
    CameraStart start;
    start.instant = start_time(&world, flight->orders, true, row, u);
    world.time = start.instant.time;
    const Pose pose = camera_poses(&world);
    start.ray = move_ray(&pose, camera_ray(&world, column, row, u, &start.weight));
    return start;
}

/* As `emitted_light`, for rays that leave the world under an environment map. */
INLINE Vector light_of_environment(const World *world, const Path *path, const Vertex *vertex)
{
    Float pdf;
    const Vector radiance = environment_at(world->sky, path->ray.direction, &pdf);
    pdf *= vertex->lamp_density;
    return scale(radiance,
                 pdf > 0.0f ? power_heuristic(path->pdf_solid_angle, pdf) : (Float)(1.0f));
}

INLINE Vector emitted_light(const World *world, const Path *path, const Vertex *vertex)
{
    const Four emission = GATHER(world->sides, vertex->side, emission);
    const Float cos_lamp = -dot3(vertex->point.normal, path->ray.direction);
    const Float pdf = lamp_pdf(vertex->kind, vertex->surface, vertex->lamp_density,
                               path->ray.origin, vertex->distance, cos_lamp);
    const Float weight = pdf > 0.0f ? power_heuristic(path->pdf_solid_angle, pdf) : (Float)(1.0f);
    const Mask is_caustic = has(path, EVENT_DIFFUSED) & (path->pdf_solid_angle == INFINITY);
    const Mask by_photons = as_Int(emission.w) != 0;
    return scale(xyz(emission), is_caustic & by_photons ? (Float)(0.0f) : weight);
}

/* What surfaces send back from one aimed ray each, over their `tint_of`, if nothing lies on that
 * `shadow` ray. `lit` loses the lanes that stay dark even so. */
INLINE Vector direct_light(const World *world, const Vertex *vertex, const Material *material,
                           const Vector direction, const Path *path, const Uniforms *u, Mask *lit,
                           Ray *shadow)
{
    const Vector origin = path->ray.origin;
    const LampSample lamp = sample_lamp(world, origin, u);
    const Lobe lobe = evaluate(world, true, vertex, material, direction, lamp.direction);
    const Float pdf = lobe.pdf_solid_angle;
    *lit &= (lamp.pdf_solid_angle > 0.0f) & (pdf > 0.0f);
    *shadow = line_of_sight(path, vertex, lamp.direction, *lit ? lamp.distance : (Float)(0.0f));
    const Float weight = pdf * lamp.weight * power_heuristic(lamp.pdf_solid_angle, pdf);
    return choose(*lit, scale(mul(lamp.emission, lobe.weight), weight), grey(0.0f));
}

/* The scattering function over its `tint_of`, as a multiple of white matte's 1 / pi. */
INLINE Vector against_matte(const World *world, const Vertex *vertex, const Material *material,
                            const Vector direction, const Vector leaving)
{
    const Mask finished = is_finish(material->kind);
    if (!any_of(finished))
        return grey(1.0f);
    const Lobe lobe = evaluate(world, true, vertex, material, direction, leaving);
    const Float ratio = M_PI_F * lobe.pdf_solid_angle / absolute(dot3(vertex->shading, leaving));
    const Vector own = choose(lobe.pdf_solid_angle > 0.0f, scale(lobe.weight, ratio), grey(0.0f));
    return choose(finished, own, grey(1.0f));
}

/* The light of one step, while its shadow rays wait for those of the other packs. */
typedef struct {
    Vector throughput, emitted, direct;
    Mask lit; /* but for shadows */
} StepLight;

/* One step: from rays and the surfaces they met to the next rays. `add_light` finishes it. */
INLINE void advance_camera_paths(const World *world, const Flight *flight, const bool gathers,
                                 const Vertex *vertex, const Uniforms *u, Path *path,
                                 StepLight *step, Ray *shadow)
{
    const Material material = sides_at(world, flight, path, vertex);
    const Mask spreads = is_diffuse(material.kind), is_later = has(path, EVENT_DIFFUSED);
    const Vector throughput = path->throughput, direction = path->ray.direction;
    Vector light = emitted_light(world, path, vertex);
    if (has_environment(world) && any_of(vertex->kind == KIND_SKY))
        light = choose(vertex->kind == KIND_SKY, light_of_environment(world, path, vertex), light);
    go_on(world, true, vertex, material, u, path);

    step->throughput = throughput;
    step->emitted = light;
    step->direct = grey(0.0f);
    step->lit = world->settings->lamp_count > 0 ? spreads : NO_LANES;
    shadow->reach = 0.0f;
    if (any_of(step->lit)) {
        const Vector direct =
            direct_light(world, vertex, &material, direction, path, u, &step->lit, shadow);
        step->direct = mul(tint_of(&material), direct);
    }

    Mask found = spreads;
    if (gathers && any_of(found)) {
        const Int spare_bounces = flight->orders->max_bounces - path->bounces;
        const Ray spot = photon_spot(vertex, material.kind, path->ray.origin);
        Vector arrival;
        Vector irradiance =
            gather_photons(world, flight, spot.origin, spot.direction, is_later, spare_bounces,
                           u->slot[SLOT_PHOTON_PICK], &arrival, &found);
        irradiance =
            mul(irradiance, against_matte(world, vertex, &material, direction, negate(arrival)));
        const Vector worth = mul(throughput, tint_of(&material));
        path->extra = add_scaled(path->extra, mul(worth, irradiance), M_1_PI_F);
        path->event |= flag(found, EVENT_PHOTON);
    }
}

INLINE void add_light(const StepLight *step, const Mask is_shaded, Path *path)
{
    const Mask lit = step->lit & !is_shaded;
    const Vector throughput = step->throughput;
    Vector light = add(step->emitted, choose(lit, step->direct, grey(0.0f)));
    path->radiance = add(path->radiance, mul(throughput, light));
    path->event |= flag(lit, EVENT_LIT);
}

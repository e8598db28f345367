/* Paths from lamps and ray files, one step at a time. */

INLINE void carrying(const Mask fresh, const Vector origin, const Vector direction,
                     const Vector power, const Int primitive, Path *path)
{
    const Mask shines = largest(power) > 0.0f;
    const Ray ray = make_ray(origin, direction, shines ? (Float)(INFINITY) : (Float)(0.0f));
    restart(fresh, ray, power, shines ? 1.0f / largest(power) : (Float)(1.0f), primitive, path);
}

INLINE void start_file_rays(const World *world, const Flight *flight, const Mask fresh,
                            const Uint number, const Float weight, Path *path)
{
    const Four a = GATHER(flight->rays, as_Int(number), origin);
    const Four b = GATHER(flight->rays, as_Int(number), direction);
    const Four c = GATHER(flight->rays, as_Int(number), power);
    const Pose pose = poses_of_bodies(world, as_Int(a.w));
    carrying(fresh, move(&pose, xyz(a)), turn(&pose, xyz(b), 1.0f), scale(xyz(c), weight),
             SKY_PRIMITIVE, path);
}

INLINE void start_light_paths(const World *world, const Flight *flight, const Mask fresh,
                              const Uniforms *u, const Float weight, Path *path)
{
    const Emission ray = emit_ray(world, flight, u);
    const Vector power = scale(ray_power(flight, &ray), weight / flight->orders->count);
    const Int primitive = ray.is_point | ray.is_distant ? (Int)(SKY_PRIMITIVE) : ray.primitive;
    carrying(fresh, outside_world(world, &ray), ray.direction, power, primitive, path);
}

INLINE void send_to_camera(const World *world, const Flight *flight, const Vertex *vertex,
                           const Material *material, const Vector direction, Vector power,
                           const Uniforms *u, Path *path)
{
    const Vector origin = path->ray.origin;
    const Pose pose = camera_poses(world);
    Sight sight = connect_to_camera(world, move_back(&pose, origin), u->slot[SLOT_TARGET_RADIUS],
                                    u->slot[SLOT_TARGET_ANGLE]);
    sight.direction = turn(&pose, sight.direction, 1.0f);
    const Lobe lobe = evaluate(world, false, vertex, material, direction, sight.direction);
    const Float weight = sight.weight * lobe.pdf_solid_angle;
    power = mul(mul(power, tint_of(material)), lobe.weight);
    Mask lit = is_diffuse(material->kind) & (weight > 0.0f);
    if (!any_of(lit))
        return;
    const Float distance = lit ? sight.distance : (Float)(0.0f);
    lit &= !occluded(world, line_of_sight(path, vertex, sight.direction, distance));
    path->radiance = choose(lit, scale(power, weight), path->radiance);
    path->landing = sight.landing;
    path->event |= flag(lit, EVENT_LIT);
    add_splats(world->view, flight->film, path, lit, sight.landing,
               scale(path->radiance, flight->orders->weight));
}

INLINE void add_crossings(const World *world, const Flight *flight, const Vertex *vertex,
                          Path *path)
{
    __global const View *view = world->view;
    const Pose pose = camera_poses(world);
    const Ray ray = move_ray_back(&pose, path->ray);
    const Sight sight = cross_lens(world, &ray);
    const Mask is_free = (vertex->primitive == SKY_PRIMITIVE) | (sight.distance < vertex->distance);
    const Mask crosses = has(path, EVENT_SURVIVED) & (sight.weight > 0.0f) & is_free &
                         !has(path, EVENT_DIFFUSED | EVENT_CROSSED);
    path->extra = choose(crosses, scale(path->throughput, sight.weight), path->extra);
    path->crossing = pair(crosses ? sight.landing.x : path->crossing.x,
                          crosses ? sight.landing.y : path->crossing.y);
    path->event |= flag(crosses, EVENT_CROSSED);
    const size_t layer = flight->orders->stores ? 0 : (size_t)view->width * view->height;
    add_splats(view, flight->film + layer * SPLAT_WORDS, path, crosses, sight.landing,
               scale(path->extra, flight->orders->weight));
}

/* The chance that a photon goes on from a surface that could store it: that of plastic's coat. */
INLINE Float passed_on(const Vertex *vertex, const Material *material, const Vector direction)
{
    const Mask is_coated = material->kind == MATERIAL_PLASTIC;
    if (!DETAILED || !any_of(is_coated))
        return 0.0f;
    Float unused;
    const Float chance = fresnel(-dot3(direction, vertex->shading), material->coat.ior, &unused);
    return is_coated ? chance : (Float)(0.0f);
}

/* One step: from rays and the surfaces they met to the next rays. */
INLINE void advance_light_paths(const World *world, const Flight *flight, const Vertex *vertex,
                                const Uniforms *u, Path *path)
{
    const bool is_file_ray = flight->orders->kind == PATH_RAY;
    if (is_file_ray && world->view->lens_radius > 0.0f)
        add_crossings(world, flight, vertex, path);

    Material material = sides_at(world, flight, path, vertex);
    const Int kind = material.kind;
    const Vector direction = path->ray.direction;
    const Float by_coat =
        flight->orders->stores ? passed_on(vertex, &material, direction) : (Float)(0.0f);
    const Mask is_matte = is_diffuse(kind) & (u->slot[SLOT_FRESNEL] >= by_coat);
    const Mask is_stored = is_file_ray ? is_matte : is_matte & (path->bounces > 0);
    const Vector power = path->throughput, normal = vertex->point.normal;
    if (flight->orders->stores)
        material.kind = is_matte ? (Int)(MATERIAL_BLACK) : material.kind;
    go_on(world, false, vertex, material, u, path);

    if (flight->orders->stores) {
        const Ray spot = photon_spot(vertex, kind, path->ray.origin);
        const Float gain =
            DETAILED ? slant(normal, vertex->shading, direction) / (1.0f - by_coat) : (Float)(1.0f);
        path->radiance = choose(is_stored, scale(power, gain), path->radiance);
        path->ray.origin = choose(is_stored, spot.origin, path->ray.origin);
        path->ray.direction = choose(is_stored, spot.direction, path->ray.direction);
        path->event |= flag(is_stored, EVENT_PHOTON);
    } else if (any_of(is_matte)) {
        send_to_camera(world, flight, vertex, &material, direction, power, u, path);
    }
}

/* What camera paths and light paths have in common: scattering, and roulette. */

typedef struct {
    Ray ray;
    Vector throughput;
    Float pdf_solid_angle;
    Float roulette_scale;
    Vector radiance;
    Vector extra;
    Pair landing;
    Pair crossing;
    Float time;
    Int shut_above, shut_below;
    Int bounces;
    Int event;
} Path;

INLINE Mask has(const Path *path, const int event) { return (path->event & event) != 0; }

/* Begin a new path in the `fresh` lanes. */
INLINE void restart(const Mask fresh, const Ray ray, const Vector throughput,
                    const Float roulette_scale, const Int primitive, Path *path)
{
    path->ray.origin = choose(fresh, ray.origin, path->ray.origin);
    path->ray.direction = choose(fresh, ray.direction, path->ray.direction);
    path->ray.reach = fresh ? ray.reach : path->ray.reach;
    path->throughput = choose(fresh, throughput, path->throughput);
    path->pdf_solid_angle = fresh ? (Float)(INFINITY) : path->pdf_solid_angle;
    path->roulette_scale = fresh ? roulette_scale : path->roulette_scale;
    path->radiance = choose(fresh, grey(0.0f), path->radiance);
    path->extra = choose(fresh, grey(0.0f), path->extra);
    path->bounces = fresh ? (Int)(0) : path->bounces;
    path->event = fresh ? primitive << EVENT_BITS | EVENT_SURVIVED : path->event;
}

INLINE void set_time(const Mask fresh, const Instant *instant, Path *path)
{
    if (!ELABORATE)
        return;
    path->time = fresh ? instant->time : path->time;
    path->shut_above = fresh ? instant->shut_above : path->shut_above;
    path->shut_below = fresh ? instant->shut_below : path->shut_below;
}

typedef struct {
    Int kind;
    Vector reflectance;
    Coat coat; /* only where it is a finish */
} Material;

INLINE Mask is_finish(const Int kind) { return DETAILED ? kind >= MATERIAL_METAL : NO_LANES; }
INLINE Mask is_diffuse(const Int kind) { return (kind == MATERIAL_MATTE) | is_finish(kind); }

/* The colour of a matte side, which is the same in every direction. 1 for the rest. */
INLINE Vector tint_of(const Material *material)
{
    return choose(is_finish(material->kind), grey(1.0f), material->reflectance);
}

/* Look up the texture and the finish. From behind its shading normal a side is black. */
INLINE Material with_details(const World *world, const Vector direction, const Vertex *vertex,
                             Material material)
{
    const Four rest = GATHER(world->sides, vertex->side, texture);
    if (has_corners(world)) {
        const Mask is_behind = dot3(vertex->shading, direction) > 0.0f;
        material.kind = is_behind ? (Int)(MATERIAL_BLACK) : material.kind;
        const Mask is_textured = as_Int(rest.x) != NO_TEXTURE;
        if (any_of(is_textured)) {
            const Int grid = is_textured ? as_Int(rest.x) : (Int)(0);
            const Pair uv =
                pair(is_textured ? vertex->uv.x : (Float)(0.0f), /* stays in the cache */
                     is_textured ? vertex->uv.y : (Float)(0.0f));
            material.reflectance =
                choose(is_textured, look_up(world, grid, uv), material.reflectance);
        }
    }
    if (any_of(is_finish(material.kind))) {
        const Four clear = GATHER(world->sides, vertex->side, transmittance);
        const Four eta = GATHER(world->sides, vertex->side, eta);
        const Four k = GATHER(world->sides, vertex->side, k);
        material.coat = (Coat){.kind = material.kind,
                               .reflectance = material.reflectance,
                               .transmittance = xyz(clear),
                               .ior = clear.w,
                               .roughness = eta.w,
                               .is_beckmann = as_Int(k.w) != 0,
                               .eta = xyz(eta),
                               .k = xyz(k),
                               .trapped = rest.y,
                               .nonlinear = as_Int(rest.z) != 0};
    }
    return material;
}

/* The side that each path met. To a path that has no bounce left, it is black. */
INLINE Material sides_at(const World *world, const Flight *flight, const Path *path,
                         const Vertex *vertex)
{
    const Four row = GATHER(world->sides, vertex->side, reflectance);
    const Mask may_bounce = path->bounces < flight->orders->max_bounces;
    const Material material = {may_bounce ? as_Int(row.w) : (Int)(MATERIAL_BLACK), xyz(row)};
    return DETAILED ? with_details(world, path->ray.direction, vertex, material) : material;
}

/* Had `go_on` chosen these directions: its weight over `tint_of`, and its density. */
INLINE Lobe evaluate(const World *world, const bool from_camera, const Vertex *vertex,
                     const Material *material, const Vector direction, const Vector leaving)
{
    const Vector normal = vertex->shading;
    Lobe lobe = {grey(1.0f), matte_pdf(normal, leaving)};
    const Mask finished = is_finish(material->kind);
    if (any_of(finished)) {
        Float pdf;
        const Vector value =
            evaluate_finish(finished, &material->coat, direction, normal, leaving, &pdf);
        const Float ior = material->coat.ior;
        const Float squeeze = from_camera
                                  ? (dot3(normal, leaving) < 0.0f ? ior * ior : (Float)(1.0f))
                                  : (Float)(1.0f);
        const Vector weight = scale(value, 1.0f / (pdf * squeeze));
        lobe.weight = choose(finished & (pdf > FAINTEST), weight, lobe.weight);
        lobe.pdf_solid_angle =
            finished ? (pdf > FAINTEST ? pdf : (Float)(0.0f)) : lobe.pdf_solid_angle;
    }
    if (has_corners(world)) {
        const Float factor =
            shading_factor(from_camera, vertex->point.normal, normal, direction, leaving);
        lobe.weight = scale(lobe.weight, factor);
        lobe.pdf_solid_angle = factor > 0.0f ? lobe.pdf_solid_angle : (Float)(0.0f);
    }
    return lobe;
}

/* The shadow ray to a point from where paths go on, on whichever side it lies. */
INLINE Ray line_of_sight(const Path *path, const Vertex *vertex, Vector direction, Float distance)
{
    Vector origin = path->ray.origin;
    const SurfacePoint on = vertex->point;
    const Mask through = dot3(on.normal, direction) < 0.0f;
    const Mask crosses = (distance > 0.0f) & (through != has(path, EVENT_TRANSMITTED));
    if (DETAILED && any_of(crosses)) {
        const Vector side = choose(through, negate(on.normal), on.normal);
        origin = choose(crosses, lift_off(on.position, side, on.magnitude), origin);
        const Vector way = add_scaled(sub(path->ray.origin, origin), direction, distance);
        const Mask turns = crosses & (distance < INFINITY);
        distance = turns ? root(dot3(way, way)) : distance;
        direction = choose(turns, scale(way, 1.0f / distance), direction);
    }
    return shadow_ray(origin, direction, distance);
}

/* Where photons lie, and their normal. Rough glass keeps those of both sides on its front. */
INLINE Ray photon_spot(const Vertex *vertex, const Int kind, const Vector origin)
{
    const SurfacePoint on = vertex->point;
    const Mask is_clear = DETAILED ? kind == MATERIAL_ROUGH_GLASS : NO_LANES;
    const Vector normal =
        choose(is_clear & ((vertex->side & 1) != 0), negate(on.normal), on.normal);
    return make_ray(choose(is_clear, lift_off(on.position, normal, on.magnitude), origin), normal,
                    0.0f);
}

INLINE Float survival_chance(const World *world, const Path *path)
{
    const Float chance = lesser(largest(path->throughput) * path->roulette_scale, MAX_SURVIVAL);
    return path->bounces >= world->settings->roulette_after ? chance : (Float)(1.0f);
}

/* Scatter the paths, with no light added yet. A lane whose path has ended stays ended. */
INLINE void go_on(const World *world, const bool carries_radiance, const Vertex *vertex,
                  const Material material, const Uniforms *u, Path *path)
{
    const Vector normal = vertex->point.normal;
    Scatter out = scatter(world, vertex->side, material.kind, material.reflectance,
                          path->ray.direction, vertex->shading, u);
    if (any_of(is_finish(material.kind)))
        scatter_finish(is_finish(material.kind), &material.coat, path->ray.direction,
                       vertex->shading, u, &out);
    if (has_corners(world))
        out.weight = scale(out.weight, shading_factor(carries_radiance, normal, vertex->shading,
                                                      path->ray.direction, out.direction));
    const Vector leaving_side = choose(out.transmitted, negate(normal), normal);
    const Vector origin = lift_off(vertex->point.position, leaving_side, vertex->point.magnitude);
    path->throughput = mul(path->throughput, out.weight);
    if (carries_radiance && any_of(out.transmitted)) {
        const Float squeeze = out.index_change * out.index_change;
        path->throughput = scale(path->throughput, 1.0f / squeeze);
        path->roulette_scale *= squeeze;
    }
    path->pdf_solid_angle = out.pdf_solid_angle;
    path->bounces += 1;

    const Float chance = survival_chance(world, path);
    const Mask survived =
        (u->slot[SLOT_ROULETTE] < chance) & (largest(path->throughput) > FAINTEST);
    path->throughput = scale(path->throughput, survived ? 1.0f / chance : (Float)(0.0f));
    path->ray = make_ray(origin, out.direction, survived ? (Float)(INFINITY) : (Float)(0.0f));
    path->event = vertex->primitive << EVENT_BITS |
                  (path->event & (EVENT_DIFFUSED | EVENT_CROSSED)) |
                  flag(survived, EVENT_SURVIVED) | flag(out.transmitted, EVENT_TRANSMITTED) |
                  flag(out.pdf_solid_angle != INFINITY, EVENT_DIFFUSED);
}

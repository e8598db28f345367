/* Where rays first meet a whole world. */

typedef struct {
    Int primitive;
    Float distance; /* times the primitive's handicap */
    Pose pose;      /* of its body */
} Hit;

INLINE void offer(Hit *hit, const Int primitive, const Float distance)
{
    const Mask nearer = (distance > 0.0f) & (distance < hit->distance);
    hit->primitive = nearer ? primitive : hit->primitive;
    hit->distance = nearer ? distance : hit->distance;
}

/* Of a body at rest, all but its triangles. */
INLINE void offer_body(const World *world, __global const Body *body, const Ray *ray,
                       const bool is_shadow, Hit *hit)
{
    __global const Sphere *sphere = world->spheres + body->first_sphere;
    for (int i = 0; i < body->sphere_count; i++, sphere++)
        offer(hit, sphere->primitive, sphere_distance(sphere, ray));
    const int first_quad = is_shadow ? body->wall_count : 0;
    __global const Flat *flat = world->flats + body->first_flat + first_quad;
    for (int i = first_quad; i < body->quad_count; i++, flat++)
        offer(hit, flat->primitive, flat_distance(KIND_QUAD, flat, ray) * flat->handicap);
    for (int i = 0; i < body->disc_count; i++, flat++)
        offer(hit, flat->primitive, flat_distance(KIND_DISC, flat, ray) * flat->handicap);
    __global const Box *box = world->boxes + body->first_box;
    for (int i = 0; i < body->box_count; i++, box++) {
        Int face;
        const Float distance = box_distance(box, ray, &face);
        offer(hit, box->primitive + face, distance * box->handicap);
    }
}

/* A pack of rays, when they fly, and what they meet. A lane sits it out by having a reach of 0. */
typedef struct {
    Ray ray;
    Float time;
    Hit hit;
} Cast;

INLINE Cast cast_of(const World *world, const Ray *ray)
{
    Cast cast;
    cast.ray = *ray;
    cast.time = world->time;
    cast.hit.primitive = SKY_PRIMITIVE;
    cast.hit.distance = ray->reach;
    if (ELABORATE)
        cast.hit.pose = (Pose){false};
    return cast;
}

INLINE Pose pose_for(World world, const int row, const Cast *cast)
{
    world.time = cast->time;
    return pose_of_body(&world, row);
}

/* The lanes in which this is nearer met a body in this pose. */
INLINE void take_hit(const Pose *pose, const bool is_shadow, const Int primitive,
                     const Float distance, Hit *hit)
{
    if (pose->moves && !is_shadow)
        take_pose(distance < hit->distance, pose, &hit->pose);
    hit->primitive = primitive;
    hit->distance = distance;
}

/* Meet all of a body but its triangles, and get in line for those. */
INLINE void meet_body(const World *world, const int row, const bool is_shadow, Cast *cast,
                      const int pack, Search *search)
{
    __global const Body *body = world->bodies + row;
    const Pose pose = pose_for(*world, row, cast);
    const Ray at_rest = move_ray_back(&pose, cast->ray);
    Hit hit = {cast->hit.primitive, cast->hit.distance};
    offer_body(world, body, &at_rest, is_shadow, &hit);
    take_hit(&pose, is_shadow, hit.primitive, hit.distance, &cast->hit);
    if (body->root >= 0) {
        const Mask settled = is_shadow ? hit.primitive != SKY_PRIMITIVE : NO_LANES;
        const Float reach = settled ? (Float)(0.0f) : hit.distance;
        enter_tree(world->nodes + body->root, &at_rest, reach, pack, search);
    }
}

/* The first primitive along each ray of several packs, or for a shadow ray any one on it. The sky
 * if there is none within reach. */
INLINE void intersect_packs(const World *world, const int packs, const bool is_shadow, Cast *casts)
{
    for (int row = 0; row < (ELABORATE ? world->settings->body_count : 1); row++) {
        if (ELABORATE && !world->bodies[row].is_solid)
            continue;
        Search search;
        search.turn = (Turn){0, 0};
        for (int pack = 0; pack < packs; pack++) {
            search.distance.pack[pack] = 0.0f;
            search.primitive.pack[pack] = SKY_PRIMITIVE;
            if (any_of(casts[pack].hit.distance > 0.0f))
                meet_body(world, row, is_shadow, casts + pack, pack, &search);
        }
        if (!(search.turn.at_nodes | search.turn.at_leaves))
            continue;
        search_tree(world, is_shadow, &search);
        for (int pack = 0; pack < packs; pack++) {
            Hit *hit = &casts[pack].hit;
            const Pose pose = pose_for(*world, row, casts + pack);
            const Mask met = search.primitive.pack[pack] != SKY_PRIMITIVE;
            take_hit(&pose, is_shadow, met ? search.primitive.pack[pack] : hit->primitive,
                     met ? search.distance.pack[pack] : hit->distance, hit);
        }
    }
}

/* Of one pack alone. */
INLINE Hit intersect(const World *world, const Ray *ray, const bool is_shadow)
{
    Cast cast = cast_of(world, ray);
    intersect_packs(world, 1, is_shadow, &cast);
    return cast.hit;
}

/* What touches the far end does not lie between, even with its handicap. */
INLINE Ray shadow_ray(const Vector origin, const Vector direction, const Float distance)
{
    return make_ray(origin, direction, distance * (1.0f - 2.0f * TOUCHING));
}

INLINE Mask occluded(const World *world, const Ray ray)
{
    return intersect(world, &ray, true).primitive != SKY_PRIMITIVE;
}

typedef struct {
    SurfacePoint point; /* with the normal on the side that the ray came from */
    Four surface;       /* a sphere's, as it lies now */
    Int primitive, kind;
    Int side; /* the row in `sides` */
    Float distance;
    Float lamp_density; /* see Lamp.density */
    Vector shading;     /* the unit normal that it scatters by, on the same side */
    Pair uv;
} Vertex;

INLINE bool has_corners(const World *world) { return DETAILED && world->settings->has_corners; }

INLINE Vertex vertex_at(const World *world, const Hit hit, const Ray *ray)
{
    const Four details = GATHER(world->primitives, hit.primitive, kind);
    Vertex vertex;
    vertex.surface = GATHER(world->primitives, hit.primitive, surface);
    vertex.primitive = hit.primitive;
    vertex.kind = as_Int(details.x);
    vertex.distance = hit.primitive == SKY_PRIMITIVE ? (Float)(0.0f) : hit.distance / details.z;
    vertex.lamp_density = details.w;
    const Mask is_round = vertex.kind == KIND_SPHERE;
    const Pose still = {false}, pose = ELABORATE ? hit.pose : still;
    Vector point = move_back(&pose, add_scaled(ray->origin, ray->direction, vertex.distance));
    const Mask is_far = is_round & (vertex.distance > 256.0f * absolute(vertex.surface.w));
    if (world->settings->sphere_count > 0 && any_of(is_far)) {
        const Vector direction = turn(&pose, ray->direction, -1.0f);
        point = choose(is_far, enter_sphere_again(vertex.surface, point, direction), point);
    }
    vertex.point =
        move_surface_point(&pose, project(world, hit.primitive, vertex.surface, is_round, point));
    if (world->settings->sphere_count > 0) {
        const Vector centre = move(&pose, xyz(vertex.surface));
        vertex.surface = (Four){centre.x, centre.y, centre.z, vertex.surface.w};
    }
    const Mask from_behind = dot3(vertex.point.normal, ray->direction) > 0.0f;
    vertex.point.normal = choose(from_behind, negate(vertex.point.normal), vertex.point.normal);
    vertex.side = as_Int(details.y) + flag(from_behind, 1);
    vertex.shading = vertex.point.normal;
    vertex.uv = pair(0.0f, 0.0f);
    if (has_corners(world)) {
        const Vector smooth =
            turn_normal(&pose, blend_corners(world, hit.primitive, is_round, point, &vertex.uv));
        const Float side = dot3(smooth, vertex.point.normal);
        vertex.shading = choose(side < 0.0f, negate(smooth), vertex.shading);
        vertex.shading = choose(side > 0.0f, smooth, vertex.shading);
    }
    return vertex;
}

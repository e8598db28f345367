/* Rays through a tree of triangles: eight boxes a node, eight triangles a leaf.
 *
 * The rays of all packs take turns, a node or a leaf each. So memory delivers one ray's next node
 * while the others work, and what a ray does next is a bit in a set, not a branch to be
 * mispredicted.
 */

/* Boxes are entered this much sooner, to cover their own rounding and any handicap. */
#define BOX_MARGIN (1.0f - 4.0f * TOUCHING)

typedef struct {
    RayFloats origin[3], direction[3];
    RayFloats inverse[3]; /* -1 / direction, kept finite; the sign saves a load for each bound */
    RayInts axis[3];      /* the axes in turn, with the one nearest the direction last */
    RayFloats start[3];   /* the origin along those */
    RayFloats shear[2];   /* what turns the direction into the last of them */
    RayInts octant;       /* bit i is set where the direction falls along axis i */
} TreeRays;

/* What a ray has yet to visit, with the next on top: a node, or below 0 the leaf ~child. Eight
 * entries are moved at once, so there is room for as many on either side. Those below are DONE. */
#define BOTTOM 8
#define DONE 0 /* The first node is nobody's child. */
typedef struct {
    int child[BOTTOM + 7 * TREE_LEVELS + 8];
    int enters[BOTTOM + 7 * TREE_LEVELS + 8]; /* Floats from 0 up are in the order of their bits. */
} Stack;

/* The rays whose next visit is to a node, and those whose next is to a leaf. */
typedef struct {
    RaySet at_nodes, at_leaves;
} Turn;

typedef struct {
    TreeRays rays;
    Turn turn;
    RayInts next, height; /* what was taken off each stack, and the entries left on it */
    RayFloats distance;
    RayInts primitive;
    Stack stacks[RAYS];
} Search;

INLINE Float finite_inverse(const Float x)
{
    return -1.0f / (absolute(x) > 1e-20f ? x : (Float)(1e-20f));
}

/* A vector's components in turn, ending with z, y or x. */
INLINE Vector in_turn(const Vector v, const Mask ends_with_z, const Mask ends_with_y)
{
    return choose(ends_with_z, v,
                  choose(ends_with_y, vector3(v.z, v.x, v.y), vector3(v.y, v.z, v.x)));
}

INLINE void set_parts(RayFloats *parts, const int pack, const Vector v)
{
    parts[0].pack[pack] = v.x;
    parts[1].pack[pack] = v.y;
    parts[2].pack[pack] = v.z;
}

INLINE void set_rays(const Ray *ray, const Vector inverse, const int pack, TreeRays *rays)
{
    const Vector d = ray->direction;
    const Float x = absolute(d.x), y = absolute(d.y), z = absolute(d.z);
    const Mask along_z = (z >= x) & (z >= y), along_y = y >= x;
    set_parts(rays->origin, pack, ray->origin);
    set_parts(rays->direction, pack, d);
    set_parts(rays->inverse, pack, inverse);
    set_parts(rays->start, pack, in_turn(ray->origin, along_z, along_y));
    rays->octant.pack[pack] = flag(d.x < 0.0f, 1) | flag(d.y < 0.0f, 2) | flag(d.z < 0.0f, 4);
    const Vector turned = in_turn(d, along_z, along_y);
    const Float slope = in_turn(inverse, along_z, along_y).z;
    rays->shear[0].pack[pack] = turned.x * slope;
    rays->shear[1].pack[pack] = turned.y * slope;
#pragma unroll
    for (int axis = 0; axis < 3; axis++)
        rays->axis[axis].pack[pack] =
            along_z ? (Int)(axis) : (along_y ? (Int)((axis + 2) % 3) : (Int)((axis + 1) % 3));
}

/* Which rays cross a node's first box within their reach. */
INLINE Mask cross_first_box(__global const Node *node, const Vector o, const Vector inverse,
                            const Float reach)
{
    const Float origins[3] = {o.x, o.y, o.z}, inverses[3] = {inverse.x, inverse.y, inverse.z};
    Float enters = 0.0f, leaves = reach;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        const Float t_low = (origins[axis] - node->bounds[axis][0]) * inverses[axis];
        const Float t_high = (origins[axis] - node->bounds[axis][8]) * inverses[axis];
        enters = greater(lesser(t_low, t_high), enters);
        leaves = lesser(greater(t_low, t_high), leaves);
    }
    return enters * BOX_MARGIN <= leaves;
}

INLINE float8 lesser_eight(const float8 a, const float8 b) { return a < b ? a : b; }
INLINE float8 greater_eight(const float8 a, const float8 b) { return a > b ? a : b; }

/* Where one ray enters each of a node's boxes. Negative if it does not, within its reach. */
INLINE int8 crosses_box(__global const Node *node, const TreeRays *rays, const int ray,
                        const float reach)
{
    float8 enters = 0.0f, leaves = reach;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        const float origin = rays->origin[axis].ray[ray];
        const float inverse = rays->inverse[axis].ray[ray];
        const float8 t_low = (origin - load_eight(node->bounds[axis], 0)) * inverse;
        const float8 t_high = (origin - load_eight(node->bounds[axis], 1)) * inverse;
        enters = greater_eight(lesser_eight(t_low, t_high), enters);
        leaves = lesser_eight(greater_eight(t_high, t_low), leaves);
    }
    enters *= BOX_MARGIN;
    return as_int8(enters) | !(enters < leaves);
}

/* Which of a leaf's triangles one ray's line pierces.
 *
 * Space is sheared until the ray is an axis, and each edge is tested in the other two. Triangles
 * that share an edge compute exactly opposite values for it, so no ray slips between them (Woop,
 * Benthin and Wald 2013, "Watertight Ray/Triangle Intersection"). */
INLINE int8 pierces_triangle(__global const Leaf *leaf, const TreeRays *rays, const int ray)
{
    float8 x[3], y[3];
#pragma unroll
    for (int corner = 0; corner < 3; corner++) {
        float8 way[3]; /* from the corner to the origin */
#pragma unroll
        for (int i = 0; i < 3; i++)
            way[i] =
                rays->start[i].ray[ray] - load_eight(leaf->corners[corner], rays->axis[i].ray[ray]);
        x[corner] = way[0] + way[2] * rays->shear[0].ray[ray];
        y[corner] = way[1] + way[2] * rays->shear[1].ray[ray];
    }
    const float8 e0 = x[1] * y[2] - y[1] * x[2];
    const float8 e1 = x[2] * y[0] - y[2] * x[0];
    const float8 e2 = x[0] * y[1] - y[0] * x[1];
    const int8 none_below = lesser_eight(lesser_eight(e0, e1), e2) >= 0.0f;
    const int8 none_above = greater_eight(greater_eight(e0, e1), e2) <= 0.0f;
    return none_below ^ none_above; /* Both hold for a triangle with no area. */
}

/* Along one ray to the plane of each triangle, times its handicap. */
INLINE float8 plane_distances(__global const Leaf *leaf, const TreeRays *rays, const int ray)
{
    float8 height = 0.0f, rate = 0.0f;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        height += load_eight(leaf->planes, axis) * rays->origin[axis].ray[ray];
        rate += load_eight(leaf->planes, axis) * rays->direction[axis].ray[ray];
    }
    return (load_eight(leaf->planes, 3) - height) / rate * load_eight(leaf->handicap, 0);
}

INLINE int8 least_of_eight(int8 values)
{
    values = values < values.s45670123 ? values : values.s45670123;
    values = values < values.s23016745 ? values : values.s23016745;
    return values < values.s10325476 ? values : values.s10325476;
}

/* A leaf is as long as two nodes. */
INLINE void fetch_next(const World *world, const int next)
{
    __global const float *first =
        next < 0 ? world->leaves[~next].corners[0] : world->nodes[next].bounds[0];
    __global const float *second = first + (next < 0) * sizeof(Node) / sizeof(float);
#pragma unroll
    for (int line = 0; line < sizeof(Node) / sizeof(float); line += 16) {
        fetch_soon(first + line);
        fetch_soon(second + line);
    }
}

/* Put the `kept` ones of eight entries on a stack, in their order. Returns its new height. */
INLINE int push(Stack *stack, const int height, const int kept, const int8 child, const int8 enters,
                const bool is_shadow)
{
    store_ints(in_order(child, KEPT_FIRST[kept]), stack->child + height);
    if (!is_shadow)
        store_ints(in_order(enters, KEPT_FIRST[kept]), stack->enters + height);
    return height + count_bits(kept);
}

/* Of the top eight entries. One further down is seldom left, and only costs a visit. */
INLINE int drop_beyond(Stack *stack, const int height, const int8 distance)
{
    const int8 child = load_ints(stack->child + height - 8);
    const int8 enters = load_ints(stack->enters + height - 8);
    return push(stack, height - 8, bits_of(enters <= distance), child, enters, false);
}

INLINE void take_next(const World *world, const int ray, const int height, Search *search,
                      Turn *turn)
{
    const int next = search->stacks[ray].child[height - 1];
    search->height.ray[ray] = height - 1;
    search->next.ray[ray] = next;
    turn->at_nodes |= (RaySet)(next > DONE) << ray;
    turn->at_leaves |= (RaySet)(next < DONE) << ray;
    fetch_next(world, next);
}

/* Both visits return the height of the stack. A shadow ray takes boxes in any order. */
INLINE int visit_node(const World *world, const int ray, const bool is_shadow, Search *search)
{
    __global const Node *node = world->nodes + search->next.ray[ray];
    int8 enters = crosses_box(node, &search->rays, ray, search->distance.ray[ray]);
    int8 child = *(__global const int8 *)node->child;
    if (!is_shadow) {
        const uint far_to_near = node->order[search->rays.octant.ray[ray]];
        enters = in_order(enters, far_to_near);
        child = in_order(child, far_to_near);
    }
    return push(search->stacks + ray, search->height.ray[ray], bits_of(enters) ^ 255, child, enters,
                is_shadow);
}

INLINE int visit_leaf(const World *world, const int ray, const bool is_shadow, Search *search)
{
    __global const Leaf *leaf = world->leaves + ~search->next.ray[ray];
    const float8 t = plane_distances(leaf, &search->rays, ray);
    const int8 met =
        pierces_triangle(leaf, &search->rays, ray) & (t > 0.0f) & (t < search->distance.ray[ray]);
    const int height = search->height.ray[ray];
    if (!bits_of(met))
        return height;
    const int8 least = least_of_eight(met ? as_int8(t) : (int8)(INT_MAX));
    search->distance.ray[ray] = as_float(least.s0);
    search->primitive.ray[ray] = leaf->primitive[highest_bit(bits_of(met & (as_int8(t) == least)))];
    return is_shadow ? BOTTOM : drop_beyond(search->stacks + ray, height, least);
}

/* Have the rays of a pack start at a root, which has one box around all its triangles. */
INLINE void enter_tree(__global const Node *root_node, const Ray *ray, const Float reach,
                       const int pack, Search *search)
{
    const Vector d = ray->direction;
    const Vector inverse = vector3(finite_inverse(d.x), finite_inverse(d.y), finite_inverse(d.z));
    const Mask enters = (reach > 0.0f) & cross_first_box(root_node, ray->origin, inverse, reach);
    const RaySet entering = (RaySet)lanes_of(enters) << pack * LANES;
    set_rays(ray, inverse, pack, &search->rays);
    search->distance.pack[pack] = reach;
    search->height.pack[pack] = BOTTOM;
    search->next.pack[pack] = root_node->child[0];
    search->turn.at_nodes |= root_node->child[0] >= 0 ? entering : 0;
    search->turn.at_leaves |= root_node->child[0] >= 0 ? 0 : entering;
}

/* Lower `distance` and set `primitive` where a ray meets a nearer triangle. Each box is opened at
 * most once, so the loop ends for any ray. */
INLINE void search_tree(const World *world, const bool is_shadow, Search *search)
{
    Turn now = search->turn;
    for (RaySet rays = now.at_nodes | now.at_leaves; rays;) {
        Stack *stack = search->stacks + take_ray(&rays);
        store_ints(DONE, stack->child);
        if (!is_shadow)
            store_ints(0, stack->enters);
    }
    while (now.at_nodes | now.at_leaves) {
        Turn next = {0, 0};
        while (now.at_nodes) {
            const int ray = take_ray(&now.at_nodes);
            take_next(world, ray, visit_node(world, ray, is_shadow, search), search, &next);
        }
        while (now.at_leaves) {
            const int ray = take_ray(&now.at_leaves);
            take_next(world, ray, visit_leaf(world, ray, is_shadow, search), search, &next);
        }
        now = next;
    }
}

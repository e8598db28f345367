/* How surfaces scatter. `direction` is that of the arriving ray, and `normal` is on its side. */

typedef struct {
    Vector direction;
    Vector weight;
    Float pdf_solid_angle; /* infinite at mirrors and glass */
    Mask transmitted;
    Float index_change; /* the refractive index afterwards over that before */
} Scatter;

INLINE Float matte_pdf(const Vector normal, const Vector leaving)
{
    return greater(dot3(normal, leaving), 0.0f) * M_1_PI_F;
}

INLINE Vector reflect(const Vector direction, const Vector normal)
{
    return add_scaled(direction, normal, -2.0f * dot3(direction, normal));
}

/* The share that a smooth boundary reflects, and the refracted cosine. */
INLINE Float fresnel(const Float cos_in, const Float ior, Float *refracted_cosine)
{
    /* Written so that nothing cancels at grazing angles when ior is near 1. */
    const Float scaled_squared = fused(cos_in, cos_in, (ior - 1.0f) * (ior + 1.0f));
    const Float cos_out = root(greater(scaled_squared, 0.0f)) / ior;
    const Float perpendicular = (cos_in - ior * cos_out) / (cos_in + ior * cos_out);
    const Float parallel = (ior * cos_in - cos_out) / (ior * cos_in + cos_out);
    *refracted_cosine = cos_out;
    return cos_out > 0.0f ? 0.5f * (perpendicular * perpendicular + parallel * parallel)
                          : (Float)(1.0f);
}

/* Turn reflections into refractions, in the lanes of glass that choose to. */
INLINE void scatter_glass(const Mask is_glass, const Four transmittance_ior, const Vector direction,
                          const Vector normal, const Uniforms *u, Scatter *out)
{
    const Float ior = transmittance_ior.w, inverse = 1.0f / ior;
    const Float cos_in = -dot3(direction, normal);
    Float cos_out;
    const Mask through = is_glass & (u->slot[SLOT_FRESNEL] >= fresnel(cos_in, ior, &cos_out));
    const Vector along_surface = add_scaled(direction, normal, cos_in);
    const Vector refracted = add_scaled(scale(along_surface, inverse), normal, -cos_out);
    out->direction = choose(through, refracted, out->direction);
    out->weight = choose(through, xyz(transmittance_ior), out->weight);
    out->transmitted = through;
    out->index_change = through ? ior : out->index_change;
}

/* Choose how each path goes on. At a black surface the weight is 0. */
INLINE Scatter scatter(const World *world, const Int side, const Int kind, const Vector reflectance,
                       const Vector direction, const Vector normal, const Uniforms *u)
{
    Scatter out = {direction, choose(kind == MATERIAL_BLACK, grey(0.0f), reflectance),
                   (Float)(INFINITY), NO_LANES, (Float)(1.0f)};
    const Mask is_matte = kind == MATERIAL_MATTE, is_glass = kind == MATERIAL_GLASS;
    if (any_of(is_glass | (kind == MATERIAL_MIRROR))) {
        out.direction = reflect(direction, normal);
        if (any_of(is_glass))
            scatter_glass(is_glass, GATHER(world->sides, side, transmittance), direction, normal, u,
                          &out);
        out.direction = normalize3(out.direction);
    }
    if (any_of(is_matte)) {
        const Vector v = sample_cosine(u->slot[SLOT_SCATTER_RADIUS], u->slot[SLOT_SCATTER_ANGLE]);
        out.direction = choose(is_matte, world_from_local(normal, v), out.direction);
        out.pdf_solid_angle = is_matte ? v.z * M_1_PI_F : out.pdf_solid_angle;
    }
    return out;
}

/* Random numbers that depend only on the seed and on what they are for. */

typedef struct {
    Uint w0, w1, w2, w3;
} Block;

/* Philox4x32-10. */
INLINE Block philox(Block c, uint k0, uint k1)
{
#pragma unroll
    for (int i = 0; i < 10; i++) {
        Block next;
        next.w0 = multiply_wide(c.w2, 0xCD9E8D57u, &next.w1) ^ c.w1 ^ k0;
        next.w2 = multiply_wide(c.w0, 0xD2511F53u, &next.w3) ^ c.w3 ^ k1;
        c = next;
        k0 += 0x9E3779B9u;
        k1 += 0xBB67AE85u;
    }
    return c;
}

INLINE Float uniform_of(const Uint word)
{
    return to_Float(as_Int(word >> (32 - UNIFORM_BITS))) * (1.0f / (1 << UNIFORM_BITS));
}

typedef struct {
    Float slot[SLOTS_PER_STAGE];
} Uniforms;

/* The numbers of one stage: 0 is the start of a path, and 1 + k is bounce k's. */
INLINE Uniforms stage_uniforms(__global const Orders *orders, const Uint pixel, const Uint sample,
                               const Int stage)
{
    const int blocks = SLOTS_PER_STAGE / SLOTS_PER_BLOCK;
    Uniforms u;
#pragma unroll
    for (int b = 0; b < blocks; b++) {
        const Block counter = {pixel, sample, as_Uint(stage * blocks + b), (Uint)(orders->kind)};
        const Block words = philox(counter, orders->seed[0], orders->seed[1]);
        u.slot[SLOTS_PER_BLOCK * b + 0] = uniform_of(words.w0);
        u.slot[SLOTS_PER_BLOCK * b + 1] = uniform_of(words.w1);
        u.slot[SLOTS_PER_BLOCK * b + 2] = uniform_of(words.w2);
        u.slot[SLOTS_PER_BLOCK * b + 3] = uniform_of(words.w3);
    }
    return u;
}

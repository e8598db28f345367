/* The lane types. One instruction serves LANES paths at once: 1 on a GPU, 8 or 16 on a CPU.
 *
 * A branch is a Mask and `?:`, and a block is skipped when no lane needs it. A true comparison is
 * 1 for one lane and -1 for several, so masks meet only `&`, `|`, `!`, `?:` and the helpers here.
 *
 * PoCL calls OpenCL's built-in functions without inlining them, and spills every vector register
 * to do so. The hot ones are therefore written here with operators, or as x86 instructions. No
 * other file knows what it is built for.
 */

/* Only `fused` fuses, so one expression rounds alike wherever it is inlined. */
#pragma OPENCL FP_CONTRACT OFF

#define INLINE static inline __attribute__((always_inline))

/* PoCL compiles three copies of a kernel's body, but one of a function that stands apart. */
#ifdef __AVX__
#define APART static __attribute__((noinline))
#else
#define APART INLINE
#endif

#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)

#if LANES == 1
#define WIDE(name) name
#elif LANES == 8
#define WIDE(name) PASTE(name, 8)
#define WordPairs ulong4
#else
#define WIDE(name) PASTE(name, 16)
#define WordPairs ulong8
#endif

typedef WIDE(float) Float;
typedef WIDE(int) Int;
typedef WIDE(uint) Uint;
typedef WIDE(int) Mask;

#define to_Float WIDE(convert_float)
#define to_Int WIDE(convert_int)
#define as_Float WIDE(as_float)
#define as_Int WIDE(as_int)
#define as_Uint WIDE(as_uint)

/* The lanes as one value, or one by one. */
typedef union {
    Float all;
    float lane[LANES];
} Floats;
typedef union {
    Int all;
    int lane[LANES];
} Ints;
typedef union {
    Uint all;
    uint lane[LANES];
} Uints;

#define NO_LANES ((Mask)(0))

/* A pack is LANES paths. A work item on a CPU follows several, so that one's work fills the waits
 * of another. */
#define RAYS (LANES == 1 ? 1 : 64)
#define PACKS (RAYS / LANES)

/* A value for each ray of those packs, and a bit for each. */
typedef union {
    Float pack[PACKS];
    float ray[RAYS];
} RayFloats;
typedef union {
    Int pack[PACKS];
    int ray[RAYS];
} RayInts;
#if LANES == 1
typedef uint RaySet;
#else
typedef ulong RaySet;
#endif

/* Bit i is set where element i of the mask is. */
INLINE int bits_of(const int8 mask)
{
#ifdef __AVX__
    return __builtin_ia32_movmskps256(as_float8(mask));
#else
    const int8 bits = mask & (int8)(1, 2, 4, 8, 16, 32, 64, 128);
    const int4 four = bits.lo | bits.hi;
    return four.x | four.y | four.z | four.w;
#endif
}

INLINE int highest_bit(const int bits)
{
#ifdef __AVX__
    return 31 - __builtin_clz(bits);
#else
    return 31 - clz(bits);
#endif
}

/* Take one ray out of a set, and say which. */
INLINE int take_ray(RaySet *rays)
{
#ifdef __AVX__
    const int ray = __builtin_ctzl(*rays);
#else
    const int ray = 8 * sizeof(RaySet) - 1 - clz(*rays & -*rays);
#endif
    *rays &= *rays - 1;
    return ray;
}

/* Bit i is set where lane i of the mask is. */
INLINE int lanes_of(const Mask mask)
{
#if LANES == 1
    return mask != 0;
#elif LANES == 8
    return bits_of(mask);
#else
    return bits_of(mask.lo) | bits_of(mask.hi) << 8;
#endif
}

INLINE bool any_of(const Mask mask) { return lanes_of(mask); }

INLINE uint fetch_and_add(__global uint *word, const uint addend)
{
#ifdef __AVX__
    return __sync_fetch_and_add(word, addend);
#else
    return atomic_add(word, addend);
#endif
}

/* Have this address on its way to the cache. A GPU hides that wait by itself. */
INLINE void fetch_soon(__global const float *first)
{
#ifdef __AVX__
    __builtin_prefetch((const char *)(size_t)first);
#endif
}

INLINE Float root(const Float x)
{
#if defined(__AVX__) && LANES == 8
    return __builtin_ia32_sqrtps256(x);
#elif defined(__AVX__) && LANES == 16
    return (Float)(__builtin_ia32_sqrtps256(x.lo), __builtin_ia32_sqrtps256(x.hi));
#else
    return sqrt(x);
#endif
}

/* a * b + c, in one rounding where the device can. */
INLINE Float fused(const Float a, const Float b, const Float c)
{
#pragma OPENCL FP_CONTRACT ON
    return a * b + c;
}

/* The high half of each 64-bit product, and the low half. */
INLINE Uint multiply_wide(const Uint a, const uint b, Uint *low)
{
#if LANES == 1
    *low = a * b;
    return mul_hi(a, b);
#else
    const WordPairs pairs = PASTE(as_, WordPairs)(a), bottom = 0xFFFFFFFFul;
    const WordPairs even = (pairs & bottom) * (ulong)b, odd = (pairs >> 32) * (ulong)b;
    const Mask is_even = as_Int(bottom);
    *low = is_even ? as_Uint(even) : as_Uint(odd << 32);
    return is_even ? as_Uint(even >> 32) : as_Uint(odd);
#endif
}

INLINE Float absolute(const Float x) { return as_Float(as_Int(x) & 0x7FFFFFFF); }

/* These give b where either is NaN. */
INLINE Float lesser(const Float a, const Float b) { return a < b ? a : b; }
INLINE Float greater(const Float a, const Float b) { return a > b ? a : b; }

/* `value` where the mask is set, and 0 elsewhere. */
INLINE Int flag(const Mask mask, const int value) { return mask ? (Int)(value) : (Int)(0); }

/* The whole number at or below x. */
INLINE Int round_down(const Float x) { return to_Int(x) - flag(x < to_Float(to_Int(x)), 1); }

/* Floats 8 i to 8 i + 7 of a table's row, which must be aligned to them. */
INLINE float8 load_eight(__global const float *row, const int i)
{
    return ((__global const float8 *)row)[i];
}

INLINE float8 load_unaligned(__global const float *first)
{
#ifdef __AVX__
    typedef float8 __attribute__((aligned(4))) Unaligned;
    return *(__global const Unaligned *)first;
#else
    return vload8(0, first);
#endif
}

INLINE int8 load_ints(const int *first)
{
#ifdef __AVX__
    typedef int8 __attribute__((aligned(4))) Unaligned;
    return *(const Unaligned *)first;
#else
    return vload8(0, first);
#endif
}

INLINE void store_ints(const int8 values, int *first)
{
#ifdef __AVX__
    typedef int8 __attribute__((aligned(4))) Unaligned;
    *(Unaligned *)first = values;
#else
    vstore8(values, 0, first);
#endif
}

/* Element i is the one that bits 3 i to 3 i + 2 of `order` name. */
INLINE int8 in_order(const int8 values, const uint order)
{
    const uint8 places = (uint8)(order) >> (uint8)(0, 3, 6, 9, 12, 15, 18, 21);
#ifdef __AVX2__
    return __builtin_ia32_permvarsi256(values, as_int8(places));
#else
    return shuffle(values, places);
#endif
}

INLINE int count_bits(const int bits)
{
#ifdef __AVX__
    return __builtin_popcount(bits);
#else
    return popcount(bits);
#endif
}

typedef struct {
    Float x, y, z, w;
} Four;

/* Four stored floats in every lane. */
INLINE Four spread_four(__global const float *v)
{
    const Four four = {(Float)(v[0]), (Float)(v[1]), (Float)(v[2]), (Float)(v[3])};
    return four;
}

/* For each lane, the four floats at first[index * stride]. */
INLINE Four gather_four(__global const float4 *first, const uint stride, const Int index)
{
    const Uints places = {as_Uint(index) * stride};
#define ROW(i) first[places.lane[i]]
#if LANES == 1
    const Four four = {ROW(0).x, ROW(0).y, ROW(0).z, ROW(0).w};
#else
    /* A 4 x 4 transpose within each four lanes, which is how vector units shuffle fastest. */
#if LANES == 8
#define ROWS(i) (Float)(ROW(i), ROW(i + 4))
#define ZIP(a, b, m, n, o, p) (Float)(a.m, b.m, a.n, b.n, a.o, b.o, a.p, b.p)
#define LOW(a, b) ZIP(a, b, s0, s1, s4, s5)
#define HIGH(a, b) ZIP(a, b, s2, s3, s6, s7)
#else
#define ROWS(i) (Float)(ROW(i), ROW(i + 4), ROW(i + 8), ROW(i + 12))
#define ZIP(a, b, m, n, o, p) (float8)(a.m, b.m, a.n, b.n, a.o, b.o, a.p, b.p)
#define LOW(a, b) (Float)(ZIP(a, b, s0, s1, s4, s5), ZIP(a, b, s8, s9, sc, sd))
#define HIGH(a, b) (Float)(ZIP(a, b, s2, s3, s6, s7), ZIP(a, b, sa, sb, se, sf))
#endif
    const Float r0 = ROWS(0), r1 = ROWS(1), r2 = ROWS(2), r3 = ROWS(3);
    const Float xy02 = LOW(r0, r2), xy13 = LOW(r1, r3), zw02 = HIGH(r0, r2), zw13 = HIGH(r1, r3);
    const Four four = {LOW(xy02, xy13), HIGH(xy02, xy13), LOW(zw02, zw13), HIGH(zw02, zw13)};
#endif
    return four;
}

/* For each lane, four words of table[index] from `field` on, which must be aligned to them. */
#define GATHER(table, index, field)                                                                \
    gather_four((__global const float4 *)&(table)->field, sizeof(*(table)) / sizeof(float4), index)

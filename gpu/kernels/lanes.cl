/* The lane types. One work item follows LANES paths at once: 1 on a GPU, 8 or 16 on a CPU.
 *
 * A branch is a Mask and `?:`, and a block is skipped when no lane needs it. A true comparison is
 * 1 for one lane and -1 for several, so masks meet only `&`, `|`, `!`, `?:` and the helpers here.
 */

/* Only an explicit fma() fuses, so one expression rounds alike wherever it is inlined. */
#pragma OPENCL FP_CONTRACT OFF

#define INLINE static inline __attribute__((always_inline))
#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)

#if LANES == 1
#define WIDE(name) name
#define load_lanes(array) ((array)[0])
#define store_lanes(value, array) ((array)[0] = (value))
#define EACH_LANE(f) f(0)
#else
#define WIDE(name) PASTE(name, LANES)
#define load_lanes(array) WIDE(vload)(0, array)
#define store_lanes(value, array) WIDE(vstore)(value, 0, array)
#define EIGHT_LANES(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)
#if LANES == 8
#define EACH_LANE(f) EIGHT_LANES(f)
#else
#define EACH_LANE(f) EIGHT_LANES(f), f(8), f(9), f(10), f(11), f(12), f(13), f(14), f(15)
#endif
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

#define NO_LANES ((Mask)(0))

INLINE bool any_of(const Mask mask)
{
#if LANES == 1
    return mask;
#else
    return any(mask);
#endif
}

/* `value` where the mask is set, and 0 elsewhere. */
INLINE Int flag(const Mask mask, const int value) { return mask ? (Int)(value) : (Int)(0); }

/* Unlike fmin and fmax these are one instruction. They give b where either is NaN. */
INLINE Float lesser(const Float a, const Float b) { return a < b ? a : b; }
INLINE Float greater(const Float a, const Float b) { return a > b ? a : b; }

typedef struct {
    Float x, y, z, w;
} Four;

/* For each lane, the four floats that start at first[index * stride]. */
INLINE Four gather_four(__global const float *first, const int stride, const Int index)
{
    int indices[LANES];
    store_lanes(index, indices);
#define ROW(lane) vload4(0, first + (size_t)indices[lane] * stride)
#define X(lane) ROW(lane).x
#define Y(lane) ROW(lane).y
#define Z(lane) ROW(lane).z
#define W(lane) ROW(lane).w
    const Four four = {(Float)(EACH_LANE(X)), (Float)(EACH_LANE(Y)), (Float)(EACH_LANE(Z)),
                       (Float)(EACH_LANE(W))};
#undef ROW
#undef X
#undef Y
#undef Z
#undef W
    return four;
}

/* For each lane, four floats of table[index], from `field` on. */
#define GATHER(table, index, field) \
    gather_four((__global const float *)&(table)->field, sizeof(*(table)) / sizeof(float), index)

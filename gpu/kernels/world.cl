/* The tables of one scene. The host defines their rows (layout.py) and fills them (tables.py). */

typedef struct {
    __global const Settings *settings;
    __global const View *view;
    __global const Primitive *primitives;
    __global const Side *sides;
    __global const Lamp *lamps;
    __global const Sphere *spheres;
    __global const Flat *flats; /* the quads, then the discs */
    __global const Box *boxes;
    __global const Node *nodes;
    __global const Leaf *leaves;
} World;

/* A kernel cannot take a struct of pointers, so it takes them one by one. */
#define WORLD_PARAMETERS                                                                           \
    __global const Settings *settings, __global const View *view,                                  \
        __global const Primitive *primitives, __global const Side *sides,                          \
        __global const Lamp *lamps, __global const Sphere *spheres, __global const Flat *flats,    \
        __global const Box *boxes, __global const Node *nodes, __global const Leaf *leaves
#define WORLD_ARGUMENTS                                                                            \
    {settings, view, primitives, sides, lamps, spheres, flats, boxes, nodes, leaves}

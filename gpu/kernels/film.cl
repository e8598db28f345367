/* Tasks, and their sums.
 *
 * A task is a run of consecutive samples of one pixel, or of one light path's number. One lane sums
 * it from first to last, so no bit of the sum depends on what the other lanes, work items or
 * launches do.
 *
 * With one sample a task the results are single paths, and with a log they are written out step by
 * step. So the twin comparison sees the very code that renders.
 */

typedef struct {
    __global Launch *launch;
    __global const Task *tasks;
    __global Result *results;
    __global Spot *spots; /* where each task's photon lies */
    __global State *states;
} Work;

#define WORK_PARAMETERS                                                                            \
    __global Launch *launch, __global const Task *tasks, __global Result *results,                 \
        __global Spot *spots, __global State *states

/* Where each lane stands in its task. Lanes change tasks one at a time. */
typedef struct {
    Ints task; /* -1 for none */
    Uints pixel, sample, end;
    Floats column, row;
    Floats radiance[3], extra[3];
    Uints event_hash;
    Ints steps;
} Progress;

INLINE void hand_in(const Progress *at, const int lane, const Floats *ray, const bool stores,
                    const Work *work)
{
    __global Result *result = work->results + at->task.lane[lane];
    for (int axis = 0; axis < 3; axis++) {
        result->radiance[axis] = at->radiance[axis].lane[lane];
        result->extra[axis] = at->extra[axis].lane[lane];
        if (stores) {
            work->spots[at->task.lane[lane]].position[axis] = ray[axis].lane[lane];
            work->spots[at->task.lane[lane]].normal[axis] = ray[3 + axis].lane[lane];
            work->spots[at->task.lane[lane]].arrival[axis] = ray[6 + axis].lane[lane];
        }
    }
    result->event_hash = at->event_hash.lane[lane];
    result->steps = at->steps.lane[lane];
}

INLINE void take_on(Progress *at, const int lane, __global const Task *task, const uint width)
{
    at->pixel.lane[lane] = task->pixel;
    at->sample.lane[lane] = task->first_sample;
    at->end.lane[lane] = task->first_sample + task->samples;
    at->column.lane[lane] = task->pixel % width;
    at->row.lane[lane] = task->pixel / width;
    for (int channel = 0; channel < 3; channel++)
        at->radiance[channel].lane[lane] = at->extra[channel].lane[lane] = 0.0f;
    at->event_hash.lane[lane] = at->steps.lane[lane] = 0;
}

INLINE void add_where(const Mask mask, const Vector value, Floats *sum)
{
    sum[0].all += mask ? value.x : (Float)(0.0f);
    sum[1].all += mask ? value.y : (Float)(0.0f);
    sum[2].all += mask ? value.z : (Float)(0.0f);
}

/* Count one step in every lane, and add the paths that it ended to their sums. */
INLINE void tally(Progress *at, const Path *path, const Mask ended, const bool has_extra)
{
    add_where(ended, path->radiance, at->radiance);
    if (has_extra)
        add_where(ended, path->extra, at->extra);
    at->sample.all += as_Uint(flag(ended, 1));
    at->event_hash.all = (at->event_hash.all ^ as_Uint(path->event)) * HASH_PRIME;
    at->steps.all += 1;
}

/* Write the `chosen` lanes' paths to their tasks' places in the log, in the order of a State. */
INLINE void log_states(const Progress *at, const Mask chosen, const Path *path, const Work *work)
{
#define PARTS(v)                                                                                   \
    {v.x}, {v.y}, { v.z }
    const Floats fields[sizeof(State) / sizeof(float)] = {PARTS(path->ray.origin),
                                                          PARTS(path->ray.direction),
                                                          {path->ray.reach},
                                                          PARTS(path->throughput),
                                                          {path->pdf_solid_angle},
                                                          {path->roulette_scale},
                                                          PARTS(path->radiance),
                                                          PARTS(path->extra),
                                                          {path->landing.x},
                                                          {path->landing.y},
                                                          {path->crossing.x},
                                                          {path->crossing.y},
                                                          {path->time},
                                                          {as_Float(path->shut_above)},
                                                          {as_Float(path->shut_below)},
                                                          {as_Float(path->bounces)},
                                                          {as_Float(path->event)}};
    const Ints is_chosen = {chosen};
    for (int lane = 0; lane < LANES; lane++) {
        __global const Task *task = work->tasks + at->task.lane[lane];
        if (!is_chosen.lane[lane] || at->steps.lane[lane] >= task->states)
            continue;
        __global int *state =
            (__global int *)(work->states + task->first_state + at->steps.lane[lane]);
        for (int field = 0; field < sizeof(State) / sizeof(float); field++)
            state[field] = as_int(fields[field].lane[lane]);
    }
}

/* The kernel: sums of camera paths.
 *
 * A task is a run of consecutive samples of one pixel. One lane sums it from first to last, so no
 * bit of the sum depends on what the other lanes, work items or launches do. A lane whose path ends
 * starts its next sample at once, and after the last one takes the work item's next task.
 *
 * With one sample a task the results are single paths, and with a log they are written out step by
 * step. So the twin comparison sees the very code that renders.
 */

/* Where each lane stands in its task. Arrays, since lanes change tasks one at a time. */
typedef struct {
    int task[LANES]; /* -1 for none */
    uint pixel[LANES], sample[LANES], end[LANES];
    float column[LANES], row[LANES];
    float sum[3][LANES];
    uint event_hash[LANES];
    int steps[LANES];
} Progress;

INLINE void hand_in(const Progress *at, const int lane, __global Result *results)
{
    __global Result *result = results + at->task[lane];
    for (int channel = 0; channel < 3; channel++)
        result->radiance[channel] = at->sum[channel][lane];
    result->event_hash = at->event_hash[lane];
    result->steps = at->steps[lane];
}

INLINE void take_on(Progress *at, const int lane, __global const Task *task, const uint width)
{
    at->pixel[lane] = task->pixel;
    at->sample[lane] = task->first_sample;
    at->end[lane] = task->first_sample + task->samples;
    at->column[lane] = task->pixel % width;
    at->row[lane] = task->pixel / width;
    at->sum[0][lane] = at->sum[1][lane] = at->sum[2][lane] = 0.0f;
    at->event_hash[lane] = at->steps[lane] = 0;
}

/* Count one step in every lane, and add the paths that it ended to their sums. */
INLINE void tally(Progress *at, const Path *path, const Mask ended)
{
    const Vector radiance = choose(ended, path->radiance, grey(0.0f));
    store_lanes(load_lanes(at->sum[0]) + radiance.x, at->sum[0]);
    store_lanes(load_lanes(at->sum[1]) + radiance.y, at->sum[1]);
    store_lanes(load_lanes(at->sum[2]) + radiance.z, at->sum[2]);
    store_lanes(load_lanes(at->sample) + as_Uint(flag(ended, 1)), at->sample);
    store_lanes((load_lanes(at->event_hash) ^ as_Uint(path->event)) * HASH_PRIME, at->event_hash);
    store_lanes(load_lanes(at->steps) + 1, at->steps);
}

/* Write the `chosen` lanes' paths to their tasks' places in the log, in the order of a State. */
INLINE void log_states(const Progress *at, const Mask chosen, const Path *path,
                       __global const Task *tasks, __global State *states)
{
    const Ray *ray = &path->ray;
    const Float fields[sizeof(State) / sizeof(float)] = {
        ray->origin.x, ray->origin.y, ray->origin.z,
        ray->direction.x, ray->direction.y, ray->direction.z, ray->reach,
        path->throughput.x, path->throughput.y, path->throughput.z,
        path->pdf_solid_angle, path->index_ratio,
        path->radiance.x, path->radiance.y, path->radiance.z,
        as_Float(path->bounces), as_Float(path->event)};
    int is_chosen[LANES];
    store_lanes(chosen, is_chosen);
    for (int field = 0; field < sizeof(State) / sizeof(float); field++) {
        int words[LANES];
        store_lanes(as_Int(fields[field]), words);
        for (int lane = 0; lane < LANES; lane++) {
            __global const Task *task = tasks + max(at->task[lane], 0);
            if (is_chosen[lane] && at->steps[lane] < task->states)
                ((__global int *)(states + task->first_state + at->steps[lane]))[field] = words[lane];
        }
    }
}

/* Every path ends after max_bounces whatever its numbers are, so the loop is bounded. */
__kernel void trace_tasks(__global const Settings *settings, __global const View *view,
                          __global const Primitive *primitives, __global const Side *sides,
                          __global const Lamp *lamps, __global const Sphere *spheres,
                          __global const Flat *flats, __global const Box *boxes,
                          __global const Node *nodes, __global const Leaf *leaves,
                          __global const Launch *launch, __global const Task *tasks,
                          __global Result *results, __global State *states)
{
    const World world = {settings, view, primitives, sides, lamps, spheres, flats, boxes, nodes, leaves};
    int next_task = get_global_id(0) * launch->tasks_per_item;
    const int end_task = min(next_task + launch->tasks_per_item, launch->task_count);
    Progress at = {{0}};
    store_lanes((Int)(-1), at.task);
    Path path = {{{0.0f}}};
    Mask between_tasks = !NO_LANES;

    for (;;) {
        if (any_of(between_tasks)) {
            for (int lane = 0; lane < LANES; lane++) {
                if (at.sample[lane] != at.end[lane])
                    continue;
                if (at.task[lane] >= 0)
                    hand_in(&at, lane, results);
                at.task[lane] = next_task < end_task ? next_task++ : -1;
                if (at.task[lane] >= 0)
                    take_on(&at, lane, tasks + at.task[lane], view->width);
            }
        }
        const Mask busy = load_lanes(at.task) >= 0;
        if (!any_of(busy))
            return;

        const Uint pixel = load_lanes(at.pixel), sample = load_lanes(at.sample);
        const Mask fresh = busy & !is_alive(&path);
        if (any_of(fresh)) {
            const Uniforms u = stage_uniforms(launch->seed, pixel, sample, 0);
            start_paths(fresh, camera_ray(view, load_lanes(at.column), load_lanes(at.row), &u), &path);
            if (launch->logging)
                log_states(&at, fresh, &path, tasks, states);
        }

        const Uniforms u = stage_uniforms(launch->seed, pixel, sample, 1 + path.bounces);
        advance(&world, &u, &path);
        const Mask ended = busy & !is_alive(&path);
        tally(&at, &path, ended);
        if (launch->logging)
            log_states(&at, busy, &path, tasks, states);
        between_tasks = ended & (load_lanes(at.sample) == load_lanes(at.end));
    }
}

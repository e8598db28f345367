/* The kernel: sums of camera paths.
 *
 * A task is a run of consecutive samples of one pixel. One lane sums it from first to last, so no
 * bit of the sum depends on what the other lanes, work items or launches do. A lane whose path ends
 * starts its next sample at once, and after the last one takes the work item's next task.
 *
 * With one sample a task the results are single paths, and with a log they are written out step by
 * step. So the twin comparison sees the very code that renders.
 */

/* Where each lane stands in its task. Lanes change tasks one at a time. */
typedef struct {
    Ints task; /* -1 for none */
    Uints pixel, sample, end;
    Floats column, row;
    Floats sum[3];
    Uints event_hash;
    Ints steps;
} Progress;

INLINE void hand_in(const Progress *at, const int lane, __global Result *results)
{
    __global Result *result = results + at->task.lane[lane];
    for (int channel = 0; channel < 3; channel++)
        result->radiance[channel] = at->sum[channel].lane[lane];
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
    at->sum[0].lane[lane] = at->sum[1].lane[lane] = at->sum[2].lane[lane] = 0.0f;
    at->event_hash.lane[lane] = at->steps.lane[lane] = 0;
}

/* Count one step in every lane, and add the paths that it ended to their sums. */
INLINE void tally(Progress *at, const Path *path, const Mask ended)
{
    const Vector radiance = choose(ended, path->radiance, grey(0.0f));
    at->sum[0].all += radiance.x;
    at->sum[1].all += radiance.y;
    at->sum[2].all += radiance.z;
    at->sample.all += as_Uint(flag(ended, 1));
    at->event_hash.all = (at->event_hash.all ^ as_Uint(path->event)) * HASH_PRIME;
    at->steps.all += 1;
}

/* Write the `chosen` lanes' paths to their tasks' places in the log, in the order of a State. */
INLINE void log_states(const Progress *at, const Mask chosen, const Path *path,
                       __global const Task *tasks, __global State *states)
{
    const Ray *ray = &path->ray;
    const Float fields[sizeof(State) / sizeof(float)] = {ray->origin.x,
                                                         ray->origin.y,
                                                         ray->origin.z,
                                                         ray->direction.x,
                                                         ray->direction.y,
                                                         ray->direction.z,
                                                         ray->reach,
                                                         path->throughput.x,
                                                         path->throughput.y,
                                                         path->throughput.z,
                                                         path->pdf_solid_angle,
                                                         path->index_ratio,
                                                         path->radiance.x,
                                                         path->radiance.y,
                                                         path->radiance.z,
                                                         as_Float(path->bounces),
                                                         as_Float(path->event)};
    const Ints is_chosen = {chosen};
    for (int field = 0; field < sizeof(State) / sizeof(float); field++) {
        const Ints words = {as_Int(fields[field])};
        for (int lane = 0; lane < LANES; lane++) {
            __global const Task *task = tasks + at->task.lane[lane];
            if (is_chosen.lane[lane] && at->steps.lane[lane] < task->states)
                ((__global int *)(states + task->first_state + at->steps.lane[lane]))[field] =
                    words.lane[lane];
        }
    }
}

/* Every path ends after max_bounces whatever its numbers are, so the loop is bounded. */
__kernel void trace_tasks(WORLD_PARAMETERS, __global const Launch *launch,
                          __global const Task *tasks, __global Result *results,
                          __global State *states)
{
    const World world = WORLD_ARGUMENTS;
    int next_task = get_global_id(0) * launch->tasks_per_item;
    const int end_task = min(next_task + launch->tasks_per_item, launch->task_count);
    Progress at = {{(Int)(-1)}};
    Path path = {{{0.0f}}};
    Mask between_tasks = !NO_LANES;

    for (;;) {
        if (any_of(between_tasks)) {
            for (int lane = 0; lane < LANES; lane++) {
                if (at.sample.lane[lane] != at.end.lane[lane])
                    continue;
                if (at.task.lane[lane] >= 0)
                    hand_in(&at, lane, results);
                at.task.lane[lane] = next_task < end_task ? next_task++ : -1;
                if (at.task.lane[lane] >= 0)
                    take_on(&at, lane, tasks + at.task.lane[lane], view->width);
            }
        }
        const Mask busy = at.task.all >= 0;
        if (!any_of(busy))
            return;

        const Uint pixel = at.pixel.all, sample = at.sample.all;
        const Mask fresh = busy & !is_alive(&path);
        if (any_of(fresh)) {
            const Uniforms u = stage_uniforms(launch->seed, pixel, sample, 0);
            start_paths(fresh, camera_ray(view, at.column.all, at.row.all, &u), &path);
            if (launch->logging)
                log_states(&at, fresh, &path, tasks, states);
        }

        const Uniforms u = stage_uniforms(launch->seed, pixel, sample, 1 + path.bounces);
        advance(&world, &u, &path);
        const Mask ended = busy & !is_alive(&path);
        tally(&at, &path, ended);
        if (launch->logging)
            log_states(&at, busy, &path, tasks, states);
        between_tasks = ended & (at.sample.all == at.end.all);
    }
}

/* The kernels: packs of paths, taken through their steps.
 *
 * A lane whose path ends starts its next sample at once, and after the last one takes the work
 * item's next task.
 */

/* The start of each lane's next sample. Few lanes are fresh at once, and the others may as well
 * work ahead: that halves the times that camera rays are made. */
typedef struct {
    CameraStart start;
    Mask is_ready;
} Ahead;

INLINE void start_camera_paths(const World *world, const Flight *flight, const Progress *at,
                               const Mask fresh, Ahead *ahead, Path *path)
{
    if (any_of(fresh & !ahead->is_ready)) {
        const Uint sample = at->sample.all + as_Uint(flag(!fresh, 1));
        const Uniforms u = stage_uniforms(flight->orders, at->pixel.all, sample, 0);
        ahead->start = camera_start(*world, flight, at->column.all, at->row.all, &u);
        ahead->is_ready = !NO_LANES;
    }
    ahead->is_ready &= !fresh;
    restart(fresh, ahead->start.ray, grey(ahead->start.weight), 1.0f, SKY_PRIMITIVE, path);
    set_time(fresh, &ahead->start.instant, path);
}

INLINE void start_lamps_or_files(World world, const Flight *flight, const Progress *at,
                                 const Mask fresh, Path *path)
{
    const bool is_file_ray = flight->orders->kind == PATH_RAY;
    Uniforms u = {{0.0f}};
    if (ELABORATE || !is_file_ray)
        u = stage_uniforms(flight->orders, at->pixel.all, at->sample.all, 0);
    const Instant instant = start_time(&world, flight->orders, false, 0.0f, &u);
    world.time = instant.time;
    if (is_file_ray)
        start_file_rays(&world, flight, fresh, at->pixel.all, instant.weight, path);
    else
        start_light_paths(&world, flight, fresh, &u, instant.weight, path);
    set_time(fresh, &instant, path);
}

/* LANES paths, and where they stand. */
typedef struct {
    Progress at;
    Path path;
    Ahead ahead;
    StepLight light;
    Vector arrival; /* of each lane's last step */
    Mask between_tasks;
} Pack;

/* The tasks that a work item has claimed, and not yet begun. */
typedef struct {
    int next, end;
} Queue;

/* -1 if there is none. Work items claim tasks as they need them, and so all finish together. */
INLINE int next_task(__global Launch *launch, Queue *queue)
{
    const int count = launch->task_count, claim = launch->tasks_per_claim;
    if (queue->next == queue->end && queue->end < count) {
        queue->next = min((int)fetch_and_add(&launch->claimed, claim), count);
        queue->end = min(queue->next + claim, count);
    }
    return queue->next < queue->end ? queue->next++ : -1;
}

INLINE Mask is_busy(const Pack *pack) { return pack->at.task.all >= 0; }

INLINE void change_tasks(const World *world, const Work *work, const bool stores, Queue *queue,
                         Pack *pack)
{
    Progress *at = &pack->at;
    const Floats ray[9] = {PARTS(pack->path.ray.origin), PARTS(pack->path.ray.direction),
                           PARTS(pack->arrival)};
    for (int lanes = lanes_of(pack->between_tasks); lanes;) {
        const int lane = highest_bit(lanes);
        lanes ^= 1 << lane;
        if (at->task.lane[lane] >= 0)
            hand_in(at, lane, ray, stores, work);
        at->task.lane[lane] = next_task(work->launch, queue);
        if (at->task.lane[lane] >= 0)
            take_on(at, lane, work->tasks + at->task.lane[lane], world->view->width);
    }
    pack->between_tasks = NO_LANES;
}

/* Give every lane that has a task a path. */
INLINE void begin_step(World *world, const Flight *flight, const Work *work, const bool from_camera,
                       Pack *pack, Cast *cast)
{
    Path *path = &pack->path;
    const Mask fresh = is_busy(pack) & !has(path, EVENT_SURVIVED);
    if (any_of(fresh)) {
        if (from_camera)
            start_camera_paths(world, flight, &pack->at, fresh, &pack->ahead, path);
        else
            start_lamps_or_files(*world, flight, &pack->at, fresh, path);
        if (work->launch->logging)
            log_states(&pack->at, fresh, path, work);
    }
    world->time = path->time;
    *cast = cast_of(world, &path->ray);
}

/* From the cast's hits to the next rays. A camera path leaves its shadow ray as the next cast. */
INLINE void take_step(World *world, const Flight *flight, const bool from_camera,
                      const bool gathers, Pack *pack, Cast *cast)
{
    const Progress *at = &pack->at;
    Path *path = &pack->path;
    world->time = path->time;
    const Uniforms u =
        stage_uniforms(flight->orders, at->pixel.all, at->sample.all, 1 + path->bounces);
    const Vertex vertex = vertex_at(world, cast->hit, &path->ray);
    if (from_camera) {
        advance_camera_paths(world, flight, gathers, &vertex, &u, path, &pack->light, &cast->ray);
        *cast = cast_of(world, &cast->ray);
    } else {
        pack->arrival = path->ray.direction;
        advance_light_paths(world, flight, &vertex, &u, path);
    }
}

INLINE void end_step(const Work *work, const bool has_extra, Pack *pack)
{
    const Mask ended = is_busy(pack) & !has(&pack->path, EVENT_SURVIVED);
    tally(&pack->at, &pack->path, ended, has_extra);
    if (work->launch->logging)
        log_states(&pack->at, is_busy(pack), &pack->path, work);
    pack->between_tasks = ended & (pack->at.sample.all == pack->at.end.all);
    pack->ahead.is_ready &= !pack->between_tasks;
}

/* All packs take each step together, so that a tree has many rays to take turns with.
 * Every path ends after max_bounces whatever its numbers are, so the loop is bounded. */
INLINE void run_tasks(World *world, const Flight *flight, const Work *work, const bool from_camera,
                      const bool gathers)
{
    Queue queue = {0, 0};
    int count = PACKS;
    Pack packs[PACKS];
    Cast casts[PACKS];
    for (int i = 0; i < count; i++)
        packs[i] = (Pack){.at.task.all = -1, .between_tasks = !NO_LANES};

    for (;;) {
        for (int i = count - 1; i >= 0; i--) {
            if (any_of(packs[i].between_tasks))
                change_tasks(world, work, !from_camera && flight->orders->stores, &queue,
                             packs + i);
            if (!any_of(is_busy(packs + i)))
                packs[i] = packs[--count];
        }
        if (count == 0)
            return;
        for (int i = 0; i < count; i++)
            begin_step(world, flight, work, from_camera, packs + i, casts + i);
        intersect_packs(world, count, false, casts);
        for (int i = 0; i < count; i++)
            take_step(world, flight, from_camera, gathers, packs + i, casts + i);
        if (from_camera)
            intersect_packs(world, count, true, casts);
        for (int i = 0; i < count; i++) {
            if (from_camera)
                add_light(&packs[i].light, casts[i].hit.primitive != SKY_PRIMITIVE, &packs[i].path);
            end_step(work, gathers || !from_camera, packs + i);
        }
    }
}

/* Three kernels, so that a scene with no photons neither compiles nor carries their code. */
#define KERNEL(name, from_camera, gathers)                                                         \
    APART void name##_of(World world, const Flight flight, const Work work)                        \
    {                                                                                              \
        run_tasks(&world, &flight, &work, from_camera, gathers);                                   \
    }                                                                                              \
    __kernel void name(WORLD_PARAMETERS, FLIGHT_PARAMETERS, WORK_PARAMETERS)                       \
    {                                                                                              \
        const Work work = {launch, tasks, results, spots, states};                                 \
        name##_of((World)WORLD_ARGUMENTS, (Flight)FLIGHT_ARGUMENTS, work);                         \
    }

KERNEL(trace_camera_paths, true, false)
KERNEL(trace_gathering_paths, true, true)
KERNEL(trace_light_paths, false, false)

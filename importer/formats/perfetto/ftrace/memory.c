/* The memory of processes, and how ready the kernel is to kill each for it. */
#include "formats/perfetto/ftrace/event.h"
#include "formats/perfetto/system/shared_tracks.h"
#include "model/counters.h"
#include "model/stats.h"
#include "model/threads.h"

static const struct stat_kind unknown_member = {"rss_stat_unknown_keys", STAT_ERROR,
                                                "rss_stat events for an unknown kind of memory", false};
static const struct stat_kind negative_size = {"rss_stat_negative_size", STAT_INFO,
                                               "rss_stat events with a size below zero", false};
static const struct stat_kind unknown_owner = {"rss_stat_unknown_thread_for_mm_id", STAT_INFO,
                                               "rss_stat events about an address space whose owner is unknown", false};

static const struct track_blueprint thread_memory = {"process_memory_thread_fallback",
                                                     TRACK_COUNTERS,
                                                     {DIMENSION_UTID, DIMENSION_STRING("process_memory_key")},
                                                     .name = "mem.{process_memory_key}"};
static const struct track_blueprint thread_oom_score = {
    "oom_score_adj_thread_fallback", TRACK_COUNTERS, {DIMENSION_UTID}, .name = "oom_score_adj"};
static const struct track_blueprint gpu_memory = {"gpu_memory", TRACK_COUNTERS, .name = "GPU Memory", .unit = "bytes"};
static const struct track_blueprint process_gpu_memory = {
    "process_gpu_memory", TRACK_COUNTERS, {DIMENSION_UPID}, "GPU Memory", "bytes"};

static const struct process_counter memory_counter = {&process_memory_track, &thread_memory};
static const struct process_counter oom_score_counter = {&oom_score_track, &thread_oom_score};

/* By rss_stat's member. */
static const char *const memory_keys[] = {"rss.file", "rss.anon", "swap", "rss.shmem", "unreclaimable"};

struct rss_fields {
    uint8_t member, size, is_current, address_space;
};

/* A thread can change another's address space, as in reclaim. Its owner is the last thread that changed it as its own.
 */
static row_id find_owner(struct ftrace *ftrace, const struct event *event, const struct rss_fields *fields)
{
    if (!event_has(event, fields->address_space))
        return event->utid;
    uint64_t space = event_uint(event, fields->address_space);
    if (event_uint(event, fields->is_current)) {
        map_set(&ftrace->address_space_owners, space, event->utid);
        return event->utid;
    }
    row_id owner = map_get(&ftrace->address_space_owners, space);
    if (owner == NONE || threads_is_live(ftrace->model->threads, owner))
        return owner;
    map_remove(&ftrace->address_space_owners, space);
    return NONE;
}

static void on_rss(struct ftrace *ftrace, const struct event *event)
{
    const struct rss_fields *fields = event->kind->rule.detail;
    struct model *model = ftrace->model;
    uint32_t member = event_id(event, fields->member);
    int64_t size = event_int(event, fields->size);
    if (member >= COUNT_OF(memory_keys))
        stats_count(model->stats, &unknown_member);
    if (size < 0) {
        stats_count(model->stats, &negative_size);
        return;
    }
    row_id owner = find_owner(ftrace, event, fields);
    if (owner == NONE) {
        stats_count(model->stats, &unknown_owner);
        return;
    }
    string_id key = ftrace_string(ftrace, member < COUNT_OF(memory_keys) ? memory_keys[member] : "unknown");
    counters_add_for_process_of(model->counters, &memory_counter, owner, key, event->ts, (double)size);
}

static void on_oom_score(struct ftrace *ftrace, const struct event *event)
{
    row_id utid = threads_thread(ftrace->model->threads, event_id(event, OOM_SCORE_ADJ_UPDATE__PID));
    /* Old recorders wrote the kernel's 16 bits without their sign. */
    int16_t score = (int16_t)event_int(event, OOM_SCORE_ADJ_UPDATE__OOM_SCORE_ADJ);
    counters_add_for_process_of(ftrace->model->counters, &oom_score_counter, utid, 0, event->ts, score);
}

/* Pid 0 gives the total. A driver may report on a process after its death, which must not bring it back. */
static void on_gpu_memory(struct ftrace *ftrace, const struct event *event)
{
    struct model *model = ftrace->model;
    uint32_t pid = event_id(event, GPU_MEM_TOTAL__PID);
    if (threads_find_thread(model->threads, pid) == NONE)
        return;
    track_id track =
        pid ? tracks_intern(model->tracks, &process_gpu_memory, DIMENSIONS(threads_process(model->threads, pid)))
            : tracks_intern(model->tracks, &gpu_memory, NULL);
    counters_add(model->counters, track, event->ts, (double)event_uint(event, GPU_MEM_TOTAL__SIZE));
}

const struct event_rule memory_rules[] = {
    {EVENT_RSS_STAT, on_rss,
     &(const struct rss_fields){RSS_STAT__MEMBER, RSS_STAT__SIZE, RSS_STAT__CURR, RSS_STAT__MM_ID}},
    {EVENT_RSS_STAT_THROTTLED, on_rss,
     &(const struct rss_fields){RSS_STAT_THROTTLED__MEMBER, RSS_STAT_THROTTLED__SIZE, RSS_STAT_THROTTLED__CURR,
                                RSS_STAT_THROTTLED__MM_ID}},
    {EVENT_OOM_SCORE_ADJ_UPDATE, .handle = on_oom_score},
    {EVENT_GPU_MEM_TOTAL, .handle = on_gpu_memory},
    {0},
};

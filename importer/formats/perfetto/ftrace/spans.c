/* Kernel work done on a thread, and signals sent to one, as slices on its own track. */
#include "formats/perfetto/ftrace/event.h"
#include "formats/perfetto/system/recording.h"
#include "model/threads.h"

#include <inttypes.h>

enum span_phase { SPAN_BEGIN = 1, SPAN_END, SPAN_INSTANT }; /* Numbered as in a kprobe event. */

enum { SPAN_MAX_ARGS = 9 };

struct span_rule {
    enum span_phase phase;
    const char *category, *name;
    uint8_t name_field;                 /* In place of `name`. */
    uint8_t thread_field;               /* For an event about another thread than the one that was running. */
    int64_t first_version, end_version; /* Of the kernels in which the event means this; 0 for no bound. */
    struct {
        const char *key;
        uint8_t field; /* Without one the value is 0, until a later event gives another. */
    } args[SPAN_MAX_ARGS];
};

static void add_slice(struct ftrace *ftrace, enum span_phase phase, const struct slice_event *slice)
{
    if (phase == SPAN_BEGIN)
        slices_begin(ftrace->model->slices, slice);
    else if (phase == SPAN_END)
        slices_end(ftrace->model->slices, slice);
    else if (phase == SPAN_INSTANT)
        slices_complete(ftrace->model->slices, slice, 0);
}

static void add_args(struct ftrace *ftrace, const struct event *event, const struct span_rule *rule)
{
    for (size_t at = 0; at < SPAN_MAX_ARGS && rule->args[at].key; at++) {
        arg_key key = ftrace_key(ftrace, rule->args[at].key);
        if (rule->args[at].field)
            event_add_arg(ftrace, event, rule->args[at].field, key);
        else
            args_add_uint(&ftrace->args, key, 0);
    }
}

static void on_span(struct ftrace *ftrace, const struct event *event)
{
    const struct span_rule *rule = event->kind->rule.detail;
    struct model *model = ftrace->model;
    int64_t version = ftrace->recording->linux_version;
    if (version < rule->first_version || (rule->end_version && version >= rule->end_version))
        return;
    add_args(ftrace, event, rule);
    row_id utid =
        rule->thread_field ? threads_thread(model->threads, event_id(event, rule->thread_field)) : event->utid;
    string_id name = rule->name_field ? event_name(ftrace, event, rule->name_field) : ftrace_string(ftrace, rule->name);
    add_slice(ftrace, rule->phase,
              SLICE_AT(ftrace, event, .track = tracks_of_thread(model->tracks, utid),
                       .category = ftrace_string(ftrace, rule->category), .name = name));
}

static void on_work_start(struct ftrace *ftrace, const struct event *event)
{
    args_add_int(&ftrace->args, ftrace_key(ftrace, "cpu"), event->cpu);
    on_span(ftrace, event);
}

static void on_shrink_start(struct ftrace *ftrace, const struct event *event)
{
    args_add_string(ftrace->model->args, &ftrace->args, ftrace_key(ftrace, "shrink_name"),
                    event_name(ftrace, event, MM_SHRINK_SLAB_START__SHRINK));
    on_span(ftrace, event);
}

/* Adds to the thread's open slice of the rule's name. */
static void on_progress(struct ftrace *ftrace, const struct event *event)
{
    const struct span_rule *rule = event->kind->rule.detail;
    struct slices *slices = ftrace->model->slices;
    track_id track = tracks_of_thread(ftrace->model->tracks, event->utid);
    add_args(ftrace, event, rule);
    slices_add_args(slices, track, slices_find_open(slices, track, STRING_NULL, ftrace_string(ftrace, rule->name)),
                    &ftrace->args);
}

static void on_secure_call(struct ftrace *ftrace, const struct event *event)
{
    string_id name = strings_printf(ftrace->model->strings, "scm id=%#" PRIx64, event_uint(event, SCM_CALL_START__X0));
    slices_begin(ftrace->model->slices,
                 SLICE_AT(ftrace, event, .track = tracks_of_thread(ftrace->model->tracks, event->utid), .name = name));
}

static void on_kprobe(struct ftrace *ftrace, const struct event *event)
{
    uint32_t type = event_id(event, KPROBE_EVENT__TYPE);
    if (type >= SPAN_BEGIN && type <= SPAN_INSTANT)
        add_slice(ftrace, (enum span_phase)type,
                  SLICE_AT(ftrace, event, .track = tracks_of_thread(ftrace->model->tracks, event->utid),
                           .name = event_name(ftrace, event, KPROBE_EVENT__NAME)));
}

static const struct track_blueprint thread_calls = {
    "thread_funcgraph", TRACK_SLICES, {DIMENSION_UTID}, .name = "Funcgraph"};
static const struct track_blueprint idle_calls = {
    "cpu_funcgraph", TRACK_SLICES, {DIMENSION_CPU}, .name = "swapper{cpu} -funcgraph"};

/* The idle thread runs on many CPUs at once, so its calls nest only within each. */
static void on_function(struct ftrace *ftrace, const struct event *event)
{
    const struct span_rule *rule = event->kind->rule.detail;
    struct tracks *tracks = ftrace->model->tracks;
    track_id track = event->tid ? tracks_intern(tracks, &thread_calls, DIMENSIONS(event->utid))
                                : tracks_intern(tracks, &idle_calls, DIMENSIONS(event->cpu));
    add_slice(ftrace, rule->phase,
              SLICE_AT(ftrace, event, .track = track, .name = event_name(ftrace, event, rule->name_field)));
}

#define SPAN(when, ...) (&(const struct span_rule){.phase = when, __VA_ARGS__})

/* An allocation of contiguous memory has no event for its end before Linux 5.10, and another from 6.1. */
#define CMA_ALLOCATION "mm_cma_alloc"

const struct event_rule span_rules[] = {
    {EVENT_WORKQUEUE_EXECUTE_START, on_work_start,
     SPAN(SPAN_BEGIN, .category = "workqueue", .name_field = WORKQUEUE_EXECUTE_START__FUNCTION)},
    {EVENT_WORKQUEUE_EXECUTE_END, on_span, SPAN(SPAN_END, .category = "workqueue")},
    {EVENT_SIGNAL_GENERATE, on_span,
     SPAN(SPAN_INSTANT, .name = "signal_generate", .thread_field = SIGNAL_GENERATE__PID,
          .args = {{"signal.sig", SIGNAL_GENERATE__SIG}})},
    {EVENT_SIGNAL_DELIVER, on_span,
     SPAN(SPAN_INSTANT, .name = "signal_deliver", .args = {{"signal.sig", SIGNAL_DELIVER__SIG}})},
    {EVENT_MARK_VICTIM, on_span, SPAN(SPAN_INSTANT, .name = "mem.oom_kill", .thread_field = MARK_VICTIM__PID)},
    {EVENT_MM_VMSCAN_DIRECT_RECLAIM_BEGIN, on_span,
     SPAN(SPAN_BEGIN, .name = "mm_vmscan_direct_reclaim",
          .args = {{"direct_reclaim_order", MM_VMSCAN_DIRECT_RECLAIM_BEGIN__ORDER},
                   {"direct_reclaim_may_writepage", MM_VMSCAN_DIRECT_RECLAIM_BEGIN__MAY_WRITEPAGE},
                   {"direct_reclaim_gfp_flags", MM_VMSCAN_DIRECT_RECLAIM_BEGIN__GFP_FLAGS}})},
    {EVENT_MM_VMSCAN_DIRECT_RECLAIM_END, on_span,
     SPAN(SPAN_END, .args = {{"direct_reclaim_nr_reclaimed", MM_VMSCAN_DIRECT_RECLAIM_END__NR_RECLAIMED}})},
    {EVENT_MM_SHRINK_SLAB_START, on_shrink_start,
     SPAN(SPAN_BEGIN, .name = "mm_vmscan_shrink_slab",
          .args = {{"total_scan", MM_SHRINK_SLAB_START__TOTAL_SCAN}, {"priority", MM_SHRINK_SLAB_START__PRIORITY}})},
    {EVENT_MM_SHRINK_SLAB_END, on_span, SPAN(SPAN_END, .args = {{"freed", MM_SHRINK_SLAB_END__RETVAL}})},
    {EVENT_CMA_ALLOC_START, on_span,
     SPAN(SPAN_BEGIN, .name = CMA_ALLOCATION, .first_version = LINUX_VERSION(5, 10),
          .args = {{"cma_nr_migrated", 0}, {"cma_nr_reclaimed", 0}, {"cma_nr_mapped", 0}})},
    {EVENT_CMA_ALLOC_INFO, on_span,
     SPAN(SPAN_END, .name = CMA_ALLOCATION, .end_version = LINUX_VERSION(6, 1),
          .args = {{"cma_name", CMA_ALLOC_INFO__NAME},
                   {"cma_pfn", CMA_ALLOC_INFO__PFN},
                   {"cma_req_pages", CMA_ALLOC_INFO__COUNT},
                   {"cma_nr_migrated", CMA_ALLOC_INFO__NR_MIGRATED},
                   {"cma_nr_reclaimed", CMA_ALLOC_INFO__NR_RECLAIMED},
                   {"cma_nr_mapped", CMA_ALLOC_INFO__NR_MAPPED},
                   {"cma_nr_isolate_fail", CMA_ALLOC_INFO__ERR_ISO},
                   {"cma_nr_migrate_fail", CMA_ALLOC_INFO__ERR_MIG},
                   {"cma_nr_test_fail", CMA_ALLOC_INFO__ERR_TEST}})},
    {EVENT_MM_ALLOC_CONTIG_MIGRATE_RANGE_INFO, on_progress,
     &(const struct span_rule){.name = CMA_ALLOCATION,
                               .args = {{"cma_nr_migrated", MM_ALLOC_CONTIG_MIGRATE_RANGE_INFO__NR_MIGRATED},
                                        {"cma_nr_reclaimed", MM_ALLOC_CONTIG_MIGRATE_RANGE_INFO__NR_RECLAIMED},
                                        {"cma_nr_mapped", MM_ALLOC_CONTIG_MIGRATE_RANGE_INFO__NR_MAPPED}}}},
    {EVENT_CMA_ALLOC_FINISH, on_span,
     SPAN(SPAN_END, .name = CMA_ALLOCATION, .first_version = LINUX_VERSION(6, 1),
          .args = {{"cma_name", CMA_ALLOC_FINISH__NAME},
                   {"cma_pfn", CMA_ALLOC_FINISH__PFN},
                   {"cma_req_pages", CMA_ALLOC_FINISH__COUNT}})},
    {EVENT_DMA_FENCE_WAIT_START, on_span,
     SPAN(SPAN_BEGIN, .name = "dma_fence_wait",
          .args = {{"fence context", DMA_FENCE_WAIT_START__CONTEXT}, {"fence seqno", DMA_FENCE_WAIT_START__SEQNO}})},
    {EVENT_DMA_FENCE_WAIT_END, on_span, SPAN(SPAN_END, .name = "dma_fence_wait")},
    {EVENT_SCM_CALL_START, .handle = on_secure_call},
    {EVENT_SCM_CALL_END, on_span, SPAN(SPAN_END, .name = NULL)},
    {EVENT_KPROBE_EVENT, .handle = on_kprobe},
    {EVENT_FUNCGRAPH_ENTRY, on_function, SPAN(SPAN_BEGIN, .name_field = FUNCGRAPH_ENTRY__FUNC)},
    {EVENT_FUNCGRAPH_EXIT, on_function, SPAN(SPAN_END, .name_field = FUNCGRAPH_EXIT__FUNC)},
    {0},
};

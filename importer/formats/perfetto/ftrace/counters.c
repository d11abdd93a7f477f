/* Events that are each one value of a counter: frequencies, idle states, clocks and temperatures. */
#include "model/counters.h"

#include "formats/perfetto/ftrace/event.h"
#include "formats/perfetto/system/shared_tracks.h"

static const struct track_blueprint cpu_idle = {"cpu_idle", TRACK_COUNTERS, {DIMENSION_CPU}, .name = "cpuidle"};
static const struct track_blueprint max_frequency = {
    "cpu_max_frequency_limit", TRACK_COUNTERS, {DIMENSION_CPU}, "Cpu {cpu} Max Freq Limit", "kHz"};
static const struct track_blueprint min_frequency = {
    "cpu_min_frequency_limit", TRACK_COUNTERS, {DIMENSION_CPU}, "Cpu {cpu} Min Freq Limit", "kHz"};
static const struct track_blueprint clock_state = {
    "clock_state", TRACK_COUNTERS, {DIMENSION_STRING("linux_device")}, .name = "{linux_device} State"};
static const struct track_blueprint temperature = {
    "thermal_temperature", TRACK_COUNTERS, {DIMENSION_STRING("thermal_zone")}, .name = "{thermal_zone} Temperature"};
static const struct track_blueprint cooling = {"cooling_device_counter",
                                               TRACK_COUNTERS,
                                               {DIMENSION_STRING("linux_device")},
                                               .name = "{linux_device} Cooling Device"};
static const struct track_blueprint dma_heap = {"android_dma_heap", TRACK_COUNTERS, .name = "mem.dma_heap"};

struct counter_rule {
    const struct track_blueprint *track;
    uint8_t dimension, value; /* Fields. */
    const struct counter_rule *next;
};

static void on_counter(struct ftrace *ftrace, const struct event *event)
{
    for (const struct counter_rule *rule = event->kind->rule.detail; rule; rule = rule->next) {
        int64_t dimension = event->kind->types[rule->dimension] == FIELD_TEXT
                                ? event_name(ftrace, event, rule->dimension)
                                : event_id(event, rule->dimension);
        double value = event->kind->types[rule->value] == FIELD_SIGNED ? (double)event_int(event, rule->value)
                                                                       : (double)event_uint(event, rule->value);
        counters_add(ftrace->model->counters, tracks_intern(ftrace->model->tracks, rule->track, &dimension), event->ts,
                     value);
    }
}

#define COUNTER(...) (&(const struct counter_rule){__VA_ARGS__})

const struct event_rule counter_rules[] = {
    {EVENT_CPU_FREQUENCY, on_counter, COUNTER(&cpu_frequency_track, CPU_FREQUENCY__CPU_ID, CPU_FREQUENCY__STATE, NULL)},
    {EVENT_CPU_IDLE, on_counter, COUNTER(&cpu_idle, CPU_IDLE__CPU_ID, CPU_IDLE__STATE, NULL)},
    {EVENT_CPU_FREQUENCY_LIMITS, on_counter,
     COUNTER(&max_frequency, CPU_FREQUENCY_LIMITS__CPU_ID, CPU_FREQUENCY_LIMITS__MAX_FREQ,
             COUNTER(&min_frequency, CPU_FREQUENCY_LIMITS__CPU_ID, CPU_FREQUENCY_LIMITS__MIN_FREQ, NULL))},
    {EVENT_CLOCK_SET_RATE, on_counter,
     COUNTER(&clock_frequency_track, CLOCK_SET_RATE__NAME, CLOCK_SET_RATE__STATE, NULL)},
    {EVENT_CLOCK_ENABLE, on_counter, COUNTER(&clock_state, CLOCK_ENABLE__NAME, CLOCK_ENABLE__STATE, NULL)},
    {EVENT_CLOCK_DISABLE, on_counter, COUNTER(&clock_state, CLOCK_DISABLE__NAME, CLOCK_DISABLE__STATE, NULL)},
    {EVENT_GPU_FREQUENCY, on_counter, COUNTER(&gpu_frequency_track, GPU_FREQUENCY__GPU_ID, GPU_FREQUENCY__STATE, NULL)},
    {EVENT_THERMAL_TEMPERATURE, on_counter,
     COUNTER(&temperature, THERMAL_TEMPERATURE__THERMAL_ZONE, THERMAL_TEMPERATURE__TEMP, NULL)},
    {EVENT_CDEV_UPDATE, on_counter, COUNTER(&cooling, CDEV_UPDATE__TYPE, CDEV_UPDATE__TARGET, NULL)},
    {EVENT_DMA_HEAP_STAT, on_counter, COUNTER(&dma_heap, 0, DMA_HEAP_STAT__TOTAL_ALLOCATED, NULL)},
    {0},
};

/* The machine's CPUs, listed in the order of their numbers. */
#include "base/proto.h"
#include "formats/perfetto/system/system.h"
#include "formats/perfetto/system/system.pb-c.h"
#include "model/args.h"
#include "model/cpus.h"

static row_id identifier_args(struct args *args, const System__CpuInfo__Arm *arm)
{
    struct arg_list list = {0};
    args_add_uint(&list, args_constant_key(args, "arm_cpu_implementer"), arm->implementer);
    args_add_uint(&list, args_constant_key(args, "arm_cpu_architecture"), arm->architecture);
    args_add_uint(&list, args_constant_key(args, "arm_cpu_variant"), arm->variant);
    args_add_uint(&list, args_constant_key(args, "arm_cpu_part"), arm->part);
    args_add_uint(&list, args_constant_key(args, "arm_cpu_revision"), arm->revision);
    row_id set = args_commit(args, &list);
    VEC_FREE(&list);
    return set;
}

static void on_cpu_info(void *reader, const struct packet *packet)
{
    struct model *model = reader_model(reader);
    const System__CpuInfo *info = UNPACK(reader, system__cpu_info, packet->payload);
    if (info && info->n_cpus > CPUS_MAX)
        reader_count_damage(reader);
    for (size_t number = 0; info && number < MIN(info->n_cpus, CPUS_MAX); number++) {
        const System__CpuInfo__Cpu *cpu = info->cpus[number];
        struct cpu_description description = {
            .processor = PROTO_OPTIONAL_STR(cpu, processor),
            .capacity = cpu->has_capacity ? cpu->capacity : NONE,
            .top_frequency = NONE,
            .arg_set_id = cpu->arm_identifier ? identifier_args(model->args, cpu->arm_identifier) : NONE,
        };
        for (size_t at = 0; at < cpu->n_frequencies; at++)
            description.top_frequency = MAX(description.top_frequency, cpu->frequencies[at]);
        cpus_describe(model->cpus, (int64_t)number, &description);
    }
}

const struct module cpu_info_module = {
    .handlers = (const struct payload_handler[]){{PAYLOAD_CPU_INFO, .on_read = on_cpu_info}, {0}},
};

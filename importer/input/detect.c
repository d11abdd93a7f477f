#include "input/detect.h"

#include "formats/ark/ark.h"
#include "formats/jit/jit_code.h"
#include "formats/perf/perf.h"
#include "formats/perfetto/perfetto.h"
#include "formats/pprof/pprof.h"
#include "formats/simpleperf_proto/simpleperf_proto.h"
#include "input/foreign.h"

/* In the order of trying: those with a magic number come first. */
static const struct format *const formats[] = {
    &perf_format, &simpleperf_proto_format, &ark_format, &perfetto_format, &pprof_format, &jit_code_format,
};

const struct format *detect_format_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcmp(formats[i]->name, name) == 0)
            return formats[i];
    return NULL;
}

void detect_list_formats(struct buffer *out)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        buffer_printf(out, "%s%s", i ? ", " : "", formats[i]->name);
}

struct error *detect_format(struct str head, const struct format **format, bool *is_trace)
{
    *is_trace = false;
    if (!head.size)
        return error_new("it is empty");
    const struct foreign_kind *foreign = foreign_identify(head);
    if (foreign) {
        *is_trace = foreign->content == FOREIGN_RECORDING;
        return error_new("it is %s, which tr2sql does not import; %s", foreign->name, foreign->advice);
    }
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        *format = formats[i];
        if (formats[i]->sniff(head))
            return NULL;
    }
    SCOPED_BUFFER(names);
    detect_list_formats(&names);
    if (foreign_is_text(head))
        return error_new("it is text, not a trace in a format that tr2sql reads (%s)", buffer_cstr(&names));
    return error_new("it is not a trace in a format that tr2sql reads (%s); if its start is damaged, try --format",
                     buffer_cstr(&names));
}

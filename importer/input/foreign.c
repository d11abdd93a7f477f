#include "input/foreign.h"

#include "base/cursor.h"

#include <ctype.h>
#include <regex.h>

/* How much of a text the patterns are shown. */
#define TEXT_SAMPLE_SIZE (8 * KIB)

static const struct foreign_kind
    database = {"a SQLite database", "ask it questions with 'tr2sql query'; to import, name the trace first and the database last", false},
    chrome_json = {"a Chrome JSON trace", "record in Perfetto's protobuf format instead, or open it in ui.perfetto.dev", true},
    cpuprofile = {"a V8 .cpuprofile", "record 'node --perf-basic-prof' with perf instead, or convert it to pprof", true},
    json = {"JSON", "import the profiler's binary output instead", false},
    systrace = {"systrace or ftrace text", "record the same events with Perfetto instead, or open it in ui.perfetto.dev", true},
    perf_script = {"the text of 'perf script'", "import the perf.data that it came from", true},
    perf_report = {"the text of 'perf report'", "import the perf.data that it came from", false},
    folded = {"folded stacks", "import the recording that they came from", true},
    legacy_pprof = {"a legacy pprof profile", "convert it with 'pprof -proto BINARY PROFILE > profile.pb.gz'", true},
    text_proto = {"a Perfetto trace or config as text", "import the binary trace", false},
    old_perf = {"a perf.data of Linux 2.6 (PERFFILE)", "record it again with a later perf", true},
    trace_cmd = {"a trace-cmd recording", "record the same events with Perfetto or perf instead", true},
    fuchsia = {"a Fuchsia trace", "open it in ui.perfetto.dev", true},
    art_methods = {"an ART method trace", "record with simpleperf instead, or open it in ui.perfetto.dev", true},
    hprof = {"a Java heap dump", "open it in a heap analyser", true},
    flight = {"a Java Flight Recorder file", "convert it to pprof", true},
    elf = {"an ELF file", "name its folder with --symbols to use it for symbols", false},
    panda = {"an Ark .abc file", "name its folder with --symbols to use it for symbols", false},
    xz = {"compressed with xz", "pipe it in: xz -dc FILE | tr2sql - OUT.db", true},
    bzip2 = {"compressed with bzip2", "pipe it in: bzip2 -dc FILE | tr2sql - OUT.db", true},
    lz4 = {"compressed with lz4", "pipe it in: lz4 -dc FILE | tr2sql - OUT.db", true},
    seven_zip = {"a 7z archive", "unpack it first", true},
    lfs = {"a Git LFS pointer", "fetch the file itself with 'git lfs pull'", true},
    html = {"a web page", "if it is a failed download, fetch the trace again", false},
    utf16 = {"UTF-16 text", "if PowerShell's > wrote it, copy the trace again without redirection", false};

static const struct {
    struct str magic;
    const struct foreign_kind *kind;
} magics[] = {
#define MAGIC(literal) {literal, sizeof(literal) - 1}
    {MAGIC("SQLite format 3\0"), &database},
    {MAGIC("TRACE:\n"), &systrace},
    {MAGIC("PERFFILE"), &old_perf},
    {MAGIC("\x17\x08\x44tracing"), &trace_cmd},
    {MAGIC("\x10\x00\x04\x46\x78\x54\x16\x00"), &fuchsia},
    {MAGIC("*version\n"), &art_methods},
    {MAGIC("SLOW"), &art_methods},
    {MAGIC("JAVA PROFILE 1.0"), &hprof},
    {MAGIC("FLR\0"), &flight},
    {MAGIC("\177ELF"), &elf},
    {MAGIC("PANDA\0\0\0"), &panda},
    {MAGIC("\3757zXZ\0"), &xz},
    {MAGIC("BZh"), &bzip2},
    {MAGIC("\x04\x22\x4d\x18"), &lz4},
    {MAGIC("7z\xbc\xaf\x27\x1c"), &seven_zip},
    {MAGIC("\xff\xfe"), &utf16},
#undef MAGIC
};

/* Extended regular expressions, of which the first that matches wins. They see one line, with \n as a character. */
static const struct {
    const char *pattern;
    const struct foreign_kind *kind;
} texts[] = {
    {"^\\{.*\"traceEvents\"", &chrome_json},
    {"^[[{].*\"ph\" *:", &chrome_json},
    {"^\\{.*\"callFrame\"", &cpuprofile},
    {"^(\\{[[:space:]]*[\"}]|\\[[[:space:]]*[]{\"])", &json},
    {"^heap profile: |^--- (heapz|contention|contentionz|mutex|threadz)|^goroutine profile: ", &legacy_pprof},
    {"# tracer: |<title>Android System Trace|-[0-9]+ +(\\( *[-0-9]+\\) +)?\\[[0-9]+\\] [^\n]*[0-9]\\.[0-9]+: [a-z_]+: ", &systrace},
    {"\n# Overhead |\n# Children ", &perf_report},
    {"^# ========|^[^\n]* [0-9/]+ +(\\[[0-9]+\\] +)?[0-9]+\\.[0-9]+: ", &perf_script},
    {"^version https://git-lfs", &lfs},
    {"^<(!doctype )?html", &html},
    {"(^|\n)(packet|buffers|data_sources):? *\\{", &text_proto},
    {"^[^ ;\n]+;[^\n]* [0-9]+\r?\n", &folded},
};

bool foreign_is_text(struct str head)
{
    for (size_t i = 0; i < head.size; i++)
        if ((uint8_t)head.data[i] < ' ' && !isspace((uint8_t)head.data[i]))
            return false;
    return true;
}

static const struct foreign_kind *identify_text(struct str text)
{
    static const struct str byte_order_mark = {"\xef\xbb\xbf", 3};
    if (str_starts_with(text, byte_order_mark))
        text = str_drop(text, byte_order_mark.size);
    while (text.size && isspace((uint8_t)*text.data))
        text = str_drop(text, 1);
    AUTO_FREE char *sample = str_dup(str_take(text, TEXT_SAMPLE_SIZE));
    /* Matching is much quicker on ASCII, and then the same in any locale. */
    for (char *at = sample; *at; at++)
        *at = isascii(*at) ? *at : '?';
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        regex_t regex;
        if (regcomp(&regex, texts[i].pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
            out_of_memory();
        bool matches = regexec(&regex, sample, 0, NULL, 0) == 0;
        regfree(&regex);
        if (matches)
            return texts[i].kind;
    }
    return NULL;
}

/* gperftools' CPU profile starts with the machine words 0, 3, a version of 0 or 1, a period, and 0. */
static bool is_legacy_cpu_profile(struct str head, bool wide, bool big_endian)
{
    enum { HEADER_WORDS = 3 };
    struct cursor cursor = cursor_over(head, big_endian);
    uint64_t words[5];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = wide ? cursor_u64(&cursor) : cursor_u32(&cursor);
    return !cursor.failed && words[0] == 0 && words[1] == HEADER_WORDS && words[2] <= 1 && words[3] && words[4] == 0;
}

const struct foreign_kind *foreign_identify(struct str head)
{
    for (size_t i = 0; i < COUNT_OF(magics); i++)
        if (str_starts_with(head, magics[i].magic))
            return magics[i].kind;
    for (unsigned variant = 0; variant < 4; variant++)
        if (is_legacy_cpu_profile(head, variant & 1, variant & 2))
            return &legacy_pprof;
    return foreign_is_text(head) ? identify_text(head) : NULL;
}

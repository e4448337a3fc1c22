// Reads objdump's listing of a traced build. Without optimisation each block starts with a call of
// the coverage hook, so an instruction has run if the hook before it has.
#include "jobs/check/source.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const char *file; // relative to the source's folder; NULL outside it
    unsigned number;
    bool has_run;
} source_line;

typedef struct {
    uintptr_t address;
    uintptr_t *references; // addresses in its instructions, as of the functions that it calls
    source_line *lines;
    size_t reference_count, line_count;
    bool is_reached;
} listed_function;

typedef struct {
    rf_arena *arena;
    const coverage *traces;
    const char *folder;
    listed_function *functions;
    size_t function_count;
    const char *listed_file; // as objdump last spelled it
    source_line line;
    bool is_in_block, follows_hook;
} listing;

// "/home/me/topk.c:31 (discriminator 2)"
static void read_place(listing *self, char *text) {
    char *colon = strrchr(text, ':');
    if (!colon)
        return;
    *colon = '\0';
    self->line.number = (unsigned)strtoul(colon + 1, NULL, 10);
    if (self->listed_file && strcmp(self->listed_file, text) == 0)
        return;
    self->listed_file = arena_string(self->arena, text);
    char *real = realpath(text, NULL); // Rankfold's own headers are gone by now
    bool is_users = real && has_prefix(real, self->folder);
    self->line.file = is_users ? arena_string(self->arena, real + strlen(self->folder)) : NULL;
    free(real);
}

// "    11a9:	call   1230 <insert>"
static void read_instruction(listing *self, const char *text, listed_function *function) {
    if (self->follows_hook) {
        self->is_in_block = true;
        self->line.has_run = coverage_has_run(self->traces, strtoull(text, NULL, 16));
    }
    self->follows_hook = strstr(text, "<__sanitizer_cov_trace_pc>");
    const char *target = strstr(text, " <");
    if (target && !self->follows_hook) {
        while (target > text && target[-1] != ' ' && target[-1] != '\t')
            target--;
        ARENA_APPEND(self->arena, function->references, function->reference_count,
                     strtoull(target, NULL, 16));
    }
    if (self->is_in_block && !self->follows_hook && self->line.file && self->line.number)
        ARENA_APPEND(self->arena, function->lines, function->line_count, self->line);
}

static void read_listing(listing *self, FILE *in) {
    char *text = NULL, *end = NULL;
    size_t room = 0;
    while (getline(&text, &room, in) > 0) {
        uintptr_t address = strtoull(text, &end, 16);
        if (text[0] == '/') {
            read_place(self, text);
        } else if (text[0] != ' ' && has_prefix(end, " <")) {
            ARENA_APPEND(self->arena, self->functions, self->function_count,
                         (listed_function){.address = address});
            self->is_in_block = self->follows_hook = false;
        } else if (text[0] == ' ' && *end == ':' && self->function_count > 0) {
            read_instruction(self, text, &self->functions[self->function_count - 1]);
        }
    }
    free(text);
}

static int compare_addresses(const void *address, const void *function) {
    return COMPARE(*(const uintptr_t *)address, ((const listed_function *)function)->address);
}

static void gather_lines(listing *self, uintptr_t address, source_line **lines, size_t *count) {
    listed_function *function = bsearch(&address, self->functions, self->function_count,
                                        sizeof *function, compare_addresses);
    if (!function || function->is_reached)
        return;
    function->is_reached = true;
    for (size_t i = 0; i < function->line_count; i++)
        ARENA_APPEND(self->arena, *lines, *count, function->lines[i]);
    for (size_t i = 0; i < function->reference_count; i++)
        gather_lines(self, function->references[i], lines, count);
}

// Among the entries for one line, those that have run come first.
static int compare_lines(const void *left, const void *right) {
    const source_line *a = left, *b = right;
    int by_file = strcmp(a->file, b->file);
    return by_file                  ? by_file
           : a->number != b->number ? COMPARE(a->number, b->number)
                                    : COMPARE(b->has_run, a->has_run);
}

static void sum_up(rf_arena *arena, source_line *lines, size_t count, line_report *report) {
    qsort(lines, count, sizeof *lines, compare_lines);
    *report = (line_report){0};
    for (size_t i = 0; i < count; i++) {
        const source_line *last = &lines[MAX(report->count, 1) - 1];
        if (i == 0 || last->number != lines[i].number || strcmp(last->file, lines[i].file) != 0)
            lines[report->count++] = lines[i];
    }
    rf_bytes text = {0};
    const char *file = "";
    for (size_t first = 0, end = 1; first < report->count; first = end++) {
        if (lines[first].has_run)
            continue;
        while (end < report->count && !lines[end].has_run &&
               strcmp(lines[end].file, lines[first].file) == 0)
            end++;
        bool is_new = strcmp(file, lines[first].file) != 0;
        file = lines[first].file;
        bytes_printf(&text, "%s%s%s%u", text.size ? ", " : "", is_new ? file : "",
                     is_new ? ":" : "", lines[first].number);
        if (end - first > 1)
            bytes_printf(&text, "-%u", lines[end - 1].number);
        report->missed_count += end - first;
    }
    report->missed = bytes_keep(&text, arena);
}

rf_status source_report_lines(rf_arena *arena, const char *path, const traced_build *traced,
                              const coverage *traces, line_report *report, rf_error *error) {
    char *real = realpath(path, NULL);
    listing self = {arena, traces, .folder = arena_printf(arena, "%s/", real ? dirname(real) : "")};
    free(real);
    FILE *in =
        popen(arena_printf(arena, "${OBJDUMP:-objdump} -dl --no-show-raw-insn %s 2>/dev/null",
                           traced->library),
              "re");
    if (in)
        read_listing(&self, in);
    if (!in || pclose(in) != 0 || self.function_count == 0)
        return error_set(error, "objdump, which comes with the compiler's binutils, did not run");
    const rf_function *function = traced->function;
    uintptr_t callbacks[] = {(uintptr_t)function->update,    (uintptr_t)function->merge,
                             (uintptr_t)function->serialize, (uintptr_t)function->deserialize,
                             (uintptr_t)function->compute,   (uintptr_t)function->generate};
    source_line *lines = NULL;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(callbacks); i++)
        gather_lines(&self, callbacks[i] - traces->base, &lines, &count);
    if (count == 0)
        return error_set(error, "the compiler recorded none");
    sum_up(arena, lines, count, report);
    return RF_OK;
}

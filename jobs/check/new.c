// `rankfold new`: writes a working plugin to start from.
#include "jobs/cli/command.h"
#include "udaf/base/files.h"
#include "udaf/text/ascii.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define PLACEHOLDER "my_function"

static const char aggregate_template[] = {
#include "aggregate_template.inc"
    0};
static const char scalar_template[] = {
#include "scalar_template.inc"
    0};
static const char table_template[] = {
#include "table_template.inc"
    0};

static const char *template_for(const char *kind) {
    if (strcmp(kind, "aggregate") == 0)
        return aggregate_template;
    if (strcmp(kind, "scalar") == 0)
        return scalar_template;
    return strcmp(kind, "table") == 0 ? table_template : NULL;
}

static bool is_plain_name(const char *name) {
    for (const char *c = name; *c; c++)
        if (!ascii_is_letter(*c) && *c != '_' && (c == name || !ascii_is_digit(*c)))
            return false;
    return *name != '\0';
}

static rf_status write_starter(const char *path, const char *template, const char *name,
                               rf_error *error) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return error_from_errno(error, "cannot create '%s'", path);
    rf_bytes source = {0};
    for (const char *found; (found = strstr(template, PLACEHOLDER));
         template = found + strlen(PLACEHOLDER))
        bytes_printf(&source, "%.*s%s", (int)(found - template), template, name);
    bytes_append_string(&source, template);
    bool written = fd_write(fd, source.data, source.size);
    written &= close(fd) == 0;
    rf_status status = written ? RF_OK : error_from_errno(error, "cannot write '%s'", path);
    bytes_release(&source);
    if (written)
        printf("Wrote %s. Edit it, then run: rankfold check %s\n", path, path);
    else
        unlink(path);
    return status;
}

static rf_status run_new(engine *engine, const arguments *given, rf_error *error) {
    const char *template = template_for(given->operands[0]), *name = given->operands[1];
    if (!template)
        return usage_error(error, "the kind must be aggregate, scalar or table, not '%s'",
                           given->operands[0]);
    if (!is_plain_name(name))
        return usage_error(error,
                           "'%s' cannot name a function: use letters, digits and _, and "
                           "start with a letter",
                           name);
    const char *path = arena_printf(&engine->arena, "%s.c", name);
    rf_status status =
        comm_is_root(engine->ranks) ? write_starter(path, template, name, error) : RF_OK;
    return comm_agree(engine->ranks, status, error);
}

const command new_command = {
    .name = "new",
    .operands = "aggregate|scalar|table NAME",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "Write NAME.c, a working plugin to start from",
    .run = run_new,
};

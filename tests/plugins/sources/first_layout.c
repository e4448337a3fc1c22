// A plugin that declares the interface as version 1 first had it, with no header of today's. Its
// rf_function is followed by bytes that a host must not take for a later member.
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct call call;

typedef struct {
    void *items;
    size_t count, capacity;
} list;

typedef struct {
    void *fail, *allocate, *resize;
    int (*list_reserve)(call *, list *, size_t more, size_t item_size);
    void *sum_add, *sum_merge, *sum_value;
    int (*write)(call *, const void *data, size_t size);
    int (*read)(call *, void *data, size_t size);
    void *write_sum, *read_sum, *emit, *type, *civil_date, *make_date;
    int64_t (*add_months)(int64_t date, int64_t months);
} host;

struct call {
    const host *host;
    void *settings;
    size_t argument_count;
    const void *argument_types, *result_type;
    size_t buffer_size;
};

typedef struct {
    const void *type;
    void *values;
    uint8_t *nulls;
} vector;

typedef struct {
    int64_t words[2];
    bool is_null;
} value;

typedef struct {
    const vector *arguments;
    size_t count;
    char *buffers;
    size_t stride;
    const uint32_t *groups;
} batch;

typedef struct {
    const char *name, *aliases, *arguments, *returns, *description, *details, *example;
    unsigned flags;
    void *bind, *unbind, *compute, *generate;
    size_t buffer_size;
    void *initialize;
    int (*update)(call *, const batch *);
    int (*merge)(call *, void *into, const void *from);
    int (*evaluate)(call *, void *buffer, value *result);
    int (*serialize)(call *, const void *buffer);
    int (*deserialize)(call *, void *buffer);
} function;

typedef struct {
    uint32_t abi_version, function_size;
    size_t function_count;
    const function *const *functions;
} plugin;

static int append(call *self, list *days, const int64_t *more, size_t count) {
    int status = self->host->list_reserve(self, days, count, sizeof *more);
    for (size_t i = 0; i < count && status == 0; i++)
        ((int64_t *)days->items)[days->count++] = more[i];
    return status;
}

static int update(call *self, const batch *rows) {
    int status = self->argument_count != 1 || self->buffer_size != sizeof(list);
    for (size_t i = 0; i < rows->count && status == 0; i++)
        status = append(
            self, (list *)(rows->buffers + (rows->groups ? rows->groups[i] * rows->stride : 0)),
            (const int64_t *)rows->arguments[0].values + i, 1);
    return status;
}

static int merge(call *self, void *into, const void *from) {
    return append(self, into, ((const list *)from)->items, ((const list *)from)->count);
}

static int serialize(call *self, const void *buffer) {
    const list *days = buffer;
    return self->host->write(self, &days->count, 8) ||
           self->host->write(self, days->items, 8 * days->count);
}

static int deserialize(call *self, void *buffer) {
    list *days = buffer;
    size_t count = 0;
    return self->host->read(self, &count, 8) || self->host->list_reserve(self, days, count, 8) ||
           self->host->read(self, days->items, 8 * (days->count = count));
}

static int evaluate(call *self, void *buffer, value *result) {
    const list *days = buffer;
    int64_t latest = INT64_MIN;
    for (size_t i = 0; i < days->count; i++)
        latest = ((int64_t *)days->items)[i] > latest ? ((int64_t *)days->items)[i] : latest;
    result->is_null = days->count == 0;
    result->words[0] = result->is_null ? 0 : self->host->add_months(latest, 1);
    return 0;
}

static const struct {
    function declared;
    uintptr_t after[4];
} month_after = {{.name = "month_after",
                  .arguments = "day DATE",
                  .returns = "DATE",
                  .buffer_size = sizeof(list),
                  .update = update,
                  .merge = merge,
                  .evaluate = evaluate,
                  .serialize = serialize,
                  .deserialize = deserialize},
                 {1, 1, 1, 1}};

const plugin *rankfold_plugin(void) {
    static const function *const functions[] = {&month_after.declared};
    static const plugin declared = {1, sizeof(function), 1, functions};
    return &declared;
}

// The Rankfold plugin interface. A plugin includes this header, links against nothing of
// Rankfold's, and lists its functions with RF_PLUGIN. It is never called from two threads.
#ifndef RANKFOLD_H
#define RANKFOLD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define RF_ABI_VERSION 1

typedef int rf_status;
enum { RF_OK, RF_FAILED };

#define RF_TRY(expression)                                                                         \
    do {                                                                                           \
        rf_status rf_tried = (expression);                                                         \
        if (__builtin_expect(rf_tried != RF_OK, 0))                                                \
            return rf_tried;                                                                       \
    } while (0)

// RF_TRY for row `index` in the loop of `update` or `compute`, once the rows before it are done.
// The error then names that row's file and line.
#define RF_TRY_ROW(call, index, expression)                                                        \
    do {                                                                                           \
        rf_status rf_tried = (expression);                                                         \
        if (__builtin_expect(rf_tried != RF_OK, 0)) {                                              \
            (call)->failed_row = (index);                                                          \
            return rf_tried;                                                                       \
        }                                                                                          \
    } while (0)

// ---- Types and values ----

typedef enum {
    RF_NULL, // the type of a bare NULL, and of a column without values
    RF_BOOLEAN,
    RF_BIGINT,
    RF_DOUBLE,
    RF_DECIMAL,
    RF_STRING,
    RF_DATE,      // days since 1970-01-01
    RF_TIMESTAMP, // microseconds since 1970-01-01 00:00:00
    RF_MONTHS,    // a year-month interval, in months
    RF_DURATION,  // a day-time interval, in microseconds
    RF_ARRAY,
    RF_MAP,
    RF_STRUCT,
} rf_kind;

typedef struct rf_type {
    rf_kind kind;
    uint8_t precision, scale; // of a DECIMAL; a STRING of precision 8 is a BINARY, of any bytes
    bool orders_as_number;    // a STRING of digits, such as postcodes
    size_t child_count;       // ARRAY: the element; MAP: key and value; STRUCT: the fields
    const struct rf_type *const *children;
    const char *const *field_names;
} rf_type;

__extension__ typedef __int128 rf_int128 __attribute__((aligned(8)));

// UTF-8, not NUL-terminated.
typedef struct {
    const char *data;
    size_t length;
} rf_text;

// The elements of an ARRAY, the fields of a STRUCT, or a MAP as key, value, key, value, ...
typedef struct {
    const struct rf_value *values;
    size_t count;
} rf_items;

typedef struct rf_value {
    union {
        rf_int128 decimal; // unscaled
        bool boolean;
        int64_t bigint; // also DATE, TIMESTAMP and the intervals
        double real;
        rf_text text;
        rf_items items;
    };
    bool is_null;
} rf_value;

// A column of a batch: an array of the rf_value member that its type uses.
typedef struct {
    const rf_type *type;
    void *values;   // the value under a NULL is arbitrary
    uint8_t *nulls; // 1 for each NULL row; no array where no row is NULL
} rf_vector;

// One row of a function's arguments.
typedef struct {
    const rf_vector *arguments;
    size_t index;
} rf_row;

#define RF_ARGUMENT(c_type, row, n) (((const c_type *)(row).arguments[n].values)[(row).index])
#define rf_boolean(row, n) RF_ARGUMENT(bool, row, n)
#define rf_bigint(row, n) RF_ARGUMENT(int64_t, row, n)
#define rf_double(row, n) RF_ARGUMENT(double, row, n)
#define rf_decimal(row, n) RF_ARGUMENT(rf_int128, row, n)
#define rf_string(row, n) RF_ARGUMENT(rf_text, row, n)
#define rf_date(row, n) RF_ARGUMENT(int64_t, row, n)
#define rf_timestamp(row, n) RF_ARGUMENT(int64_t, row, n)
#define rf_nested(row, n) RF_ARGUMENT(rf_items, row, n)

static inline bool rf_is_null(rf_row row, size_t n) {
    return row.arguments[n].nulls && row.arguments[n].nulls[row.index];
}

// The bytes that one value takes in a vector.
static inline size_t rf_width(rf_kind kind) {
    if (kind == RF_BOOLEAN)
        return 1;
    return kind == RF_DECIMAL || kind == RF_STRING || kind >= RF_ARRAY ? 16 : 8;
}

// An argument of any type.
static inline rf_value rf_get(rf_row row, size_t n) {
    rf_value value = {{0}, rf_is_null(row, n)};
    size_t width = rf_width(row.arguments[n].type->kind);
    if (value.is_null)
        return value;
    if (width == 8)
        memcpy(&value.bigint, &rf_bigint(row, n), 8);
    else if (width == 16)
        memcpy(&value.decimal, &rf_decimal(row, n), 16);
    else
        value.boolean = rf_boolean(row, n);
    return value;
}

// Stores a value in a result vector, which always has a `nulls` array.
static inline void rf_put(rf_vector *vector, size_t index, const rf_value *value) {
    size_t width = rf_width(vector->type->kind);
    vector->nulls[index] = value->is_null;
    if (width == 8)
        memcpy((int64_t *)vector->values + index, &value->bigint, 8);
    else if (width == 16)
        memcpy((rf_int128 *)vector->values + index, &value->decimal, 16);
    else
        ((bool *)vector->values)[index] = value->boolean;
}

// ---- What the host offers ----

// An exact sum of doubles: any order of adding gives the same bits. All zero bytes is 0.
// It may refer to the host's memory, so add one to another with rf_sum_merge; never copy it.
typedef struct {
    double high, low;
} rf_sum;

// A growable array in an aggregate's buffer. All zero bytes is an empty list.
typedef struct {
    void *items;
    size_t count, capacity;
} rf_list;

typedef struct {
    int32_t year, month, day;
} rf_civil_date;

typedef struct rf_host rf_host;

// What every callback is given.
typedef struct {
    const rf_host *host;
    void *settings; // whatever `bind` left here
    size_t argument_count;
    const rf_type *const *argument_types; // `bind` may replace these: arguments are cast to them
    const rf_type *result_type;           // `bind` may replace this
    size_t buffer_size;                   // and this
    size_t failed_row;                    // see RF_TRY_ROW
} rf_call;

// Grows only at its end, so a plugin keeps working with later hosts.
struct rf_host {
    // Records the message and returns RF_FAILED.
    rf_status (*fail)(rf_call *, const char *format, ...) __attribute__((format(printf, 2, 3)));

    // Memory that the host frees. From `bind` it lasts for the query; from `initialize`, `update`,
    // `merge` and `deserialize`, as long as the buffer; elsewhere, until the result has been used.
    // It is not zeroed, and never NULL.
    void *(*allocate)(rf_call *, size_t size);
    // Memory for a growing buffer, counted against the job's limit and freed with the buffer.
    // `*block` starts as NULL; size 0 frees it early.
    rf_status (*resize)(rf_call *, void **block, size_t size);
    // Makes room for `more` items past the list's count.
    rf_status (*list_reserve)(rf_call *, rf_list *, size_t more, size_t item_size);

    rf_status (*sum_add)(rf_call *, rf_sum *, double);
    rf_status (*sum_merge)(rf_call *, rf_sum *into, const rf_sum *from);
    double (*sum_value)(rf_call *, const rf_sum *); // rounded once, to nearest

    // For `serialize` and `deserialize`.
    rf_status (*write)(rf_call *, const void *data, size_t size);
    rf_status (*read)(rf_call *, void *data, size_t size);
    rf_status (*write_sum)(rf_call *, const rf_sum *);
    rf_status (*read_sum)(rf_call *, rf_sum *);

    // For table functions: one output row, a value for each field of the result type.
    rf_status (*emit)(rf_call *, const rf_value *columns);
    // For `bind`: the type that SQL spells so, or NULL.
    const rf_type *(*type)(rf_call *, const char *sql);

    rf_civil_date (*civil_date)(int64_t date);
    bool (*make_date)(rf_civil_date, int64_t *date);     // false if there is no such day
    int64_t (*add_months)(int64_t date, int64_t months); // clamps to the month's last day

    // For a buffer that owns memory from elsewhere, in the callbacks that fill it.
    // `destroy(object)` is called when the buffer is freed, or at once if this fails.
    rf_status (*at_free)(rf_call *, void (*destroy)(void *), void *object);
    // Counts such memory against the job's limit until the buffer is freed. It may be negative.
    rf_status (*count_memory)(rf_call *, ptrdiff_t growth);
};

#define rf_make_date(call, civil, date) ((call)->host->make_date((civil), (date)))
#define rf_civil(call, date) ((call)->host->civil_date(date))
#define rf_fail(call, ...) ((call)->host->fail((call), __VA_ARGS__))
#define rf_allocate(call, size) ((call)->host->allocate((call), (size)))
#define rf_resize(call, block, size) ((call)->host->resize((call), (block), (size)))
#define rf_sum_value(call, sum) ((call)->host->sum_value((call), (sum)))
#define rf_write(call, data, size) ((call)->host->write((call), (data), (size)))
#define rf_read(call, data, size) ((call)->host->read((call), (data), (size)))
#define rf_write_sum(call, sum) ((call)->host->write_sum((call), (sum)))
#define rf_read_sum(call, sum) ((call)->host->read_sum((call), (sum)))
#define rf_emit(call, columns) ((call)->host->emit((call), (columns)))
#define rf_add_months(call, date, months) ((call)->host->add_months((date), (months)))

// Two doubles hold most sums exactly. Where bits would be lost this changes nothing and says so.
static inline bool rf_sum_try_add(rf_sum *sum, double term) {
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || __FINITE_MATH_ONLY__
    return false; // the compiler would simplify the lost bits away
#endif
    double high = sum->high + term;
    double added = high - sum->high;
    double lost = (sum->high - (high - added)) + (term - added);
    double low = sum->low + lost;
    if (__builtin_expect(low - lost != sum->low || low - sum->low != lost, 0))
        return false;
    sum->high = high;
    sum->low = low;
    return true;
}

static inline rf_status rf_sum_add(rf_call *call, rf_sum *sum, double term) {
    return rf_sum_try_add(sum, term) ? RF_OK : call->host->sum_add(call, sum, term);
}

static inline rf_status rf_sum_merge(rf_call *call, rf_sum *into, const rf_sum *from) {
    rf_sum sum = *into;
    if (!rf_sum_try_add(&sum, from->high) || (from->low != 0 && !rf_sum_try_add(&sum, from->low)))
        return call->host->sum_merge(call, into, from);
    *into = sum;
    return RF_OK;
}

static inline rf_status rf_list_append(rf_call *call, rf_list *list, const void *items,
                                       size_t count, size_t item_size) {
    if (count == 0)
        return RF_OK;
    if (list->capacity - list->count < count)
        RF_TRY(call->host->list_reserve(call, list, count, item_size));
    memcpy((char *)list->items + list->count * item_size, items, count * item_size);
    list->count += count;
    return RF_OK;
}

static inline rf_status rf_write_list(rf_call *call, const rf_list *list, size_t item_size) {
    RF_TRY(rf_write(call, &list->count, sizeof list->count));
    return rf_write(call, list->items, list->count * item_size);
}

// Reads into an empty list.
static inline rf_status rf_read_list(rf_call *call, rf_list *list, size_t item_size) {
    size_t count = 0;
    RF_TRY(rf_read(call, &count, sizeof count));
    RF_TRY(call->host->list_reserve(call, list, count, item_size));
    list->count = count;
    return rf_read(call, list->items, count * item_size);
}

// Text in a result is a slice of an argument or lies in memory from the host, like this copy.
static inline rf_text rf_copy_text(rf_call *call, const char *data, size_t length) {
    char *copy = (char *)rf_allocate(call, length);
    if (length)
        memcpy(copy, data, length);
    return (rf_text){copy, length};
}

// ---- Declaring functions ----

enum {
    // Without this flag a row with a NULL argument is never shown to the function: a scalar
    // gives NULL, and an aggregate or table function passes over it.
    RF_SEES_NULLS = 1,
    RF_ORDER_SENSITIVE = 2, // the result depends on the order of the rows
    RF_NONDETERMINISTIC = 4,
};

// The rows of one `update`. Row i belongs to the buffer at `buffers + groups[i] * stride`,
// or to the one at `buffers` where `groups` is NULL.
typedef struct {
    const rf_vector *arguments;
    size_t count;
    char *buffers;
    size_t stride;
    const uint32_t *groups;
} rf_update_batch;

// The rows of one group, as `update` is shown them. Each of them came `copies` times.
typedef struct {
    const rf_vector *arguments;
    size_t count;
    int64_t copies;
} rf_rows;

// A scalar function gives `compute`, a table function `generate`, and an aggregate `update`,
// `merge` and `evaluate`. Functions of one name are overloads.
typedef struct {
    const char *name;
    const char *aliases; // other names, separated by commas
    // "metric DOUBLE, since CONSTANT DATE, digits OPTIONAL BIGINT, more OPTIONAL STRING..."
    // Beside SQL's types: ANY; T, the common type of all Ts; ARRAY<T>; and bare DECIMAL, ARRAY,
    // MAP and STRUCT. A trailing "..." repeats the last argument.
    const char *arguments;
    const char *returns; // for a table function, a STRUCT of its columns
    const char *description;
    const char *details;
    const char *example; // "SELECT add(1, 2) -> 3"
    unsigned flags;

    // Optional, once per query. `constants[i]` is argument i, or NULL where that varies by row.
    rf_status (*bind)(rf_call *, const rf_value *const *constants);
    // Optional: frees what `bind` took from anywhere but the host.
    void (*unbind)(rf_call *);

    // See RF_SCALAR. `result->nulls` arrives marking the rows to pass over.
    rf_status (*compute)(rf_call *, const rf_vector *arguments, size_t count, rf_vector *result);

    rf_status (*generate)(rf_call *, rf_row row);

    // A buffer is aligned to 8 bytes, starts as zero bytes, and may move between calls.
    size_t buffer_size;
    rf_status (*initialize)(rf_call *, void *buffer);        // optional
    rf_status (*update)(rf_call *, const rf_update_batch *); // see RF_UPDATE
    // `from` is gone after the call. If order matters, its rows came after those of `into`.
    rf_status (*merge)(rf_call *, void *into, const void *from);
    // The last call on a buffer, so it may rearrange it. `result` starts as zero, not NULL.
    rf_status (*evaluate)(rf_call *, void *buffer, rf_value *result);
    // Only for a buffer that points to memory. `deserialize` fills an initialized buffer.
    rf_status (*serialize)(rf_call *, const void *buffer);
    rf_status (*deserialize)(rf_call *, void *buffer);
    // Only for an approximate aggregate, and called only by `rankfold check` and `bench merge`:
    // whether two results for these rows are as close as it promises. Neither is NULL.
    bool (*agree)(rf_call *, const rf_rows *, const rf_value *a, const rf_value *b);
} rf_function;

// Defines `name` as the batch loop around
//     rf_status update_row(rf_call *, void *buffer, rf_row row)
// which the compiler inlines, so the engine makes one indirect call per batch.
#define RF_UPDATE(name, update_row)                                                                \
    __attribute__((flatten)) static rf_status name(rf_call *call, const rf_update_batch *batch) {  \
        const rf_update_batch rows = *batch;                                                       \
        if (rows.groups) {                                                                         \
            for (size_t i = 0; i < rows.count; i++)                                                \
                RF_TRY_ROW(call, i,                                                                \
                           update_row(call, rows.buffers + rows.groups[i] * rows.stride,           \
                                      (rf_row){rows.arguments, i}));                               \
        } else {                                                                                   \
            for (size_t i = 0; i < rows.count; i++)                                                \
                RF_TRY_ROW(call, i, update_row(call, rows.buffers, (rf_row){rows.arguments, i}));  \
        }                                                                                          \
        return RF_OK;                                                                              \
    }

// Likewise around
//     rf_status compute_row(rf_call *, rf_row row, rf_value *result)
#define RF_SCALAR(name, compute_row)                                                               \
    static rf_status name(rf_call *call, const rf_vector *arguments, size_t count,                 \
                          rf_vector *result) {                                                     \
        for (size_t i = 0; i < count; i++) {                                                       \
            if (result->nulls[i])                                                                  \
                continue;                                                                          \
            rf_value value = {{0}, false};                                                         \
            RF_TRY_ROW(call, i, compute_row(call, (rf_row){arguments, i}, &value));                \
            rf_put(result, i, &value);                                                             \
        }                                                                                          \
        return RF_OK;                                                                              \
    }

typedef struct {
    uint32_t abi_version;
    uint32_t function_size; // sizeof(rf_function) as the plugin was compiled
    size_t function_count;
    const rf_function *const *functions;
} rf_plugin;

#ifdef __cplusplus
#define RF_EXPORT extern "C" __attribute__((visibility("default")))
#else
#define RF_EXPORT __attribute__((visibility("default")))
#endif

// The one entry symbol: RF_PLUGIN(&first_function, &second_function)
#define RF_PLUGIN(...)                                                                             \
    RF_EXPORT const rf_plugin *rankfold_plugin(void);                                              \
    const rf_plugin *rankfold_plugin(void) {                                                       \
        static const rf_function *const list[] = {__VA_ARGS__};                                    \
        static const rf_plugin plugin = {RF_ABI_VERSION, sizeof(rf_function),                      \
                                         sizeof list / sizeof list[0], list};                      \
        return &plugin;                                                                            \
    }

#endif

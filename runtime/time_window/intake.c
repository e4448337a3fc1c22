// The watermark moves row by row, so no batch boundary decides whether a row is late.
#include "runtime/time_window/intake.h"

#include "runtime/operators/operators.h"

VECTORISED static void widen_span(const rf_vector *times, size_t count, int64_t *least,
                                  int64_t *greatest) {
    const int64_t *values = times->values;
    int64_t low = *least, high = *greatest;
    for (size_t row = 0; !times->nulls && row < count; row++) {
        low = MIN(low, values[row]);
        high = MAX(high, values[row]);
    }
    for (size_t row = 0; times->nulls && row < count; row++) {
        low = times->nulls[row] ? low : MIN(low, values[row]);
        high = times->nulls[row] ? high : MAX(high, values[row]);
    }
    *least = low;
    *greatest = high;
}

// How many rows come before the first whose time is out of range.
static size_t rows_in_range(const rf_vector *times, size_t count, int64_t *greatest) {
    int64_t least = 0;
    widen_span(times, count, &least, greatest);
    if (least > -MAX_WINDOW_TIME && *greatest < MAX_WINDOW_TIME)
        return count;
    const int64_t *values = times->values;
    size_t row = 0;
    while (row < count && (vector_is_null(times, row) ||
                           (values[row] > -MAX_WINDOW_TIME && values[row] < MAX_WINDOW_TIME)))
        row++;
    return row;
}

static rf_status fail_out_of_range(rf_error *error, size_t row) {
    error_set(error, "a window's time is more than 36,000 years from 1970");
    error_hint(error, "if it was made from a number, check the unit");
    return error_at_row(error, row);
}

rf_status intake_peek(window_intake *intake, const rf_batch *rows, int64_t *greatest) {
    rf_batch times;
    RF_TRY(evaluator_run(intake->time, rows, &times, intake->run->error));
    size_t count = rows_in_range(times.columns, rows->count, greatest);
    return count < rows->count ? fail_out_of_range(intake->run->error, count) : RF_OK;
}

static rf_vector follow_watermark(window_intake *self, const rf_vector *times, size_t count) {
    rf_vector watermarks = vector_new(&self->scratch, times->type, count);
    const int64_t *values = times->values, lateness = self->lateness;
    int64_t greatest = self->greatest_time;
    for (size_t row = 0; row < count; row++) {
        ((int64_t *)watermarks.values)[row] = greatest - lateness;
        greatest = vector_is_null(times, row) ? greatest : MAX(greatest, values[row]);
    }
    self->greatest_time = greatest;
    return watermarks;
}

static void list_wanted_rows(const rf_vector *passes, const rf_vector *times, size_t count,
                             row_list *wanted) {
    count = passes ? vector_true_rows(passes, count, wanted->rows) : count;
    wanted->count = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = passes ? wanted->rows[i] : i;
        wanted->rows[wanted->count] = row;
        wanted->count += !vector_is_null(times, row);
    }
}

// Rows with their times, of which the first `done` have been added.
typedef struct {
    window_intake *intake;
    const rf_vector *times;
    size_t done;
} timed_batch;

static rf_status add_wanted(void *context, const rf_batch *rows, const rf_batch *passes) {
    timed_batch *batch = context;
    window_intake *intake = batch->intake;
    rf_arena *arena = &intake->scratch;
    arena_reset(arena);
    rf_vector times = vector_from(batch->times, batch->done), watermarks = {0};
    batch->done += rows->count;
    if (intake->has_watermark)
        watermarks = follow_watermark(intake, &times, rows->count);
    timed_rows timed = {*rows, times.values, watermarks.values};
    row_list wanted, late;
    bool drops_rows = times.nulls || passes;
    if (drops_rows) {
        list_wanted_rows(passes ? passes->columns : NULL, &times, rows->count, &wanted);
        timed.rows = batch_gather(arena, rows, wanted.rows, wanted.count);
        timed.times = vector_gather(arena, &times, wanted.rows, wanted.count).values;
        if (intake->has_watermark)
            timed.watermarks = vector_gather(arena, &watermarks, wanted.rows, wanted.count).values;
    }
    late.count = 0;
    rf_status status =
        timed.rows.count > 0 ? intake->windows->add(intake->windows, &timed, &late) : RF_OK;
    intake->late_count += late.count;
    if (status == RF_OK && late.count > 0 && intake->late_rows) {
        rf_batch late_rows = batch_gather(arena, &timed.rows, late.rows, late.count);
        status = sink_push(intake->run, intake->late_rows, &late_rows, late.rows);
    }
    return drops_rows ? error_map_row(intake->run->error, status, wanted.rows) : status;
}

static rf_status add_timed(void *context, const rf_batch *rows, const rf_batch *times) {
    window_intake *intake = context;
    rf_error *error = intake->run->error;
    timed_batch batch = {intake, times->columns, 0};
    rf_batch in_range = *rows;
    in_range.count = rows_in_range(times->columns, rows->count, &(int64_t){0});
    RF_TRY(intake->condition
               ? evaluator_feed(intake->condition, &in_range, add_wanted, &batch, error)
               : add_wanted(&batch, &in_range, NULL));
    return in_range.count < rows->count ? fail_out_of_range(error, in_range.count) : RF_OK;
}

rf_status intake_add(window_intake *intake, const rf_batch *rows) {
    return evaluator_feed(intake->time, rows, add_timed, intake, intake->run->error);
}

window_intake intake_new(execution *run, const expression *time, window_set *windows) {
    return (window_intake){run, windows, evaluator_new(&time, 1),
                           .greatest_time = -MAX_WINDOW_TIME};
}

void intake_release(window_intake *intake) {
    intake->windows->free(intake->windows);
    evaluator_free(intake->time);
    evaluator_free(intake->condition);
    arena_release(&intake->scratch);
}

// The watermark moves row by row, so no batch boundary decides whether a row is late.
#include "runtime/time_window/intake.h"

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

static rf_status find_times(window_intake *self, const rf_batch *rows, rf_vector *times,
                            int64_t *greatest) {
    rf_batch values;
    RF_TRY(evaluator_run(self->time, rows, &values, self->run->error));
    *times = values.columns[0];
    int64_t least = 0;
    widen_span(times, rows->count, &least, greatest);
    if (least > -MAX_WINDOW_TIME && *greatest < MAX_WINDOW_TIME)
        return RF_OK;
    error_set(self->run->error, "a window's time is more than 36,000 years from 1970");
    return error_hint(self->run->error, "if it was made from a number, check the unit");
}

rf_status intake_peek(window_intake *intake, const rf_batch *rows, int64_t *greatest) {
    return find_times(intake, rows, &(rf_vector){0}, greatest);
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

static rf_status list_wanted_rows(window_intake *self, const rf_batch *rows, const rf_vector *times,
                                  row_list *wanted) {
    rf_batch passes = {0};
    if (self->condition)
        RF_TRY(evaluator_run(self->condition, rows, &passes, self->run->error));
    size_t count =
        passes.columns ? vector_true_rows(passes.columns, rows->count, wanted->rows) : rows->count;
    wanted->count = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = passes.columns ? wanted->rows[i] : i;
        wanted->rows[wanted->count] = row;
        wanted->count += !vector_is_null(times, row);
    }
    return RF_OK;
}

rf_status intake_add(window_intake *intake, const rf_batch *rows) {
    rf_arena *arena = &intake->scratch;
    arena_reset(arena);
    rf_vector times, watermarks = {0};
    RF_TRY(find_times(intake, rows, &times, &(int64_t){0}));
    if (intake->has_watermark)
        watermarks = follow_watermark(intake, &times, rows->count);
    timed_rows timed = {*rows, times.values, watermarks.values};
    row_list list;
    if (times.nulls || intake->condition) {
        RF_TRY(list_wanted_rows(intake, rows, &times, &list));
        timed.rows = batch_gather(arena, rows, list.rows, list.count);
        timed.times = vector_gather(arena, &times, list.rows, list.count).values;
        if (intake->has_watermark)
            timed.watermarks = vector_gather(arena, &watermarks, list.rows, list.count).values;
    }
    list.count = 0;
    if (timed.rows.count > 0)
        RF_TRY(intake->windows->add(intake->windows, &timed, &list));
    intake->late_count += list.count;
    if (list.count == 0 || !intake->late_rows)
        return RF_OK;
    rf_batch late = batch_gather(arena, &timed.rows, list.rows, list.count);
    return intake->late_rows->push(intake->late_rows, &late);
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

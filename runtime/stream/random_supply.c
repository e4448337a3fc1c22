// random_stream: a number each period, made on the root.
#include "runtime/stream/supply.h"

#include "udaf/base/clock.h"
#include "udaf/base/memory.h"
#include "udaf/value/calendar.h"

#include <stdlib.h>
#include <time.h>

typedef struct {
    row_supply supply;
    execution *run;
    row_sink *out;
    int64_t period, last_due;
    unsigned short state[3];
    double numbers[BATCH_ROWS];
    size_t column_count;
    rf_vector columns[];
} random_supply;

static bool step(row_supply *supply, double seconds) {
    random_supply *self = (random_supply *)supply;
    int64_t waited = clock_timestamp() - self->last_due;
    int64_t pause = MIN(self->period - MAX(waited, 0), (int64_t)(seconds * MICROS_PER_SECOND));
    if (pause > 0)
        nanosleep(&(struct timespec){pause / MICROS_PER_SECOND, pause % MICROS_PER_SECOND * 1000},
                  NULL);
    int64_t due = (clock_timestamp() - self->last_due) / self->period;
    if (due <= 0)
        return false;
    // After a slow reader it does not make up for more than a batch.
    self->last_due += due * self->period;
    rf_batch rows = {self->columns, self->column_count, (size_t)MIN(due, BATCH_ROWS), 0};
    for (size_t row = 0; row < rows.count; row++)
        self->numbers[row] = erand48(self->state);
    self->run->stats->rows_scanned += rows.count;
    if (self->out->push(self->out, &rows) != RF_OK)
        supply->stop_position = 0;
    return true;
}

static void free_supply(row_supply *supply) { memory_free(supply); }

row_supply *random_supply_new(execution *run, int64_t period, size_t column_count, row_sink *out) {
    random_supply *self = memory_zeroed(sizeof *self + column_count * sizeof(rf_vector));
    self->supply = (row_supply){
        .step = step, .free = free_supply, .wake_at = INT64_MAX, .stop_position = NO_STOP};
    self->run = run;
    self->out = out;
    self->period = period;
    int64_t now = clock_timestamp();
    self->last_due = now - period;
    memcpy(self->state, &now, sizeof self->state);
    self->column_count = column_count;
    for (size_t i = 0; i < column_count; i++)
        self->columns[i] = (rf_vector){type_of(RF_DOUBLE), self->numbers, NULL};
    return &self->supply;
}

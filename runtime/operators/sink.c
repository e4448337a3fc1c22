// Pushing rows on in batches of bounded size.
#include "runtime/operators/operators.h"
#include "udaf/base/context.h"

static rf_status push_in_slices(execution *run, row_sink *out, const rf_batch *rows) {
    rf_arena arena = {0};
    rf_status status = RF_OK;
    for (size_t first = 0, count; status == RF_OK && first < rows->count; first += count) {
        count = batch_rows_within(rows, first, budget_batch_bytes());
        arena_reset(&arena);
        rf_batch slice = count < rows->count ? batch_slice(&arena, rows, first, count) : *rows;
        status = out->push(out, &slice);
        if (status == RF_FAILED)
            run->error->row += (uint32_t)first;
    }
    arena_release(&arena);
    return status;
}

rf_status sink_push(execution *run, row_sink *out, const rf_batch *rows, const uint32_t *sources) {
    RF_TRY(context_check(run->error));
    rf_status status = out->takes_wide_batches && rows->count > 0 ? out->push(out, rows)
                                                                  : push_in_slices(run, out, rows);
    return sources ? error_map_row(run->error, status, sources) : status;
}

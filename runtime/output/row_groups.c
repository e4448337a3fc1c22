#include "runtime/output/row_groups.h"

#include <stdlib.h>

typedef struct {
    uint64_t position;
    rf_text summary; // in the bytes gathered rank by rank
} placed_group;

void row_groups_release(row_groups *groups) {
    parquet_encoder_free(groups->encoder);
    bytes_release(&groups->summaries);
}

rf_status row_groups_end(row_groups *groups, uint64_t position, rf_bytes *piece, rf_error *error) {
    rf_bytes summary = {0};
    rf_status status = parquet_end_group(groups->encoder, piece, &summary, error);
    if (summary.size > 0) {
        bytes_write_u64(&groups->summaries, position);
        bytes_write_text(&groups->summaries, bytes_text(&summary));
    }
    bytes_release(&summary);
    return status;
}

static int compare_places(const void *left, const void *right) {
    const placed_group *a = left, *b = right;
    return a->position != b->position ? COMPARE(a->position, b->position)
                                      : COMPARE(a->summary.data, b->summary.data);
}

rf_status row_groups_footer(row_groups *groups, rank_group *ranks, rf_bytes *footer,
                            rf_error *error) {
    rf_bytes all = {0}, places = {0};
    comm_gather(ranks, bytes_text(&groups->summaries), &all);
    for (rf_cursor in = cursor_over(bytes_text(&all)); in.left > 0;) {
        placed_group *place = bytes_extend(&places, sizeof *place);
        place->position = cursor_u64(&in);
        place->summary = cursor_text(&in);
    }
    const placed_group *list = (placed_group *)places.data;
    size_t count = places.size / sizeof *list;
    if (count > 0)
        qsort(places.data, count, sizeof *list, compare_places);
    groups->summaries.size = 0;
    for (size_t i = 0; i < count; i++)
        bytes_append(&groups->summaries, list[i].summary.data, list[i].summary.length);
    bytes_release(&all);
    bytes_release(&places);
    return comm_is_root(ranks) ? parquet_write_footer(groups->encoder,
                                                      bytes_text(&groups->summaries), footer, error)
                               : RF_OK;
}

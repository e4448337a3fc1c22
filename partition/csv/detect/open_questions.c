// Adds a table's values to the evidence until they settle it.
#include "partition/csv/detect/open_questions.h"

#include "partition/csv/detect/field_walk.h"

typedef struct {
    column_evidence **open;
    const char *file;
} inquiry;

static bool add_value(void *context, size_t index, csv_field value) {
    const inquiry *asked = context;
    evidence_add(asked->open[index], value, (value_place){asked->file, 0});
    return evidence_is_open(asked->open[index]);
}

rf_status answer_open_questions(input_table *source, const char *temp_folder,
                                column_evidence *const *evidence, size_t count, uint64_t most_bytes,
                                rf_error *error) {
    rf_arena arena = {0};
    inquiry asked = {ARENA_ARRAY(&arena, column_evidence *, count), NULL};
    size_t *columns = ARENA_ARRAY(&arena, size_t, count);
    field_walk walk = {source, temp_folder, columns, 0, add_value, &asked, most_bytes};
    rf_status status = RF_OK;
    for (size_t file = 0; status == RF_OK && file < source->file_count; file++) {
        walk.column_count = 0;
        for (size_t i = 0; i < count; i++) {
            asked.open[walk.column_count] = evidence[i];
            columns[walk.column_count] = (size_t)(evidence[i]->column - source->columns);
            walk.column_count += evidence_is_open(evidence[i]);
        }
        if (walk.column_count == 0 || walk.most_bytes == 0)
            break;
        asked.file = source->files[file].name;
        status = field_walk_file(&walk, file, error);
    }
    arena_release(&arena);
    return status;
}

unsigned ruled_out_after(input_table *source, const char *temp_folder, size_t index,
                         csv_field misfit) {
    table_column *column = &source->columns[index], before = *column;
    column_evidence evidence =
        evidence_start(column, &csv_details_of(source)->spelling, &source->arena);
    evidence_add(&evidence, misfit, (value_place){0});
    // The repeated scan reports a file that cannot be read.
    rf_error ignored;
    (void)!answer_open_questions(source, temp_folder, &(column_evidence *){&evidence}, 1,
                                 UINT64_MAX, &ignored);
    evidence_conclude(&evidence);
    unsigned ruled_out = column->ruled_out;
    *column = before;
    return ruled_out;
}

// Fits a file that a followed folder has gained to the table that is already being read.
#include "partition/csv/detect/opening.h"
#include "partition/files/probe.h"

static rf_status make_shape(table_opening *opening, const input_table *table, rf_arena *arena,
                            table_file *file, const file_preamble *preamble) {
    const size_t *columns;
    RF_TRY(match_columns(opening, file, preamble, &opening->arena, &columns));
    file_shape *shape = ARENA_NEW(arena, file_shape);
    *shape =
        (file_shape){.dialect = dialect_copy(arena, &preamble->dialect), .width = preamble->width};
    shape_place_fields(opening->source, shape, columns);
    // Fields that the table lacks became further columns of the scratch table, and are left out.
    shape->fields = arena_copy(arena, shape->fields, table->column_count * sizeof *shape->fields);
    RF_TRY(find_folder_values(table, arena, file, opening->error));
    file->shape = shape;
    file->data_offset = preamble->data_offset;
    return RF_OK;
}

static rf_status admit(table_opening *opening, const input_table *table, rf_arena *arena,
                       table_file *file, file_head *head) {
    for (size_t i = 0; i < table->column_count; i++)
        add_column(opening, text_of(table->columns[i].name));
    if (csv_details_of(table)->lacks_headers)
        assume_no_headers(&opening->settings, dialect_of(table->shapes[0]));
    file_probe probe = {0};
    probe_files(file, &probe, 1, NULL);
    RF_TRY(head_open(opening, file, head));
    file_preamble preamble;
    RF_TRY(head_preamble(opening, head, &preamble));
    if (preamble.data_rows == 0)
        return RF_OK;
    if (csv_details_of(table)->lacks_headers && !table->missing_columns_are_null)
        preamble.width = table->shapes[0]->width;
    return make_shape(opening, table, arena, file, &preamble);
}

rf_status csv_admit_file(const input_table *table, const table_spec *spec, rf_arena *arena,
                         table_file *file, rf_error *error) {
    csv_details details = {0};
    input_table scratch = {.details = &details};
    table_opening opening = {.source = &scratch,
                             .context = &(table_context){.is_stream = true, .follows = true},
                             .error = error};
    file_head head = {0};
    rf_status status = table_settings_read(&opening.arena, spec, &opening.settings, error);
    if (status == RF_OK)
        status = admit(&opening, table, arena, file, &head);
    head_close(&head);
    arena_release(&scratch.arena);
    arena_release(&opening.arena);
    return status;
}

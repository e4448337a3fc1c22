// Finds the lines that `skip_footer` drops.
#include "partition/csv/detect/opening.h"

#include "partition/files/listed_file.h"

enum { FOOTER_BYTES = 256 * KIB };

// Leaves the text's last FOOTER_BYTES or more in `tail`, and their offset in `*offset`.
static rf_status read_tail(file_reader *reader, uint64_t *offset, rf_bytes *tail, rf_error *error) {
    RF_TRY(reader_skip_to(reader, *offset, error));
    while (!reader_has_ended(reader)) {
        RF_TRY(context_check(error));
        if (tail->size > FOOTER_BYTES) {
            *offset += tail->size - FOOTER_BYTES;
            bytes_drop_front(tail, tail->size - FOOTER_BYTES);
        }
        RF_TRY(reader_read(reader, tail, 4 * (size_t)FOOTER_BYTES, error));
    }
    return RF_OK;
}

static rf_status find_footer(table_opening *opening, table_file *file) {
    file_reader *reader;
    RF_TRY(listed_file_open(opening->source, file, opening->context->temp_folder, &reader,
                            opening->error));
    uint64_t offset = file->data_offset;
    if (file_is_seekable(opening->source, file) && file->size > offset + FOOTER_BYTES)
        offset = file->size - FOOTER_BYTES;
    rf_bytes tail = {0};
    rf_status status = read_tail(reader, &offset, &tail, opening->error);
    size_t start = footer_start(bytes_text(&tail), opening->settings.skip_footer);
    file->footer_offset = offset + start;
    bytes_release(&tail);
    reader_close(reader);
    if (status == RF_OK && start == 0 && offset > file->data_offset)
        return error_set(opening->error, "%s: the footer is longer than the limit of 256 KiB",
                         file->name);
    return status;
}

rf_status find_footers(table_opening *opening) {
    input_table *source = opening->source;
    if (opening->settings.skip_footer == 0)
        return RF_OK;
    if (opening->context->is_stream)
        return error_set(opening->error, "a stream has no last lines, so it takes no skip_footer");
    size_t kept = 0;
    for (size_t i = 0; i < source->file_count; i++) {
        table_file *file = &source->files[i];
        RF_TRY(find_footer(opening, file));
        if (file->footer_offset > file->data_offset)
            source->files[kept++] = *file;
    }
    source->file_count = kept;
    return RF_OK;
}

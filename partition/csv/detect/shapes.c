// Finds where each file's data starts and which column each of its fields is. Most files start
// with the same bytes as the first, and those need nothing more than their probe.
#include "partition/csv/detect/opening.h"
#include "partition/csv/detect/probe.h"

#include <errno.h>

enum { BORROWED_FILES = 8, MOST_FILES_NAMED = 5 };

// A preamble's bytes, and what they mean in any file that starts with them.
typedef struct {
    rf_text bytes;
    const file_shape *shape; // NULL if no other file can be taken on trust
} known_start;

typedef struct {
    table_opening *opening;
    file_probe *probes;
    known_start first, latest;
    name_index shapes; // by their descriptions
    const size_t **columns_of_shapes;
    size_t files_with_titles, files_with_subheader, files_with_second_header, files_without_header;
    size_t bare_header; // the first file that has nothing else
    bool takes_bare_headers;
    file_head head;
    rf_arena file_arena;
} shape_search;

static rf_status shape_of(shape_search *search, table_file *file, const file_preamble *preamble) {
    table_opening *opening = search->opening;
    input_table *source = opening->source;
    const size_t *columns;
    RF_TRY(match_columns(opening, file, preamble, &search->file_arena, &columns));
    rf_bytes description = {0};
    bytes_printf(&description, "%d", preamble->dialect.delimiter);
    for (size_t i = 0; i < preamble->width; i++)
        bytes_printf(&description, " %zu", columns[i]);
    size_t index = name_find(&search->shapes, bytes_text(&description));
    if (index == NAME_UNKNOWN) {
        index = name_add(&search->shapes, &opening->arena,
                         arena_text(&opening->arena, bytes_text(&description)));
        size_t count = index;
        ARENA_APPEND(&opening->arena, search->columns_of_shapes, count,
                     arena_copy(&opening->arena, columns, preamble->width * sizeof *columns));
        file_shape shape = {index, dialect_copy(&source->arena, &preamble->dialect),
                            preamble->width, NULL};
        ARENA_APPEND(&source->arena, source->shapes, source->shape_count,
                     arena_copy(&source->arena, &shape, sizeof shape));
    }
    bytes_release(&description);
    file->shape = source->shapes[index];
    if (source->shape_count * source->column_count > MOST_TABLE_ENTRIES)
        return error_set(opening->error,
                         "with %s the table has too many different headers: %zu, over %zu columns",
                         file->name, source->shape_count, source->column_count);
    return RF_OK;
}

// Each notice is given for the first file that earns it.
static void tell_guesses(shape_search *search, const table_file *file,
                         const file_preamble *preamble) {
    if (preamble->title_count > 0 && search->files_with_titles++ == 0)
        notice("%s: skipped %zu title line%s above the header; skip => 0 keeps them", file->name,
               preamble->title_count, preamble->title_count == 1 ? "" : "s");
    if (preamble->subheader && search->files_with_subheader++ == 0)
        notice("%s: skipped the %s under the header; header => true keeps it", file->name,
               preamble->subheader);
    if (preamble->has_second_header && search->files_with_second_header++ == 0)
        notice("%s: the row under the header looks like names or units, but is read as data; if it "
               "is the real header give skip => %zu, and if it holds units, give header => false, "
               "skip => %zu and a schema",
               file->name, preamble->title_count + 1, preamble->title_count + 2);
    if (search->opening->settings.header != HEADER_DETECTED || !preamble->looks_like_data ||
        search->files_without_header++ > 0)
        return;
    if (preamble->names)
        notice("%s: its only row is taken as the header; header => false reads it as data",
               file->name);
    else if (search->opening->settings.schema_count == 0)
        notice("%s: the first row looks like data, not a header, so the columns are _c0, _c1, ...; "
               "header => true says otherwise",
               file->name);
}

// A first file of one row cannot show whether the table has headers; the next files can.
static rf_status borrow_rows(shape_search *search, size_t index, file_preamble *preamble) {
    table_opening *opening = search->opening;
    input_table *source = opening->source;
    rf_bytes joined = {0};
    bytes_append(&joined, search->head.text.data, search->head.text.size);
    bytes_append_char(&joined, '\n');
    rf_status status = RF_OK;
    size_t end = MIN(index + 1 + BORROWED_FILES, source->file_count);
    for (size_t i = index + 1; status == RF_OK && i < end; i++) {
        file_head next = {0};
        status = head_open(opening, &source->files[i], &next);
        bytes_append(&joined, next.text.data, next.text.size);
        bytes_append_char(&joined, '\n');
        head_close(&next);
    }
    file_preamble together = preamble_find(&(file_start){
        bytes_text(&joined), true, &opening->settings, &opening->known_names, &search->file_arena});
    if (!together.names)
        *preamble = together;
    bytes_release(&joined);
    return status;
}

void assume_no_headers(table_settings *settings, const csv_dialect *dialect) {
    settings->header = HEADER_ABSENT;
    settings->dialect = *dialect;
    settings->has_delimiter = settings->has_comment = true;
}

static rf_status examine(shape_search *search, size_t index) {
    table_opening *opening = search->opening;
    table_settings *settings = &opening->settings;
    table_file *file = &opening->source->files[index];
    bool is_first = opening->source->shape_count == 0;
    arena_reset(&search->file_arena);
    file_preamble preamble;
    RF_TRY(head_preamble(opening, &search->head, &preamble));
    if (preamble.width == 0 || (opening->context->follows && preamble.data_rows == 0))
        return RF_OK;
    // A header alone may not show its own dialect, so it counts only if no file has more.
    if (preamble.data_rows == 0 && !preamble.looks_like_data && !search->takes_bare_headers &&
        head_is_whole(opening, &search->head)) {
        search->bare_header = MIN(search->bare_header, index);
        return RF_OK;
    }
    if (is_first && preamble.names && preamble.looks_like_data &&
        settings->header == HEADER_DETECTED)
        RF_TRY(borrow_rows(search, index, &preamble));
    tell_guesses(search, file, &preamble);
    if (!preamble.names && settings->is_hive_text)
        preamble.width = settings->schema_count;
    else if (!preamble.names && !settings->missing_columns_are_null)
        preamble.width = !is_first && settings->header == HEADER_ABSENT
                             ? opening->source->shapes[0]->width
                             : MAX(preamble.width, settings->schema_count);
    if (is_first && !preamble.names) {
        csv_details_of(opening->source)->lacks_headers = true;
        assume_no_headers(settings, &preamble.dialect);
    }
    RF_TRY(shape_of(search, file, &preamble));
    file->data_offset = preamble.data_offset;

    // `k,v` without a line end starts `k,value` too, and rows without a header may differ in width.
    rf_text bytes = {search->head.text.data, preamble.data_offset};
    bool is_reliable =
        preamble.names ? !is_line_content(bytes.data[bytes.length - 1])
                       : settings->header == HEADER_ABSENT && !settings->missing_columns_are_null;
    search->latest =
        (known_start){arena_text(&search->file_arena, bytes), is_reliable ? file->shape : NULL};
    if (is_first)
        search->first = (known_start){arena_text(&opening->arena, bytes), search->latest.shape};
    return RF_OK;
}

static void take_on_trust(table_file *file, const known_start *start) {
    file->shape = start->shape;
    file->data_offset = start->bytes.length;
}

static bool has_start(const file_head *head, const known_start *start) {
    return start->shape && start->bytes.length > 0 &&
           text_has_prefix(bytes_text(&head->text), start->bytes);
}

// Leaves the shape NULL if the file has no rows.
static rf_status find_shape(shape_search *search, size_t index) {
    table_opening *opening = search->opening;
    table_file *file = &opening->source->files[index];
    const file_probe *probe = &search->probes[index];
    errno = probe->error_number;
    if (errno)
        return error_from_errno(opening->error, "cannot read %s", file->name);
    if (!file->is_pipe && file->size == 0)
        return RF_OK;
    if (probe->has_known_start && search->first.shape && !opening->settings.encoding) {
        take_on_trust(file, &search->first);
        return RF_OK;
    }
    head_close(&search->head);
    RF_TRY(head_open(opening, file, &search->head));
    file->compression = reader_compression(search->head.reader);
    if (has_start(&search->head, &search->first))
        take_on_trust(file, &search->first);
    else if (has_start(&search->head, &search->latest))
        take_on_trust(file, &search->latest);
    else {
        search->latest.shape = NULL;
        return examine(search, index);
    }
    return RF_OK;
}

static void tell_cut_files(const shape_search *search) {
    const input_table *source = search->opening->source;
    size_t whole = 0, cut = 0;
    rf_bytes names = {0};
    for (size_t i = 0; i < source->file_count; i++) {
        const table_file *file = &source->files[i];
        if (!search->probes[i].is_plain || !file->shape)
            continue;
        if (!search->probes[i].lacks_line_break)
            whole++;
        else if (cut++ < MOST_FILES_NAMED)
            bytes_printf(&names, "%s%s", cut > 1 ? ", " : "", file->name);
    }
    if (cut > MOST_FILES_NAMED)
        bytes_printf(&names, " and %zu more", cut - MOST_FILES_NAMED);
    if (cut > 0 && whole > cut && !search->opening->context->is_stream)
        notice("%s: no line break at the end, unlike the table's other files; the last value may "
               "have been cut short",
               bytes_string(&names));
    bytes_release(&names);
}

static uint64_t estimate_size(const input_table *source) {
    enum { BYTES_WORTH_AN_OPEN = 8 * KIB };
    uint64_t size = 0;
    for (size_t i = 0; i < source->file_count; i++) {
        const table_file *file = &source->files[i];
        if (file->is_pipe)
            return UINT64_MAX;
        size +=
            BYTES_WORTH_AN_OPEN + file->size * (file->compression ? USUAL_COMPRESSION_RATIO : 1);
    }
    return size;
}

static rf_status search_files(shape_search *search) {
    input_table *source = search->opening->source;
    size_t next = 0;
    for (; next < source->file_count && source->shape_count == 0; next++) {
        probe_files(&source->files[next], &search->probes[next], 1, text_of(""));
        RF_TRY(find_shape(search, next));
    }
    probe_files(source->files + next, search->probes + next, source->file_count - next,
                search->first.bytes);
    for (; next < source->file_count; next++)
        RF_TRY(find_shape(search, next));
    search->takes_bare_headers = true;
    if (source->shape_count == 0 && search->bare_header < source->file_count)
        RF_TRY(find_shape(search, search->bare_header));
    tell_cut_files(search);
    source->estimated_size = estimate_size(source);

    size_t kept = 0;
    for (size_t i = 0; i < source->file_count; i++)
        if (source->files[i].shape)
            source->files[kept++] = source->files[i];
    source->file_count = kept;
    return RF_OK;
}

void shape_map_fields(file_shape *shape, rf_arena *arena, const size_t *columns,
                      size_t column_count) {
    size_t *fields = ARENA_ARRAY(arena, size_t, column_count);
    for (size_t column = 0; column < column_count; column++)
        fields[column] = FIELD_ABSENT;
    for (size_t field = 0; field < shape->width; field++)
        if (columns[field] < column_count)
            fields[columns[field]] = field;
    shape->fields = fields;
}

rf_status find_columns(table_opening *opening) {
    shape_search search = {
        .opening = opening,
        .bare_header = SIZE_MAX,
        .takes_bare_headers = opening->settings.missing_columns_are_null,
        .probes = ARENA_ARRAY(&opening->arena, file_probe, opening->source->file_count)};
    rf_status status = search_files(&search);
    head_close(&search.head);
    arena_release(&search.file_arena);
    RF_TRY(status);
    RF_TRY(apply_schema(opening));
    RF_TRY(add_folder_columns(opening));
    input_table *source = opening->source;
    ARENA_APPEND(&source->arena, source->columns, source->column_count,
                 (table_column){.name = "input_file_name()",
                                .type = type_of(RF_STRING),
                                .origin = COLUMN_FILE_NAME,
                                .declared = true});
    for (size_t i = 0; i < source->shape_count; i++)
        shape_map_fields((file_shape *)source->shapes[i], &source->arena,
                         search.columns_of_shapes[i], source->column_count);
    return RF_OK;
}

// Finds where each file's data starts and which column each of its fields is. Most files start
// with the same bytes as the first, and those need nothing more than their probe.
#include "partition/csv/detect/opening.h"
#include "partition/files/lines.h"
#include "partition/files/probe.h"
#include "udaf/text/ascii.h"

#include <errno.h>
#include <inttypes.h>
#include <strings.h>

enum { MOST_FILES_NAMED = 5, FIRST_ROW_BYTES = 256 };

// A preamble's bytes, and what they mean in any file that starts with them and a like row.
typedef struct {
    rf_text bytes;
    const file_shape *shape; // NULL if no other file can be taken on trust
    uint64_t word_fields;    // of the first row
    const char *first_name;
} known_start;

typedef struct {
    table_opening *opening;
    file_probe *probes;
    known_start first, latest;
    name_index shapes; // by their descriptions
    const size_t **columns_of_shapes;
    size_t files_with_titles, files_without_header;
    size_t *bare_files, bare_count; // that have a header and nothing else
    bool takes_bare_files;
    bool has_proven_header; // or else the first file's, if it has one, stands above words alone
    file_head head;
    rf_arena file_arena;
} shape_search;

static rf_status shape_of(shape_search *search, table_file *file, const file_preamble *preamble) {
    table_opening *opening = search->opening;
    input_table *source = opening->source;
    const size_t *columns;
    RF_TRY(match_columns(opening, file, preamble, &search->file_arena, &columns));
    rf_bytes description = {0};
    line_mark dialect =
        line_mark_of((rf_text){(const char *)&preamble->dialect, sizeof(csv_dialect)});
    bytes_printf(&description, "%" PRIx64, dialect.hash);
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
static void tell_findings(shape_search *search, const table_file *file,
                          const file_preamble *preamble) {
    const table_settings *settings = &search->opening->settings;
    if (preamble->title_count > 0 && search->files_with_titles++ == 0)
        notice("%s: skipped %zu title line%s above the header; skip => 0 keeps them", file->name,
               preamble->title_count, preamble->title_count == 1 ? "" : "s");
    if (preamble->skip_to_names && search->opening->source->shape_count == 0)
        notice(
            "%s: a later line has names from the query; if it is the header, give skip => %" PRIu64,
            file->name, preamble->skip_to_names);
    if (!preamble->names && settings->header == HEADER_DETECTED && settings->schema_count == 0 &&
        !settings->query_has_positions && search->files_without_header++ == 0)
        notice("%s: the first row looks like data, not a header, so the columns are _c0, _c1, ...; "
               "header => true says otherwise",
               file->name);
}

void assume_no_headers(table_settings *settings, const csv_dialect *dialect) {
    settings->lacks_headers = settings->has_delimiter = true;
    settings->dialect.delimiter = dialect->delimiter;
}

// Among words alone, a first row may be data if it is unlike the other files', or if it starts the
// only part of a folder such as Spark writes, by default without a header.
static rf_status refuse_unproven_header(shape_search *search, const file_preamble *preamble) {
    const table_opening *opening = search->opening;
    const input_table *table = opening->source;
    if (!preamble->header_is_assumed || opening->settings.missing_columns_are_null ||
        (table->shape_count
             ? preamble->width != table->shapes[0]->width
             : table->file_count > 1 || strncmp(basename(table->files->name), "part-", 5) != 0))
        return RF_OK;
    size_t shared = 0;
    for (size_t i = 0; i < preamble->width; i++) {
        rf_text name = preamble->names[i].text;
        if (name_is_known(&opening->context->mentioned, name))
            return RF_OK;
        shared += name.length == 0 || name_is_known(&opening->known_names, name);
    }
    if (preamble->data_rows ? 2 * shared > preamble->width : shared > 0)
        return RF_OK;
    return head_refuse_line(&search->head, header_or_row(0), opening->error);
}

// A bit for each of the row's first fields that starts as no number does.
static uint64_t word_fields_of(const csv_dialect *dialect, rf_text text) {
    uint64_t words = 0, bit = 1;
    bool is_at_start = true;
    for (size_t i = 0; i < MIN(text.length, FIRST_ROW_BYTES) && !is_line_end(text.data[i]); i++) {
        char c = text.data[i];
        if (ends_field(dialect, c)) {
            bit <<= dialect->delimiter || !is_at_start;
            is_at_start = true;
        } else if (is_at_start && c != ' ' && c != '"') {
            words |= ascii_is_digit(c) ||
                             (c == '-' && i + 1 < text.length && ascii_is_digit(text.data[i + 1]))
                         ? 0
                         : bit;
            is_at_start = false;
        }
    }
    return words;
}

// A comment, units, a header or an escape where the known file has none needs a closer look.
static bool has_known_start(const void *context, rf_text text) {
    const known_start *known = context;
    if (!known->shape || !text_has_prefix(text, known->bytes) ||
        (memchr(text.data, '\\', text.length) && memmem(text.data, text.length, "\\\"", 2)))
        return false;
    text_advance(&text, known->bytes.length);
    uint64_t words = word_fields_of(dialect_of(known->shape), text);
    text_take_char(&text, '"');
    size_t name_length = strlen(known->first_name);
    return !(words & ~known->word_fields) && !memchr(text.data, 0, MIN(text.length, 16)) &&
           (text.length == 0 || (known->bytes.length > 0 || (int8_t)*text.data > 0)) &&
           (text.length == 0 || !strchr("#@%!\r\n", *text.data)) &&
           (text.length < name_length ||
            strncasecmp(text.data, known->first_name, name_length) != 0);
}

static rf_status examine(shape_search *search, size_t index) {
    table_opening *opening = search->opening;
    table_settings *settings = &opening->settings;
    input_table *table = opening->source;
    table_file *file = &table->files[index];
    bool is_first = table->shape_count == 0;
    arena_reset(&search->file_arena);
    file_preamble preamble;
    RF_TRY(head_preamble(opening, &search->head, &preamble));
    if (preamble.width == 0 || (opening->context->follows && preamble.data_rows == 0))
        return RF_OK;
    // A header alone may not show its own dialect, so it counts only if no file has more.
    bool is_bare = preamble.data_rows == 0 && head_is_whole(opening, &search->head) &&
                   !settings->missing_columns_are_null;
    if (is_bare && !search->takes_bare_files) {
        ARENA_APPEND(&opening->arena, search->bare_files, search->bare_count, index);
        return RF_OK;
    }
    RF_TRY(refuse_unproven_header(search, &preamble));
    search->has_proven_header |= preamble.names && !preamble.header_is_assumed;
    if (!preamble.names && !is_first && !search->has_proven_header && !settings->lacks_headers &&
        settings->header == HEADER_DETECTED && !settings->guesses_header &&
        settings->rules == RULES_OWN) {
        error_set(opening->error,
                  "%s has no header, so the first line of %s may be a header or a row", file->name,
                  table->files->name);
        return error_hint(opening->error,
                          "give header => false if no file has one, or header => true");
    }
    if (is_bare && !is_first)
        return RF_OK;
    tell_findings(search, file, &preamble);
    if (!preamble.names && !settings->missing_columns_are_null)
        preamble.width = !is_first && (settings->lacks_headers || settings->header == HEADER_ABSENT)
                             ? table->shapes[0]->width
                             : MAX(preamble.width, settings->schema_count);
    if (is_first && !preamble.names && !settings->rules) {
        csv_details_of(table)->lacks_headers = true;
        assume_no_headers(settings, &preamble.dialect);
    }
    RF_TRY(shape_of(search, file, &preamble));
    file->data_offset = preamble.data_offset;

    // `k,v` without a line end starts `k,value` too, and rows without a header may differ in width.
    rf_text rest = bytes_text(&search->head.text),
            bytes = text_advance(&rest, preamble.data_offset);
    bool is_reliable = preamble.names
                           ? ends_with_line_end(bytes)
                           : (settings->lacks_headers || settings->rules) &&
                                 !settings->missing_columns_are_null &&
                                 (bytes.length > 0 || (!settings->skip && !settings->header_rows));
    search->latest =
        (known_start){arena_text(is_first ? &opening->arena : &search->file_arena, bytes),
                      is_reliable ? file->shape : NULL, word_fields_of(&preamble.dialect, rest),
                      table->columns[0].name};
    if (is_first)
        search->first = search->latest;
    return RF_OK;
}

static void take_on_trust(table_file *file, const known_start *start) {
    file->shape = start->shape;
    file->data_offset = start->bytes.length;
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
    if (probe->has_known_start && !opening->settings.encoding) {
        take_on_trust(file, &search->first);
        return RF_OK;
    }
    head_close(&search->head);
    RF_TRY(head_open(opening, file, &search->head));
    file->compression = reader_compression(search->head.reader);
    if (has_known_start(&search->first, bytes_text(&search->head.text)))
        take_on_trust(file, &search->first);
    else if (has_known_start(&search->latest, bytes_text(&search->head.text)))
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
        probe_files(&source->files[next], &search->probes[next], 1, NULL);
        RF_TRY(find_shape(search, next));
    }
    start_test test = {has_known_start, &search->first,
                       search->first.bytes.length + FIRST_ROW_BYTES};
    probe_files(source->files + next, search->probes + next, source->file_count - next, &test);
    for (; next < source->file_count; next++)
        RF_TRY(find_shape(search, next));
    search->takes_bare_files = true;
    for (size_t i = 0; i < search->bare_count; i++)
        RF_TRY(find_shape(search, search->bare_files[i]));
    tell_cut_files(search);
    source->estimated_size = estimate_size(source);

    size_t kept = 0;
    for (size_t i = 0; i < source->file_count; i++)
        if (source->files[i].shape)
            source->files[kept++] = source->files[i];
    source->file_count = kept;
    return RF_OK;
}

rf_status find_columns(table_opening *opening) {
    shape_search search = {
        .opening = opening,
        .probes = ARENA_ARRAY(&opening->arena, file_probe, opening->source->file_count)};
    rf_status status = search_files(&search);
    head_close(&search.head);
    arena_release(&search.file_arena);
    RF_TRY(status);
    RF_TRY(complete_columns(opening));
    input_table *source = opening->source;
    for (size_t i = 0; i < source->shape_count; i++)
        shape_place_fields(source, (file_shape *)source->shapes[i], search.columns_of_shapes[i]);
    return RF_OK;
}

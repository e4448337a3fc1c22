// The CSV grammar: blocks of text in, typed column batches out. Sampling, splitting, skipping and
// counting all go through it. A block is followed by READ_PADDING readable bytes and is not
// changed.
#pragma once

#include "partition/format.h"
#include "udaf/text/date_pattern.h"
#include "udaf/text/parse_time.h"
#include "udaf/value/ordered_text.h"
#include "udaf/value/vector.h"

enum { MAX_COLUMNS = 65536, MOST_COMMENT_MARKS = 4, MOST_WIDTHS = 512 };

// Which records without a value are passed over.
typedef enum {
    SKIP_EMPTY_ROWS,
    SKIP_BLANK_LINES,
    SKIP_NO_ROWS,
    SKIP_QUOTED_EMPTY_ROWS, // in a file that quotes everything, "" is no value either
} empty_row_rule;

// Enough of a line to know it again. Zeroed, it matches none.
typedef struct {
    uint64_t first_bytes, hash;
    size_t length;
} line_mark;

// Plain bytes without padding, since a checkpoint hashes them. A 0 means that the file has no such
// character.
typedef struct {
    char delimiter; // 0 for runs of blanks, or for `widths`
    char quote;
    char escape;                           // inside quotes, beside the doubled quote
    char comments[MOST_COMMENT_MARKS + 1]; // a line that starts with one of these is passed over
    bool trim;
    bool refuses_quoted_rows; // a quoted field may not hold both a delimiter and a line end
    bool drops_surplus_fields;
    uint8_t empty_rows;           // an empty_row_rule
    uint32_t optional_fields;     // that a record may leave out at its end, and that are then NULL
    line_mark header;             // which is passed over where it is repeated
    uint16_t widths[MOST_WIDTHS]; // of fields without a delimiter, in characters, up to a 0
} csv_dialect;

line_mark line_mark_of(rf_text line);

// How values are spelt.
typedef struct {
    const char *null_value; // NULL in every column when unquoted, beside the defaults; may be NULL
    bool has_null_number;   // it is a number, so any spelling of that is NULL among numbers
    double null_number;
    bool empty_is_text; // Hive's rule: an empty field of a STRING column is "", not NULL
    char decimal_mark, thousands_mark;
    const date_pattern *date_format, *timestamp_format; // may be NULL
} csv_spelling;

// ---- Records as text, for headers, samples and messages ----

typedef raw_value csv_field;

typedef struct {
    csv_field *fields;
    size_t field_count; // 0 for a comment line
    size_t size;        // bytes, with the line end
} csv_record;

typedef enum {
    RECORD_WHOLE,
    RECORD_CUT,        // the block ends inside it, and is not the last
    RECORD_OPEN_QUOTE, // a quote opens and does not close its field; the record ends with that line
    RECORD_TOO_WIDE,   // more than MAX_COLUMNS fields
} record_outcome;

// Reads the record that starts the block, even one without values.
record_outcome csv_read_record(const csv_dialect *dialect, rf_text block, bool is_last,
                               rf_arena *arena, csv_record *record);
// The length of the whole records that start the block.
size_t csv_whole_records(const csv_dialect *dialect, rf_text block);
// For a block cut from anywhere in a file of `width` fields: see guess_record_starts in format.h.
size_t csv_guess_record_starts(const csv_dialect *dialect, rf_text block, size_t width,
                               size_t starts[2]);

// ---- Typed values ----

// One column to decode. A column of type NULL fits only fields without a value.
typedef struct {
    size_t field; // its index in the record
    const rf_type *type;
    date_order order;
    bool declared; // by a schema, so 007 fits a number; an inferred type refuses what it would lose
    char decimal_mark, thousands_mark; // if set, in place of the spelling's
    text_spelling ordered_as;          // what text that orders by value must spell, if not a number
} csv_column;

// The one definition of which text fits which type; the vector decoders agree with it.
bool csv_decode_field(const csv_spelling *spelling, const csv_column *column, csv_field field,
                      rf_value *value);

// ---- Blocks to batches ----

typedef struct {
    csv_dialect dialect;
    csv_spelling spelling;
    size_t width; // fields in a record
    const csv_column *columns;
    size_t column_count; // may be 0, to count rows
} csv_layout;

typedef enum {
    SCAN_ROWS,    // a batch is ready
    SCAN_DRAINED, // no whole record is left in the block
    // The rest are faults in one record. All rows before it have been given, and the next call
    // goes on after it.
    SCAN_TOO_FEW_FIELDS,
    SCAN_TOO_MANY_FIELDS,
    SCAN_OPEN_QUOTE,
    SCAN_MISFIT,
    SCAN_BAD_UTF8,
} scan_outcome;

typedef struct {
    size_t offset, size; // of the record in the block
    size_t field_count;
    size_t column; // for a misfit or bad UTF-8: the index in the layout's columns
    csv_field field;
} scan_fault;

typedef struct csv_scanner csv_scanner;

csv_scanner *scanner_new(void);
void scanner_free(csv_scanner *scanner);
// The block starts at a record. Only records that start before offset `stop` are read. In the
// last block of a file the last record needs no line end. The layout must outlast the block.
void scanner_feed(csv_scanner *scanner, const csv_layout *layout, rf_text block, size_t stop,
                  bool is_last);
// The batch has the layout's columns, and may point into the block.
scan_outcome scanner_next(csv_scanner *scanner, rf_batch *batch, scan_fault *fault);
// Once drained: the offset of the first record that was not read.
size_t scanner_consumed(const csv_scanner *scanner);

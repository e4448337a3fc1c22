// What a file format gives the engine. Listing, ranges, ranks, widening, skipped rows, checkpoints
// and streams are built on these calls, and are the same for every format.
//
// A split is the records of one file that start in a range of offsets. The engine chooses the
// ranges, and a checkpoint names a split by its file's shape, its offsets and a hash of its bytes.
//
// A format that is not text has splits of its own and a split_reader, and of the calls for splits,
// rows and widening it has no others. Its files' offsets count rows.
#pragma once

#include "partition/table.h"

#define MAX_RECORD_BYTES (64 * MIB)
#define UNKNOWN_OFFSET UINT64_MAX
#define NEW_FIELD SIZE_MAX

// Bytes of text for each compressed one, for a table's estimated size.
enum { USUAL_COMPRESSION_RATIO = 4 };

// A part of a split that starts at a record.
typedef struct {
    rf_text text;
    uint64_t offset; // in the file's text
    size_t stop;     // records that start here or later belong to the next split
    bool is_last;    // the text ends where a record does
    bool is_excerpt; // and yet the file goes on
} input_block;

// A value as the file spells it.
typedef struct {
    rf_text text; // without quotes, escapes and padding
    bool quoted;
} raw_value;

typedef enum {
    DECODED_ROWS,
    DECODED_ALL, // no whole record is left in the block
    // These are faults in one record. All rows before it have been given, and the next call goes
    // on after it.
    DECODED_MISFIT, // a value does not fit its column's type
    DECODED_BAD_ROW,
    DECODED_BAD_FILE, // a bad row that cannot be skipped
} decode_outcome;

// Where a decoder has stopped.
typedef struct {
    uint64_t offset; // of the record at fault, or after DECODED_ALL of the first one not read
    rf_text text;    // of the record at fault
    size_t column;   // of the table, for a misfit; or NEW_FIELD
    raw_value value;
} decode_stop;

// Turns blocks into batches. Each format embeds this as its first member.
typedef struct table_decoder table_decoder;
struct table_decoder {
    // Chooses some of the table's columns, all of which the file has, with their present types.
    void (*begin_file)(table_decoder *self, const input_table *table, const table_file *file,
                       const size_t *columns, size_t count);
    // Starts at the record at `offset`. The block must outlast its rows.
    void (*begin_block)(table_decoder *self, const input_block *block, uint64_t offset);
    decode_outcome (*next)(table_decoder *self, rf_batch *rows, decode_stop *stop);
    // For a row of the last batch. It may be slow: only an error needs it.
    uint64_t (*offset_of_row)(table_decoder *self, size_t row);
    // What to tell the user about the last fault. The caller puts "file:line: " in front.
    void (*explain)(table_decoder *self, rf_error *error);
    void (*free)(table_decoder *self);
};

// A column's values in one batch.
typedef struct {
    // With `codes`, this is a dictionary whose last entry is NULL, and row i is entry codes[i].
    rf_vector vector;
    const uint32_t *codes;
    bool has_nulls; // among the codes
    size_t dictionary_size;
    uint64_t dictionary_id; // no other dictionary of this reader has it, and it is not 0
} column_values;

// What a split's statistics say of a column.
typedef struct {
    rf_value least, greatest; // no value lies outside them; both are NULL if that is unknown
    bool may_have_values, may_have_nulls;
} column_bounds;

#define UNKNOWN_BOUNDS ((column_bounds){NULL_VALUE, NULL_VALUE, true, true})

static inline column_bounds bounds_of_value(rf_value value) {
    return (column_bounds){value, value, !value.is_null, value.is_null};
}

// Reads a file's own splits, a column at a time. Each format embeds this as its first member. An
// error names the file.
typedef struct split_reader split_reader;
struct split_reader {
    // Chooses some of the table's columns, all of which the file has. The calls below number them
    // from 0.
    rf_status (*open_file)(split_reader *self, const input_table *table, const table_file *file,
                           const size_t *columns, size_t count, rf_error *error);
    rf_status (*begin_split)(split_reader *self, size_t split, rf_error *error);
    // Before the split's first batch; the bounds last until then.
    column_bounds (*bounds)(split_reader *self, size_t column);
    // Goes on to the next batch, which at the split's end has no rows.
    rf_status (*advance)(split_reader *self, size_t *count, rf_error *error);
    // At most once for each column of a batch. What is not read costs little or nothing.
    rf_status (*read)(split_reader *self, size_t column, column_values *values, rf_error *error);
    void (*free)(split_reader *self);

    const uint64_t *starts; // the first row of each of the file's splits, and then its row count
    size_t split_count;
    // Batches cannot be skipped cheaply, so all of a split goes to the range that has its start.
    bool keeps_splits_whole;
    uint64_t bytes_read; // from all files so far
};

typedef struct table_format {
    const char *name;              // read_NAME reads it, and so does NAME.`path`
    const char *const *extensions; // of its files' names, without the dot, and then NULL
    // Whether a file of no known extension is in this format, by the start of its unpacked bytes.
    bool (*recognizes)(rf_text start);
    rf_status (*check_option)(const table_option *option, rf_error *error);

    // ---- Schema and size ----

    // Fills in a table that has only its format, its options_hash and its files as they were
    // listed.
    rf_status (*open)(input_table *table, const table_spec *spec, const table_context *context,
                      rf_error *error);
    // Takes the table's `details` to another rank.
    void (*write_details)(rf_bytes *out, const input_table *table);
    void (*read_details)(rf_cursor *in, input_table *table);
    // For a file that a followed table gains. Its shape, which is not one of the table's, stays
    // NULL until it has a whole row. All that it points to is put in the arena.
    rf_status (*admit_file)(const input_table *table, const table_spec *spec, rf_arena *arena,
                            table_file *file, rf_error *error);

    // ---- Splits ----

    // For text cut from anywhere in a file: where the first record after its first line end may
    // start, the likelier place first. Returns how many there are; with none, it needs more text.
    size_t (*guess_record_starts)(const file_shape *shape, rf_text text, size_t starts[2]);
    // The length of the whole records that start the text.
    size_t (*whole_records)(const file_shape *shape, rf_text text);
    // For a record past MAX_RECORD_BYTES that begins with `start`.
    void (*explain_long_record)(const file_shape *shape, rf_text start, rf_error *error);

    // ---- Rows ----

    split_reader *(*new_split_reader)(void); // NULL for text
    // NULL unless the offsets leave gaps between splits, so that `row_count` is no estimate. The
    // parts add up to the number of rows before the offset. It may be slow: only an error needs it.
    uint64_t (*count_rows)(const input_table *table, const table_file *file, uint64_t offset,
                           int part, int part_count);
    table_decoder *(*new_decoder)(void);
    // May be NULL. `tail` is the end of a file's data, from anywhere. Moves `row` on to the next
    // record there that may be no data, such as a total, and fills in the error that it earns
    // unless the query leaves it out. `row` starts zeroed.
    bool (*find_footer_row)(input_table *table, size_t file, const char *temp_folder,
                            const input_block *tail, input_block *row, rf_error *error);

    // ---- Widening ----

    // Changes an inferred column so that it fits the misfit too, which stands at `place`
    // ("t.csv:7"). The outcome does not depend on the order in which misfits arrive. `ruled_out`
    // is 0, or from look_ahead.
    void (*widen)(input_table *table, size_t column, raw_value misfit, unsigned ruled_out,
                  const char *place);
    // May be NULL. On the root: what else the table's values rule out for a column that the misfit
    // widens.
    unsigned (*look_ahead)(input_table *table, const char *temp_folder, size_t column,
                           raw_value misfit);
    // For a table that may lack fields: takes a misfit's value whose column is NEW_FIELD, and
    // returns whether the table has changed. The columns after the fields move up.
    bool (*add_field)(input_table *table, rf_text value);
} table_format;

// Sets a shape's `fields`, once the table has all its columns. `columns` has the table's column for
// each of the shape's fields, or SIZE_MAX.
void shape_place_fields(input_table *table, file_shape *shape, const size_t *columns);

// NULL if there is none.
const table_format *table_format_named(const char *name);

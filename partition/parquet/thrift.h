// Thrift's compact protocol, in which Parquet keeps its metadata.
#pragma once

#include "udaf/base/bytes.h"

typedef enum {
    THRIFT_ABSENT,
    THRIFT_TRUE,
    THRIFT_FALSE,
    THRIFT_I8,
    THRIFT_I16,
    THRIFT_I32,
    THRIFT_I64,
    THRIFT_DOUBLE,
    THRIFT_BINARY,
    THRIFT_LIST,
    THRIFT_SET,
    THRIFT_MAP,
    THRIFT_STRUCT,
    THRIFT_UUID,
} thrift_type;

// A value of another type than is expected reads as 0, or as empty.
typedef struct {
    thrift_type type;
    int64_t number;
    rf_text bytes; // a binary's contents, or a list or struct as it is encoded
} thrift_value;

enum { THRIFT_FIELDS = 24 };

// By field number. Those from THRIFT_FIELDS on are passed over.
typedef struct {
    thrift_value at[THRIFT_FIELDS];
} thrift_struct;

typedef struct {
    rf_cursor in;
    thrift_type type;
    uint64_t left;
} thrift_list;

// Checks all that the struct holds, however deep, so that the calls below cannot fail.
void thrift_read(rf_cursor *in, thrift_struct *fields);
void thrift_open(thrift_value value, thrift_struct *fields);
thrift_list thrift_items(thrift_value value);
// Absent after the last.
thrift_value thrift_next(thrift_list *list);
// The number of a union's member, or 0.
int thrift_member(thrift_value value, thrift_struct *fields);

static inline uint64_t cursor_varint(rf_cursor *in) {
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        const char *byte = cursor_take(in, 1);
        if (!byte)
            return 0;
        number |= (uint64_t)(*byte & 0x7f) << shift;
        if (!(*byte & 0x80))
            return number;
    }
    cursor_take(in, SIZE_MAX);
    return 0;
}

static inline int64_t cursor_zigzag(rf_cursor *in) {
    uint64_t number = cursor_varint(in);
    return (int64_t)((number >> 1) ^ -(number & 1));
}

// ---- Writing ----

// One struct, whose fields come in rising order.
typedef struct {
    rf_bytes *out;
    int last_field;
} thrift_writer;

void bytes_write_varint(rf_bytes *out, uint64_t number);
void thrift_put_number(thrift_writer *writer, int field, thrift_type type, int64_t number);
void thrift_put_boolean(thrift_writer *writer, int field, bool value);
void thrift_put_text(thrift_writer *writer, int field, rf_text text);
// The caller writes the items: structs through writers of their own, the rest with field 0.
void thrift_put_list(thrift_writer *writer, int field, thrift_type type, size_t count);
thrift_writer thrift_begin(thrift_writer *writer, int field);
void thrift_end(thrift_writer *writer);
// A union whose member is an empty struct.
void thrift_put_choice(thrift_writer *writer, int field, int member);

#include "partition/parquet/thrift.h"

enum { MOST_DEPTH = 16, LONG_LIST = 15, MOST_FIELD_STEP = 15 };

static uint8_t take_byte(rf_cursor *in) {
    const char *byte = cursor_take(in, 1);
    return byte ? (uint8_t)*byte : 0;
}

static void fail(rf_cursor *in) { cursor_take(in, SIZE_MAX); }

// In a collection a boolean takes a byte.
static thrift_type item_type(unsigned code) {
    return code == THRIFT_TRUE || code == THRIFT_FALSE ? THRIFT_I8 : code;
}

static uint64_t read_list_header(rf_cursor *in, thrift_type *type) {
    uint8_t header = take_byte(in);
    *type = item_type(header & 15);
    return header >> 4 == LONG_LIST ? cursor_varint(in) : header >> 4;
}

static void skip_container(rf_cursor *in, thrift_type type, int depth);

ALWAYS_INLINE thrift_value read_value(rf_cursor *in, thrift_type type, int depth) {
    thrift_value value = {type, .bytes = {in->next, 0}};
    if (type == THRIFT_TRUE || type == THRIFT_FALSE) {
        value.number = type == THRIFT_TRUE;
    } else if (type == THRIFT_I8) {
        value.number = take_byte(in);
    } else if (type >= THRIFT_I16 && type <= THRIFT_I64) {
        value.number = cursor_zigzag(in);
    } else if (type == THRIFT_DOUBLE || type == THRIFT_UUID) {
        cursor_take(in, type == THRIFT_UUID ? 16 : 8);
    } else if (type == THRIFT_BINARY) {
        size_t length = cursor_varint(in);
        value.bytes.data = in->next;
        value.bytes.length = cursor_take(in, length) ? length : 0;
    } else {
        skip_container(in, type, depth + 1);
        value.bytes.length = (size_t)(in->next - value.bytes.data);
    }
    return value;
}

// `fields` may be NULL.
ALWAYS_INLINE void read_fields(rf_cursor *in, thrift_struct *fields, int depth) {
    uint64_t field = 0;
    for (uint8_t header; (header = take_byte(in));) {
        field = header >> 4 ? field + (header >> 4) : (uint64_t)cursor_zigzag(in);
        thrift_value value = read_value(in, header & 15, depth);
        if (fields && field < THRIFT_FIELDS)
            fields->at[field] = value;
    }
}

static void skip_container(rf_cursor *in, thrift_type type, int depth) {
    if (depth > MOST_DEPTH || type < THRIFT_LIST || type > THRIFT_STRUCT) {
        fail(in);
    } else if (type == THRIFT_STRUCT) {
        read_fields(in, NULL, depth);
    } else if (type == THRIFT_MAP) {
        uint64_t count = cursor_varint(in);
        uint8_t types = count ? take_byte(in) : 0;
        for (; count > 0 && !in->failed; count--) {
            read_value(in, item_type(types >> 4), depth);
            read_value(in, item_type(types & 15), depth);
        }
    } else {
        for (uint64_t count = read_list_header(in, &type); count > 0 && !in->failed; count--)
            read_value(in, type, depth);
    }
}

void thrift_read(rf_cursor *in, thrift_struct *fields) {
    *fields = (thrift_struct){0};
    read_fields(in, fields, 0);
}

void thrift_open(thrift_value value, thrift_struct *fields) {
    rf_cursor in = cursor_over(value.type == THRIFT_STRUCT ? value.bytes : text_of(""));
    thrift_read(&in, fields);
}

thrift_list thrift_items(thrift_value value) {
    thrift_list list = {.in = cursor_over(value.bytes)};
    if (value.type == THRIFT_LIST)
        list.left = read_list_header(&list.in, &list.type);
    return list;
}

thrift_value thrift_next(thrift_list *list) {
    if (list->left == 0)
        return (thrift_value){0};
    list->left--;
    return read_value(&list->in, list->type, 0);
}

int thrift_member(thrift_value value, thrift_struct *fields) {
    thrift_open(value, fields);
    int member = THRIFT_FIELDS - 1;
    while (member > 0 && !fields->at[member].type)
        member--;
    thrift_open(fields->at[member], fields);
    return member;
}

// ---- Writing ----

void bytes_write_varint(rf_bytes *out, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        bytes_append_char(out, (char)(number | 0x80));
    bytes_append_char(out, (char)number);
}

static void write_zigzag(rf_bytes *out, int64_t number) {
    bytes_write_varint(out, (uint64_t)number << 1 ^ (uint64_t)(number >> 63));
}

static void put_header(thrift_writer *writer, int field, thrift_type type) {
    if (field == 0)
        return;
    int step = field - writer->last_field;
    bytes_append_char(writer->out, (char)(step > MOST_FIELD_STEP ? type : step << 4 | type));
    if (step > MOST_FIELD_STEP)
        write_zigzag(writer->out, field);
    writer->last_field = field;
}

void thrift_put_number(thrift_writer *writer, int field, thrift_type type, int64_t number) {
    put_header(writer, field, type);
    write_zigzag(writer->out, number);
}

void thrift_put_boolean(thrift_writer *writer, int field, bool value) {
    put_header(writer, field, value ? THRIFT_TRUE : THRIFT_FALSE);
}

void thrift_put_text(thrift_writer *writer, int field, rf_text text) {
    put_header(writer, field, THRIFT_BINARY);
    bytes_write_varint(writer->out, text.length);
    bytes_append(writer->out, text.data, text.length);
}

void thrift_put_list(thrift_writer *writer, int field, thrift_type type, size_t count) {
    put_header(writer, field, THRIFT_LIST);
    bytes_append_char(writer->out, (char)(MIN(count, LONG_LIST) << 4 | type));
    if (count >= LONG_LIST)
        bytes_write_varint(writer->out, count);
}

thrift_writer thrift_begin(thrift_writer *writer, int field) {
    put_header(writer, field, THRIFT_STRUCT);
    return (thrift_writer){.out = writer->out};
}

void thrift_end(thrift_writer *writer) { bytes_append_char(writer->out, 0); }

void thrift_put_choice(thrift_writer *writer, int field, int member) {
    thrift_writer choice = thrift_begin(writer, field), empty = thrift_begin(&choice, member);
    thrift_end(&empty);
    thrift_end(&choice);
}

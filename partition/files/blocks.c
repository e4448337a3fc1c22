// Blocks of text that start at a record.
#include "partition/files/blocks.h"

#include "udaf/text/ascii.h"

// Read past a range's end, so that the record which straddles it rarely needs a second read.
enum { OVERREAD_BYTES = 4096 };
// The longest record, a CRLF, and one byte to show that the text goes on.
#define MAX_BLOCK_BYTES (MAX_RECORD_BYTES + 3)

static void reset(block_reader *blocks, file_reader *reader, uint64_t offset, size_t block_size,
                  unsigned member_bits) {
    *blocks = (block_reader){.reader = reader,
                             .block_size = block_size,
                             .offset = offset,
                             .held = text_of(""),
                             .buffer = blocks->buffer,
                             .always_copies = blocks->always_copies,
                             .members = {member_bits, blocks->members.starts}};
    blocks->buffer.size = blocks->members.starts.size = 0;
}

void blocks_extend(block_reader *blocks, uint64_t end) {
    blocks->end_place = end;
    blocks->end = member_map_offset(&blocks->members, end);
    blocks->is_used_up = false;
}

rf_status blocks_begin(block_reader *blocks, file_reader *reader, uint64_t offset, uint64_t end,
                       size_t block_size, rf_error *error) {
    reset(blocks, reader, offset, block_size, 0);
    blocks_extend(blocks, end);
    return reader_skip_to(reader, offset, error);
}

rf_status blocks_begin_in(block_reader *blocks, file_reader *reader, const table_file *file,
                          uint64_t begin, uint64_t end, size_t block_size, rf_error *error) {
    reset(blocks, reader, begin, block_size, file->member_bits);
    if (file->member_bits)
        reader_go_to_member(reader, file->compression, begin, &blocks->members);
    rf_status status = reader_skip_to(reader, begin, error);
    blocks_extend(blocks, end);
    return status;
}

void blocks_release(block_reader *blocks) {
    bytes_release(&blocks->buffer);
    bytes_release(&blocks->members.starts);
}

static size_t held_bytes(const block_reader *blocks) { return blocks->held.length; }

// At least as much as is held, so that a long record costs linear time.
static size_t next_read_size(const block_reader *blocks, uint64_t end) {
    size_t held = held_bytes(blocks);
    size_t wanted = MIN(blocks->block_size, end - MIN(blocks->offset + held, end));
    if (wanted < blocks->block_size)
        wanted += OVERREAD_BYTES;
    return MIN(MAX(wanted, held), MAX_BLOCK_BYTES - held);
}

// Moves what is held to the front of the buffer, with room for `size` bytes behind it.
static rf_status make_room(block_reader *blocks, size_t size, rf_error *error) {
    rf_bytes *buffer = &blocks->buffer;
    size_t held = held_bytes(blocks), needed = CACHE_LINE + held + size;
    if (!bytes_try_reserve(buffer, needed - MIN(needed, buffer->size)))
        return memory_refused(error);
    // The kernel copies fastest when the file and the buffer agree on where cache lines start.
    char *front = buffer->data + (blocks->offset - (uintptr_t)buffer->data) % CACHE_LINE;
    if (held > 0)
        memmove(front, buffer->size ? buffer->data + buffer->size - held : blocks->held.data, held);
    blocks->held.data = front;
    buffer->size = (size_t)(front - buffer->data) + held;
    return RF_OK;
}

static rf_status hold_buffer(block_reader *blocks, rf_status status) {
    blocks->held.length = (size_t)(blocks->buffer.data + blocks->buffer.size - blocks->held.data);
    return status;
}

static input_block held_block(const block_reader *blocks) {
    size_t held = held_bytes(blocks);
    return (input_block){.text = blocks->held,
                         .offset = blocks->offset,
                         .stop = MIN(held, blocks->end - MIN(blocks->offset, blocks->end)),
                         .is_last = reader_has_ended(blocks->reader)};
}

static rf_status read_more(block_reader *blocks, size_t size, rf_error *error) {
    const char *place = blocks->always_copies
                            ? NULL
                            : reader_read_in_place(blocks->reader, held_bytes(blocks), size);
    if (place) {
        blocks->held = (rf_text){place, held_bytes(blocks) + size};
        blocks->buffer.size = 0;
        return RF_OK;
    }
    RF_TRY(make_room(blocks, size, error));
    RF_TRY(hold_buffer(blocks, reader_read(blocks->reader, &blocks->buffer, size, error)));
    blocks->end = member_map_offset(&blocks->members, blocks->end_place);
    return RF_OK;
}

static rf_status read_block(block_reader *blocks, uint64_t end, rf_error *error) {
    member_map_forget_before(&blocks->members, blocks->offset - MIN(blocks->offset, TAIL_BYTES));
    return read_more(blocks, next_read_size(blocks, end), error);
}

static bool holds_past_end(const block_reader *blocks, size_t size) {
    uint64_t next = blocks->offset + held_bytes(blocks);
    return next >= blocks->end && next - blocks->end >= size;
}

rf_status blocks_next(block_reader *blocks, input_block *block, rf_error *error) {
    if (blocks->is_used_up || !holds_past_end(blocks, OVERREAD_BYTES))
        RF_TRY(read_block(blocks, blocks->end, error));
    // Nothing before a range's first member can be read, so a range that ends near the file's end
    // must see that tail.
    if (blocks->members.bits && holds_past_end(blocks, 0) && !holds_past_end(blocks, TAIL_BYTES) &&
        held_bytes(blocks) + TAIL_BYTES < MAX_BLOCK_BYTES)
        RF_TRY(read_more(blocks, TAIL_BYTES, error));
    blocks->is_used_up = true;
    *block = held_block(blocks);
    return RF_OK;
}

rf_status blocks_next_arrived(block_reader *blocks, double seconds, input_block *block,
                              rf_error *error) {
    size_t size = next_read_size(blocks, blocks->end);
    RF_TRY(make_room(blocks, size, error));
    RF_TRY(hold_buffer(blocks,
                       reader_read_arrived(blocks->reader, &blocks->buffer, size, seconds, error)));
    *block = held_block(blocks);
    return RF_OK;
}

void blocks_consume(block_reader *blocks, size_t size) {
    text_advance(&blocks->held, size);
    blocks->offset += size;
}

bool blocks_have_ended_file(const block_reader *blocks) {
    return held_bytes(blocks) == 0 && reader_has_ended(blocks->reader);
}

bool blocks_have_ended(const block_reader *blocks) {
    return blocks->offset >= blocks->end || blocks_have_ended_file(blocks);
}

bool blocks_are_stuck(const block_reader *blocks) { return held_bytes(blocks) >= MAX_BLOCK_BYTES; }

rf_status blocks_find_record(block_reader *blocks, const table_format *format,
                             const file_shape *shape, uint64_t *other_start, rf_error *error) {
    *other_start = UNKNOWN_OFFSET;
    while (!blocks_have_ended(blocks)) {
        // The guess is better for seeing the records past a short range.
        RF_TRY(read_block(blocks, END_OF_TEXT, error));
        input_block block = held_block(blocks);
        size_t starts[2], count = format->guess_record_starts(shape, block.text, starts);
        size_t start = count > 0 ? starts[0] : block.text.length;
        *other_start = count > 1 ? block.offset + starts[1] : UNKNOWN_OFFSET;
        if (start < block.text.length || block.is_last) {
            blocks_consume(blocks, start);
            break;
        }
        blocks_consume(blocks, start - 1); // its last byte may be a line end
    }
    return RF_OK;
}

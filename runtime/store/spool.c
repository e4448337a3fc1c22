#include "runtime/store/spool.h"

#include "udaf/base/files.h"
#include "udaf/base/memory.h"

#include <unistd.h>

#define SMALLEST_BLOCK (4 * KIB)
#define LARGEST_BLOCK (16 * MIB)

typedef struct {
    char *data;
    size_t used, size;
} held_block;

static held_block *blocks_of(const spool *spool) { return (held_block *)spool->blocks.data; }

static size_t block_count(const spool *spool) { return spool->blocks.size / sizeof(held_block); }

// What a spool holds cannot be given back, so it leaves most memory to the operators' tables.
static bool has_room(size_t size) { return memory_used() + size <= memory_limit() / 3; }

static bool hold(spool *spool, rf_text record, spooled *place) {
    size_t count = block_count(spool), needed = round_up(record.length, 8);
    held_block *last = count ? &blocks_of(spool)[count - 1] : NULL;
    if (!last || last->size - last->used < needed) {
        size_t size = MAX(needed, MIN(MAX(spool->held_size / 2, SMALLEST_BLOCK), LARGEST_BLOCK));
        if (!has_room(size))
            return false;
        last = bytes_extend(&spool->blocks, sizeof *last);
        *last = (held_block){memory_allocate(size + READ_PADDING), 0, size};
        spool->held_size += size;
    }
    *place = (spooled){last->data + last->used, block_count(spool) - 1, record.length};
    if (record.length > 0)
        memcpy(last->data + last->used, record.data, record.length);
    last->used += needed;
    return true;
}

rf_status spool_append(spool *spool, rf_text record, spooled *place, rf_error *error) {
    *place = (spooled){.offset = spool->file_size, .size = record.length};
    if (!spool->has_file && hold(spool, record, place))
        return RF_OK;
    if (!spool->has_file)
        RF_TRY(file_open_temporary(spool->temp_folder, &spool->fd, error));
    spool->has_file = true;
    if (!fd_write(spool->fd, record.data, record.length)) {
        error_from_errno(error, "cannot spill to '%s'", spool->temp_folder);
        return error_hint(error, "give a folder with more room with --temp-dir, or more --memory");
    }
    spool->file_size += record.length;
    return RF_OK;
}

rf_status spool_read(const spool *spool, spooled place, rf_bytes *buffer, rf_text *record,
                     rf_error *error) {
    *record = (rf_text){place.data, place.size};
    if (place.data)
        return RF_OK;
    buffer->size = 0;
    record->data = bytes_extend(buffer, place.size);
    if (!fd_read_at(spool->fd, buffer->data, place.size, place.offset))
        return error_from_errno(error, "cannot read spilled data in '%s'", spool->temp_folder);
    return RF_OK;
}

void spool_forget_before(spool *spool, spooled place) {
    size_t end = place.data ? place.offset : block_count(spool);
    for (; spool->forgotten_blocks < end; spool->forgotten_blocks++) {
        const held_block *block = &blocks_of(spool)[spool->forgotten_blocks];
        spool->held_size -= block->size;
        memory_free(block->data);
    }
}

void spool_release(spool *self) {
    spool_forget_before(self, (spooled){0});
    bytes_release(&self->blocks);
    if (self->has_file)
        close(self->fd);
    *self = (spool){.temp_folder = self->temp_folder};
}

// A record's offset is its place in the file, whether or not it has been written there yet.
#include "runtime/store/spool.h"

#include "udaf/base/files.h"
#include "udaf/base/memory.h"

#include <unistd.h>

#define SMALLEST_BLOCK (4 * KIB)
#define WRITE_BUFFER (64 * KIB)
#define LARGEST_BLOCK (4 * MIB - KIB) // with its header and padding, it fills its pages

// Whole records, from offset `start` on.
typedef struct {
    char *data;
    uint64_t start;
    size_t used, size;
} held_block;

typedef struct spool_contents {
    memory_claim claim;
    // A spool may outlast the execution that fills it, though not its query.
    const char *folder;
    run_stats *stats;
    rf_error *error;    // of a spill that the budget asks for
    held_block *blocks; // oldest first
    size_t block_count, held_size;
    const char *last_read; // this block stays in memory, since a reader may point into it
    uint64_t end;
    int fd;
} spool_contents;

static rf_status write_at(spool_contents *self, rf_text bytes, uint64_t offset, rf_error *error) {
    if (self->fd < 0)
        RF_TRY(file_open_temporary(self->folder, &self->fd, error));
    run_phase phase = stats_enter(self->stats, PHASE_SPILL);
    bool is_written = fd_write_at(self->fd, bytes.data, bytes.length, offset);
    if (!is_written) {
        error_from_errno(error, "cannot spill to '%s'", self->folder);
        error_hint(error, "give a folder with more room with --temp-dir, or more --memory");
    }
    self->stats->bytes[PHASE_SPILL] += bytes.length;
    stats_enter(self->stats, phase);
    return is_written ? RF_OK : RF_FAILED;
}

static void free_block(spool_contents *self, const held_block *block) {
    self->held_size -= block->size;
    memory_free(block->data);
}

static rf_status spill_blocks(spool_contents *self, rf_error *error) {
    rf_status status = RF_OK;
    size_t kept = 0;
    for (size_t i = 0; i < self->block_count; i++) {
        held_block block = self->blocks[i];
        bool stays =
            status != RF_OK || block.data == self->last_read ||
            (status = write_at(self, (rf_text){block.data, block.used}, block.start, error));
        if (stays)
            self->blocks[kept++] = block;
        else
            free_block(self, &block);
    }
    self->block_count = kept;
    return status;
}

static rf_status spill(memory_claim *claim) {
    spool_contents *self = CLAIM_HOLDER(spool_contents, claim);
    return spill_blocks(self, self->error);
}

static spool_contents *contents_of(spool *self) {
    if (!self->contents) {
        self->contents = NEW(spool_contents);
        *self->contents = (spool_contents){.claim = {.budget = self->run->budget, .spill = spill},
                                           .folder = self->run->settings->temp_folder,
                                           .stats = self->run->stats,
                                           .error = self->run->error,
                                           .fd = -1};
    }
    return self->contents;
}

// A spool is the cheapest holder to spill, so it makes room by itself and asks no other.
static rf_status add_block(spool_contents *self, size_t needed, rf_error *error) {
    size_t size = MIN(MAX(self->held_size / 2, SMALLEST_BLOCK), LARGEST_BLOCK);
    if (MAX(size, needed) > budget_room(self->claim.budget) && self->end >= WRITE_BUFFER / 2) {
        RF_TRY(spill_blocks(self, error));
        size = WRITE_BUFFER;
    }
    size = MAX(size, needed);
    char *data = memory_try_sequential(size + READ_PADDING);
    if (!data)
        return memory_refused(error);
    self->blocks = memory_resize(self->blocks, (self->block_count + 1) * sizeof *self->blocks);
    self->blocks[self->block_count++] = (held_block){data, self->end, 0, size};
    budget_offer(&self->claim, self->held_size += size);
    return RF_OK;
}

rf_status spool_extend(spool *self, size_t size, char **record, spooled *place, rf_error *error) {
    spool_contents *held = contents_of(self);
    size_t needed = round_up(MAX(size, 1), 8);
    held_block *last = held->block_count ? &held->blocks[held->block_count - 1] : NULL;
    if (!last || last->start + last->used != held->end || last->size - last->used < needed) {
        RF_TRY(add_block(held, needed, error));
        last = &held->blocks[held->block_count - 1];
    }
    *record = last->data + last->used;
    *place = (spooled){held->end, size};
    last->used += needed;
    held->end += needed;
    return RF_OK;
}

rf_status spool_append(spool *self, rf_text record, spooled *place, rf_error *error) {
    spool_contents *held = contents_of(self);
    if (record.length > MAX(WRITE_BUFFER, budget_room(held->claim.budget))) {
        *place = (spooled){held->end, record.length};
        held->end += round_up(record.length, 8);
        return write_at(held, record, place->offset, error);
    }
    char *copy;
    RF_TRY(spool_extend(self, record.length, &copy, place, error));
    if (record.length > 0)
        memcpy(copy, record.data, record.length);
    return RF_OK;
}

// How many of the blocks in memory end at or before the offset.
static size_t blocks_before(const spool_contents *self, uint64_t offset) {
    size_t low = 0, high = self->block_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (self->blocks[middle].start + self->blocks[middle].used <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

rf_status spool_read(const spool *self, spooled place, rf_bytes *buffer, rf_text *record,
                     rf_error *error) {
    spool_contents *held = self->contents;
    size_t index = blocks_before(held, place.offset);
    if (index < held->block_count && held->blocks[index].start <= place.offset) {
        held->last_read = held->blocks[index].data;
        *record =
            (rf_text){held->last_read + (place.offset - held->blocks[index].start), place.size};
        return RF_OK;
    }
    held->last_read = NULL;
    buffer->size = 0;
    if (!bytes_try_reserve(buffer, place.size))
        return memory_refused(error);
    *record = (rf_text){bytes_extend(buffer, place.size), place.size};
    if (!fd_read_at(held->fd, buffer->data, place.size, place.offset))
        return error_from_errno(error, "cannot read spilled data in '%s'", held->folder);
    return RF_OK;
}

void spool_forget_before(spool *self, spooled place) {
    spool_contents *held = self->contents;
    size_t count = blocks_before(held, place.offset);
    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++)
        free_block(held, &held->blocks[i]);
    held->block_count -= count;
    memmove(held->blocks, held->blocks + count, held->block_count * sizeof *held->blocks);
    budget_offer(&held->claim, held->held_size);
}

void spool_release(spool *self) {
    spool_contents *held = self->contents;
    if (!held)
        return;
    spool_forget_before(self, (spooled){.offset = held->end});
    budget_withdraw(&held->claim);
    if (held->fd >= 0)
        close(held->fd);
    memory_free(held->blocks);
    memory_free(held);
    self->contents = NULL;
}

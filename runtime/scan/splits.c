// Each rank skims its ranges from every place where their first record may start, to see where the
// next range's would then start. The ranks follow that chain from each file's known start.
#include "runtime/scan/splits.h"

#include "partition/files/listed_file.h"

#include <stdlib.h>

#define BLOCK_BYTES MIB

// What one reading of a range leads to.
typedef struct {
    input_range range;
    int rank;
    size_t index;         // among that rank's ranges
    uint64_t start, next; // `next` is unknown if the range cannot be read from `start`
} trial;

typedef struct {
    execution *run;
    input_table *table;
    table_decoder *decoder;
    block_reader blocks;
    rf_bytes trials;
} skimmer;

static uint64_t skim(skimmer *self) {
    block_reader *blocks = &self->blocks;
    while (!blocks_have_ended(blocks)) {
        input_block block;
        if (blocks_are_stuck(blocks) || blocks_next(blocks, &block, self->run->error) != RF_OK)
            return UNKNOWN_OFFSET;
        self->decoder->begin_block(self->decoder, &block, block.offset);
        rf_batch rows;
        decode_stop stop;
        while (self->decoder->next(self->decoder, &rows, &stop) != DECODED_ALL)
            continue;
        blocks_consume(blocks, stop.offset - block.offset);
        self->run->stats->bytes[PHASE_READ] += stop.offset - block.offset;
    }
    return blocks->offset;
}

// From `start`, or else from the likeliest place; returns a less likely one. What cannot be read
// here is left for the scan to report.
static uint64_t add_trial(skimmer *self, input_range range, size_t index, uint64_t start) {
    const table_file *file = &self->table->files[range.file];
    rf_error *error = self->run->error;
    uint64_t other = UNKNOWN_OFFSET;
    trial made = {range, self->run->ranks->rank, index, start, UNKNOWN_OFFSET};
    bool guesses = start == UNKNOWN_OFFSET;
    file_reader *reader = NULL;
    if (listed_file_open(self->table, file, NULL, &reader, error) == RF_OK &&
        blocks_begin(&self->blocks, reader, guesses ? range.begin - 1 : start, range.end,
                     BLOCK_BYTES, error) == RF_OK &&
        (!guesses || blocks_find_record(&self->blocks, self->table->format, file->shape, &other,
                                        error) == RF_OK)) {
        self->decoder->begin_file(self->decoder, self->table, file, NULL, 0);
        made.start = self->blocks.offset;
        if (range.end < range_of_file(self->table, range.file).end)
            made.next = skim(self);
    }
    reader_close(reader);
    bytes_append(&self->trials, &made, sizeof made);
    return other;
}

static int compare_trials(const void *left, const void *right) {
    const input_range *a = left, *b = right;
    return a->file != b->file ? COMPARE(a->file, b->file) : COMPARE(a->begin, b->begin);
}

// Returns false if the chain leads to a start that was not tried, which its rank then tries.
static bool follow_chain(skimmer *self, const trial *list, size_t count, uint64_t *starts) {
    bool is_whole = true;
    uint64_t next = UNKNOWN_OFFSET;
    for (size_t i = 0; i < count;) {
        const trial *first = &list[i], *taken = NULL;
        uint64_t start = first->range.is_cut ? next : first->range.begin;
        for (; i < count && compare_trials(first, &list[i]) == 0; i++)
            taken = list[i].start == start ? &list[i] : taken;
        bool is_mine = first->rank == self->run->ranks->rank;
        if (is_mine)
            starts[first->index] = start;
        if (start >= first->range.end) { // also if it is unknown
            next = start;
            continue;
        }
        next = taken ? taken->next : UNKNOWN_OFFSET;
        is_whole &= taken != NULL;
        if (!taken && is_mine)
            add_trial(self, first->range, first->index, start);
    }
    return is_whole;
}

const uint64_t *splits_find_starts(execution *run, input_table *table, range_list mine,
                                   rf_arena *arena) {
    uint64_t *starts = ARENA_ARRAY(arena, uint64_t, mine.count);
    for (size_t i = 0; i < mine.count; i++)
        starts[i] = mine.items[i].is_cut ? UNKNOWN_OFFSET : mine.items[i].begin;
    if (!table->misleads_guesses)
        return starts;

    skimmer self = {run, table, .decoder = table->format->new_decoder()};
    for (size_t i = 0; i < mine.count; i++) {
        if (!file_is_seekable(table, &table->files[mine.items[i].file]))
            continue;
        uint64_t other = add_trial(&self, mine.items[i], i, starts[i]);
        if (other != UNKNOWN_OFFSET)
            add_trial(&self, mine.items[i], i, other);
    }
    rf_bytes all = {0};
    do {
        comm_all_gather(run->ranks, bytes_text(&self.trials), &all);
        self.trials.size = 0;
        if (all.size > 0)
            qsort(all.data, all.size / sizeof(trial), sizeof(trial), compare_trials);
    } while (!follow_chain(&self, (const trial *)all.data, all.size / sizeof(trial), starts));
    bytes_release(&all);
    bytes_release(&self.trials);
    blocks_release(&self.blocks);
    self.decoder->free(self.decoder);
    return starts;
}

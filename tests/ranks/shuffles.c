// Checks runtime/shuffle on real ranks under a tight memory limit: `mpirun -n N shuffles`.
#include "runtime/ranks/mpi_process.h"
#include "runtime/shuffle/rows.h"
#include "udaf/base/context.h"

#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

#define LIMIT (4 * MIB)
enum { KEYS = 1000, BATCHES = 100, PARTITIONS_PER_RANK = 8 };

// Batches are dealt to the ranks in turn. A row holds its key and its place in the input.
static void add_rows(execution *run, shuffle *side, const row_format *format) {
    int64_t keys[BATCH_ROWS], places[BATCH_ROWS];
    const rf_vector columns[] = {{type_of(RF_BIGINT), keys, NULL},
                                 {type_of(RF_BIGINT), places, NULL}};
    for (int64_t batch = run->ranks->rank; batch < BATCHES; batch += run->ranks->size) {
        for (int64_t row = 0; row < BATCH_ROWS; row++) {
            places[row] = batch * BATCH_ROWS + row;
            keys[row] = row % 2 ? places[row] / 2 % KEYS : 0; // half have one key
        }
        rf_batch rows = {columns, COUNT_OF(columns), BATCH_ROWS, (uint64_t)batch};
        CHECK(shuffle_add_by_key(side, &rows, format, columns) == RF_OK);
    }
}

typedef struct {
    row_sink sink;
    uint64_t counts[KEYS];
    int64_t next_place[KEYS];
} key_counter;

static rf_status count_keys(row_sink *sink, const rf_batch *rows) {
    key_counter *self = (key_counter *)sink;
    const int64_t *keys = rows->columns[0].values, *places = rows->columns[1].values;
    for (size_t row = 0; row < rows->count; row++) {
        CHECK(places[row] >= self->next_place[keys[row]]);
        CHECK((uint64_t)places[row] / BATCH_ROWS == rows->position);
        self->next_place[keys[row]] = places[row] + 1;
        self->counts[keys[row]]++;
    }
    return RF_OK;
}

static void check_two_sides_meet(execution *run) {
    rf_arena arena = {0};
    const rf_column columns[] = {{"key", type_of(RF_BIGINT)}, {"place", type_of(RF_BIGINT)}};
    row_format format = row_format_new(&arena, &columns[0].type, 1, true);
    shuffle *sides[2];
    key_counter *counters = ARENA_ARRAY(&arena, key_counter, 2);
    for (size_t i = 0; i < 2; i++) {
        sides[i] = shuffle_new(run, PARTITIONS_PER_RANK * (size_t)run->ranks->size);
        counters[i].sink.push = count_keys;
        add_rows(run, sides[i], &format);
    }
    rf_status status = RF_OK;
    while (shuffle_deliver(sides, 2, &status)) {
        for (size_t i = 0; i < 2; i++)
            CHECK(shuffle_push_rows(sides[i], columns, 2, &counters[i].sink) == RF_OK);
        CHECK(memcmp(counters[0].counts, counters[1].counts, sizeof counters->counts) == 0);
    }
    CHECK(status == RF_OK);
    uint64_t rows = 0, owners[KEYS];
    for (size_t key = 0; key < KEYS; key++) {
        rows += counters->counts[key];
        owners[key] = counters->counts[key] > 0;
    }
    comm_all_combine(run->ranks, COMBINE_SUM, &rows, 1);
    comm_all_combine(run->ranks, COMBINE_SUM, owners, KEYS);
    CHECK(rows == BATCHES * BATCH_ROWS);
    for (size_t key = 0; key < KEYS; key++)
        CHECK(owners[key] == 1);
    shuffle_free(sides[0]);
    shuffle_free(sides[1]);
    arena_release(&arena);
}

// Together the records are larger than their owner's limit, and each is larger than a round.
static void check_large_records_to_one_owner(execution *run) {
    enum { RECORDS = 6, WORDS = 100003 };
    shuffle *records = shuffle_new(run, (size_t)run->ranks->size);
    uint64_t *words = NEW_ARRAY(uint64_t, WORDS), next = 0;
    for (uint64_t i = 0; i < (uint64_t)RECORDS * WORDS; i++) {
        words[i % WORDS] = (uint64_t)run->ranks->rank * RECORDS * WORDS + i;
        if (i % WORDS == WORDS - 1)
            CHECK(shuffle_add(records, 0, 0, (rf_text){(char *)words, WORDS * sizeof *words}) ==
                  RF_OK);
    }
    memory_free(words);
    rf_status status = RF_OK;
    while (shuffle_deliver(&records, 1, &status))
        for (rf_text record; (status = shuffle_read(records, &record)) == RF_OK && record.data;)
            for (size_t i = 0; i < WORDS; i++)
                CHECK(((const uint64_t *)record.data)[i] == next++);
    CHECK(status == RF_OK && run->stats->bytes[PHASE_SPILL] > 0);
    CHECK(next == (comm_is_root(run->ranks) ? (uint64_t)run->ranks->size * RECORDS * WORDS : 0));
    shuffle_free(records);
}

static void check_one_failure_ends_all(execution *run, int failing_step) {
    shuffle *nothing = shuffle_new(run, (size_t)run->ranks->size);
    bool fails = run->ranks->rank == run->ranks->size - 1;
    rf_status status = fails && failing_step == 0 ? error_set(run->error, "early") : RF_OK;
    int steps = 0;
    for (; shuffle_deliver(&nothing, 1, &status); steps++)
        status = fails ? error_set(run->error, "late") : RF_OK;
    CHECK(status == RF_FAILED && steps == failing_step);
    CHECK(strcmp(run->error->message, failing_step ? "late" : "early") == 0);
    shuffle_free(nothing);
}

int main(void) {
    rank_group ranks;
    rf_error error;
    CHECK(rank_group_from_communicator(mpi_start(), &ranks, &error) == RF_OK);
    execution run = {.ranks = &ranks,
                     .settings = &(run_settings){.temp_folder = "."},
                     .budget = &(memory_budget){0},
                     .stats = &(run_stats){0},
                     .error = &error};
    memory_set_limit(LIMIT);
    size_t used = memory_used();
    check_two_sides_meet(&run);
    check_large_records_to_one_owner(&run);
    check_one_failure_ends_all(&run, 0);
    check_one_failure_ends_all(&run, 1);
    CHECK(memory_peak() < LIMIT + LIMIT / 4 && memory_used() == used && !run.budget->claims);
    if (comm_is_root(&ranks))
        printf("%d ranks agree\n", ranks.size);
    rank_group_release(&ranks);
    mpi_end();
    return 0;
}

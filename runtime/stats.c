#include "runtime/stats.h"

#include "udaf/base/clock.h"
#include "udaf/base/context.h"

#include <inttypes.h>

run_phase stats_enter(run_stats *stats, run_phase phase) {
    run_phase left = stats->phase;
    stats->phase = phase;
    if (stats->enabled) {
        double now = stats->counts_cpu ? clock_cpu_seconds() : clock_seconds();
        if (stats->phase_start != 0)
            stats->seconds[left] += now - stats->phase_start;
        stats->phase_start = now;
    }
    return left;
}

typedef struct {
    run_stats stats;
    uint64_t peak_memory;
} rank_figures;

static void print_phases(rf_bytes *out, const rank_figures *ranks, int count) {
    static const char *const names[PHASE_COUNT] = {
        "plan", "read",  "scan",     "compute", "update", "spill",      "serialize",
        "send", "merge", "evaluate", "sort",    "write",  "checkpoint",
    };
    bytes_printf(out, "%-11s %10s %10s %8s %16s\n", "phase", "mean s", "slowest s", "on rank",
                 "bytes");
    for (run_phase phase = 0; phase < PHASE_COUNT; phase++) {
        double seconds = 0;
        uint64_t bytes = 0;
        int slowest = 0;
        for (int rank = 0; rank < count; rank++) {
            seconds += ranks[rank].stats.seconds[phase];
            bytes += ranks[rank].stats.bytes[phase];
            if (ranks[rank].stats.seconds[phase] > ranks[slowest].stats.seconds[phase])
                slowest = rank;
        }
        if (seconds > 0 || bytes > 0)
            bytes_printf(out, "%-11s %10.4f %10.4f %8d %16" PRIu64 "\n", names[phase],
                         seconds / count, ranks[slowest].stats.seconds[phase], slowest, bytes);
    }
}

static void print_totals(rf_bytes *out, const rank_figures *ranks, int count) {
    uint64_t rows = 0, merge_calls = 0, op_calls = 0, peak = 0, stolen = 0;
    for (int rank = 0; rank < count; rank++) {
        rows += ranks[rank].stats.rows_scanned;
        merge_calls += ranks[rank].stats.merge_calls;
        op_calls += ranks[rank].stats.op_calls;
        stolen += ranks[rank].stats.stolen_ranges;
        peak = MAX(peak, ranks[rank].peak_memory);
    }
    const run_stats *root = &ranks[0].stats;
    const char *merge = root->exchanges ? "exchange" : "local";
    if (root->reduces)
        merge = root->exchanges ? "reduce and exchange" : "reduce";
    bytes_printf(out,
                 "ranks: %d\nrows scanned: %" PRIu64 "\nattempts: %" PRIu64 "\nmerge: %s\n"
                 "merge calls: %" PRIu64 "\nMPI_Op calls: %" PRIu64 "\n"
                 "peak memory of a rank: %.1f MiB\n",
                 count, rows, root->attempts, merge, merge_calls, op_calls, (double)peak / MIB);
    if (stolen > 0)
        bytes_printf(out, "ranges stolen from slower ranks: %" PRIu64 "\n", stolen);
}

static void print_joins(rf_bytes *out, const rank_figures *ranks, int count) {
    const run_stats *root = &ranks[0].stats;
    uint64_t ruled_out = 0;
    for (int rank = 0; rank < count; rank++)
        ruled_out += ranks[rank].stats.rows_ruled_out;
    if (root->broadcast_joins + root->shuffled_joins > 0)
        bytes_printf(out,
                     "joins: %" PRIu64 " broadcast (%" PRIu64 " reversed), %" PRIu64
                     " shuffled (%" PRIu64 " heavy keys)\nrows ruled out by join keys: %" PRIu64
                     "\n",
                     root->broadcast_joins, root->reversed_joins, root->shuffled_joins,
                     root->heavy_keys, ruled_out);
}

void stats_report(run_stats *stats, rank_group *ranks) {
    stats_enter(stats, stats->phase);
    rank_figures mine = {*stats, memory_peak()};
    rf_bytes all = {0};
    comm_gather(ranks, (rf_text){(const char *)&mine, sizeof mine}, &all);
    if (comm_is_root(ranks)) {
        rf_bytes report = {0};
        print_phases(&report, (const rank_figures *)all.data, ranks->size);
        print_totals(&report, (const rank_figures *)all.data, ranks->size);
        print_joins(&report, (const rank_figures *)all.data, ranks->size);
        context_tell(MESSAGE_REPORT, bytes_string(&report));
        bytes_release(&report);
    }
    bytes_release(&all);
}

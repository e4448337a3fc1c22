// The progress bar and its plain lines.
#include "runtime/scan/progress.h"

#include "udaf/base/context.h"

enum { BAR_WIDTH = 20 };
// Seconds. Plain lines come ever more rarely, so that a long job's log stays short.
static const double first_bar = 1, between_bars = 0.2, first_line = 5, most_between_lines = 300;

progress_meter progress_begin(bool is_terminal, uint64_t total, double now) {
    return (progress_meter){.is_terminal = is_terminal,
                            .start = now,
                            .next_report = now + (is_terminal ? first_bar : first_line),
                            .total = total};
}

static void append_size(rf_bytes *line, double bytes) {
    static const char *const units[] = {"kB", "MB", "GB", "TB"};
    size_t unit = 0;
    for (bytes /= 1000; bytes >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1000;
    bytes_printf(line, "%.1f %s", bytes, units[unit]);
}

static void append_figures(rf_bytes *line, double done, double total, double elapsed) {
    if (total > 0)
        bytes_printf(line, "%d%% of ", (int)(100 * done / total));
    append_size(line, total > 0 ? total : done);
    bytes_append_string(line, " at ");
    append_size(line, done / elapsed);
    bytes_append_string(line, "/s");
    if (total > 0 && done > 0) {
        long left = (long)MIN(elapsed * (total - done) / done + 0.5, 1e9);
        bytes_printf(line, ", %ld:%02ld:%02ld left", left / 3600, left / 60 % 60, left % 60);
    }
}

void progress_update(progress_meter *meter, uint64_t done, double now) {
    if (now < meter->next_report)
        return;
    double elapsed = now - meter->start;
    rf_bytes line = {0};
    if (meter->total > 0)
        done = MIN(done, meter->total);
    if (meter->is_terminal && meter->total > 0) {
        int filled = (int)(BAR_WIDTH * (double)done / (double)meter->total);
        bytes_append_char(&line, '[');
        for (int i = 0; i < BAR_WIDTH; i++)
            bytes_append_char(&line, i < filled ? '#' : '.');
        bytes_append_string(&line, "] ");
    }
    append_figures(&line, (double)done, (double)meter->total, elapsed);
    if (meter->is_terminal)
        context_tell(MESSAGE_PROGRESS, bytes_string(&line));
    else
        notice("read %s", bytes_string(&line));
    meter->is_drawn = meter->is_terminal;
    meter->next_report =
        now + (meter->is_terminal ? between_bars : MIN(elapsed, most_between_lines));
    bytes_release(&line);
}

void progress_end(progress_meter *meter) {
    if (meter->is_drawn)
        context_tell(MESSAGE_PROGRESS, "");
    meter->is_drawn = false;
}

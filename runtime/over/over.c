#include "runtime/over/over.h"

rf_status over_run(execution *run, const plan *node, row_sink *out) {
    (void)node, (void)out;
    return error_set(run->error, "window functions with OVER are not supported");
}

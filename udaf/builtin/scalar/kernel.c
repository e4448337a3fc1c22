// The helpers of kernel.h.
#include "udaf/builtin/scalar/kernel.h"

#include "udaf/base/memory.h"
#include "udaf/function/cast.h"
#include "udaf/text/print.h"

rf_status kernel_try(kernel run, rf_call *call, const rf_vector *arguments, size_t count,
                     rf_vector *result) {
    if (run(call, arguments, count, result) == RF_OK)
        return RF_OK;
    rf_vector *one_row = ARENA_ARRAY(call_arena(call), rf_vector, call->argument_count);
    for (size_t i = 0; i < count; i++) {
        for (size_t n = 0; n < call->argument_count; n++)
            one_row[n] = vector_from(&arguments[n], i);
        rf_vector one_result = vector_from(result, i);
        if (run(call, one_row, 1, &one_result) != RF_OK)
            result->nulls[i] = true;
    }
    return RF_OK;
}

static rf_status check_batch_size(rf_call *call, size_t more) {
    if (call_is_past_goal(call, more))
        return RF_FAILED;
    if (LIKELY(more <= 4 * KIB || arena_used(call_arena(call)) + more <= memory_limit()))
        return RF_OK;
    return with_hint(call, rf_fail(call, "the results do not fit in the memory limit"),
                     "raise --memory");
}

rf_status kernel_build_text(rf_status (*append)(rf_call *, rf_row, rf_bytes *), rf_call *call,
                            const rf_vector *arguments, size_t count, rf_vector *result) {
    rf_text *texts = result->values;
    rf_bytes all = {0};
    bytes_reserve(&all, 16 * count);
    for (size_t i = 0, checked = 0; i < count; i++) {
        size_t start = all.size;
        rf_status status =
            result->nulls[i] ? GIVES_NULL : append(call, (rf_row){arguments, i}, &all);
        result->nulls[i] = status == GIVES_NULL;
        texts[i].length = all.size - start;
        if (status != RF_FAILED && UNLIKELY(all.size > checked)) {
            checked = all.size + 4 * KIB;
            status = check_batch_size(call, all.size);
        }
        if (UNLIKELY(status == RF_FAILED)) {
            bytes_release(&all);
            return status;
        }
    }
    const char *next = rf_copy_text(call, all.data, all.size).data;
    for (size_t i = 0; i < count; next += texts[i++].length)
        texts[i].data = next;
    bytes_release(&all);
    return RF_OK;
}

rf_status kernel_identity(UNUSED rf_call *call, const rf_vector *arguments, size_t count,
                          rf_vector *result) {
    memcpy(result->values, arguments[0].values, count * type_width(result->type));
    return RF_OK;
}

rf_status unify_arguments(rf_call *call, size_t first, size_t step, const rf_type **common) {
    rf_arena *arena = call_arena(call);
    *common = type_of(RF_NULL);
    for (size_t n = first; n < call->argument_count; n += step) {
        const rf_type *wider = type_common(arena, *common, call->argument_types[n]);
        if (!wider)
            return rf_fail(call, "%s and %s have no common type", type_name(arena, *common),
                           type_name(arena, call->argument_types[n]));
        *common = wider;
    }
    for (size_t n = first; n < call->argument_count; n += step)
        cast_argument(call, n, *common);
    return RF_OK;
}

const char *shown_value(rf_call *call, const rf_type *type, const rf_value *value) {
    enum { SHOWN_CHARACTERS = 100 };
    if (value->is_null)
        return "NULL";
    rf_bytes printed = {0};
    print_value(&printed, type, value);
    rf_text text = bytes_text(&printed);
    text.length = utf8_offset(text, SHOWN_CHARACTERS);
    const char *shown =
        arena_printf(call_arena(call), type->kind == RF_STRING ? "'%.*s%s'" : "%.*s%s",
                     TEXT_ARGS(text), text.length < printed.size ? "..." : "");
    bytes_release(&printed);
    return shown;
}

const char *shown_argument(rf_call *call, rf_row row, size_t n) {
    rf_value value = rf_get(row, n);
    return shown_value(call, row.arguments[n].type, &value);
}

rf_status check_result_size(rf_call *call, uint64_t count, size_t size) {
    if (UNLIKELY((unsigned __int128)count * size > RESULT_MAX_BYTES))
        return rf_fail(call, "the result would be larger than %zu MiB", RESULT_MAX_BYTES / MIB);
    return check_batch_size(call, count * size);
}

#include "udaf/base/context.h"

static engine_context process_context = {.memory.limit = SIZE_MAX};

_Thread_local engine_context *current_context = &process_context;

rf_status context_open(engine_context *context, rf_error *error) {
    context->listen = current_context->listen;
    context->listener = current_context->listener;
    return memory_account_open(&context->memory, error);
}

void context_close(engine_context *context) {
    engine_context *outer = context_enter(context);
    arena_release(&context->arena);
    bytes_release(&context->open_pipes);
    context_enter(outer == context ? NULL : outer);
    memory_account_close(&context->memory);
}

engine_context *context_enter(engine_context *context) {
    engine_context *left = current_context;
    current_context = context ? context : &process_context;
    return left;
}

rf_status context_check(rf_error *error) {
    const engine_context *context = current_context;
    if (UNLIKELY(context->memory.was_refused))
        return memory_refused(error);
    if (LIKELY(!context->is_interrupted) || context->interrupt_meaning == INTERRUPT_FINISHES)
        return RF_OK;
    error_set(error, "interrupted");
    error->is_from_system = true;
    return RF_FAILED;
}

interrupt_meaning context_expect_interrupt(interrupt_meaning meaning) {
    interrupt_meaning before = current_context->interrupt_meaning;
    current_context->interrupt_meaning = meaning;
    current_context->is_interrupted = false;
    return before;
}

void context_tell(message_kind kind, const char *text) {
    if (current_context->listen)
        current_context->listen(current_context->listener, kind, text);
}

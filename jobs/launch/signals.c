#include "jobs/launch/signals.h"

#include "udaf/base/drafts.h"

#include <unistd.h>

// A signal may come to one of MPI's threads, which has entered no context.
static engine_context *volatile watched;
static volatile sig_atomic_t is_muted;

static const struct {
    int number;
    const char *message;
} fatal_signals[] = {
    {SIGINT, "rankfold: error: interrupted\n"},
    {SIGTERM, "rankfold: error: the job was ended by SIGTERM\n"},
    {SIGHUP, "rankfold: error: the job was ended by SIGHUP\n"},
    {SIGXCPU, "rankfold: error: the job reached its limit of CPU time (SIGXCPU)\n"},
};

void signals_remove_drafts(void) {
    if (watched)
        drafts_remove(watched);
}

// A second Ctrl-C does not wait for a stream to finish.
static bool expects_interrupt(const engine_context *context) {
    return context->interrupt_meaning == INTERRUPT_CANCELS ||
           (context->interrupt_meaning == INTERRUPT_FINISHES && !context->is_interrupted);
}

static void on_fatal_signal(int number) {
    if (number == SIGINT && watched && expects_interrupt(watched)) {
        watched->is_interrupted = true;
        return;
    }
    signals_remove_drafts();
    for (size_t i = 0; i < COUNT_OF(fatal_signals) && !is_muted; i++) {
        const char *message = fatal_signals[i].message;
        if (fatal_signals[i].number == number && write(STDERR_FILENO, message, strlen(message)) < 0)
            break;
    }
    signal(number, SIG_DFL);
    raise(number);
}

void signals_install(engine_context *context) {
    watched = context;
    struct sigaction action = {.sa_handler = on_fatal_signal}, earlier;
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        int number = fatal_signals[i].number;
        sigaction(number, NULL, &earlier);
        bool under_nohup = number == SIGHUP && earlier.sa_handler == SIG_IGN;
        if (!under_nohup)
            sigaction(number, &action, NULL);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void signals_mute(void) { is_muted = true; }

// Names the function and the callback in which the process crashed, or the file that failed it.
#include "jobs/launch/messages.h"
#include "jobs/launch/signals.h"
#include "udaf/base/mapping.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

static const struct {
    int number;
    const char *cause;
} fatal_signals[] = {
    {SIGSEGV, "segmentation fault (SIGSEGV)"},
    {SIGBUS, "bus error (SIGBUS)"},
    {SIGFPE, "arithmetic fault (SIGFPE)"},
    {SIGILL, "illegal instruction (SIGILL)"},
    {SIGABRT, "aborted (SIGABRT)"},
    {SIGTRAP, "trap (SIGTRAP)"},
};

static struct sigaction earlier_actions[COUNT_OF(fatal_signals)];

enum { MOST_WORDS = 8 };

static void exit_with(const char *const words[MOST_WORDS]) {
    struct iovec parts[MOST_WORDS];
    for (size_t i = 0; i < MOST_WORDS; i++)
        parts[i] = (struct iovec){(void *)words[i], words[i] ? strlen(words[i]) : 0};
    signals_remove_drafts();
    // Ranks tend to crash together, and the first to exit ends the others. So that the report is
    // printed once, all but the root wait, each for a time of its own.
    if (messages_are_muted())
        poll(NULL, 0, 1500 + getpid() % 32 * 40);
    ssize_t written = writev(STDERR_FILENO, parts, COUNT_OF(parts));
    (void)written;
    _exit(EXIT_FAILURE);
}

static void report_and_exit(const char *cause) {
    exit_with((const char *[MOST_WORDS]){
        "rankfold: error: ", current_context->running.function, " crashed in ",
        current_context->running.callback, ": ", cause,
        "\nhint: `rankfold check PLUGIN` looks for the fewest rows that cause it\n"});
}

static void report_lost_file(const char *name) {
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    exit_with((const char *[MOST_WORDS]){"rankfold: error: ", name, " shrank while ", host,
                                         " read it, or its disk failed\n"});
}

static void on_fatal_signal(int number, siginfo_t *about, void *registers) {
    (void)registers;
    if (number == SIGBUS && about->si_code > 0 && mapping_name_at(about->si_addr))
        report_lost_file(mapping_name_at(about->si_addr));
    size_t i = 0;
    while (fatal_signals[i].number != number)
        i++;
    if (current_context->running.function)
        report_and_exit(fatal_signals[i].cause);
    // The fault is the engine's own, and deserves a core dump.
    signals_remove_drafts();
    sigaction(number, &earlier_actions[i], NULL);
    raise(number);
}

static void on_exit_call(void) {
    if (current_context->running.function)
        report_and_exit("it called exit");
}

void plugin_report_crashes(void) {
    static char stack[64 * KIB]; // for a callback that has used up its own
    stack_t current;
    if (sigaltstack(NULL, &current) == 0 && current.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_sigaction = on_fatal_signal,
                               .sa_flags = SA_ONSTACK | SA_SIGINFO};
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i].number, &action, &earlier_actions[i]);
    atexit(on_exit_call);
    mapping_allow();
}

// Runs trials, compares their answers, and survives their crashes.
#include "udaf/check/trial.h"

#include "udaf/function/host.h"
#include "udaf/text/print.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#define SPLIT                                                                                      \
    "the result depends on how the rows are split between buffers",                                \
        "merging two buffers must give what one buffer gets from updating with all their rows"
#define BRACKETS                                                                                   \
    "the result depends on how merges are bracketed",                                              \
        "a merged buffer must be as good as any other, to be merged or updated further"
#define EMPTY                                                                                      \
    "merging with an empty buffer changes the result",                                             \
        "a rank may have no rows of a group, so either side of a merge may be as initialized"
#define TRAVEL                                                                                     \
    "a buffer does not survive serialize and deserialize",                                         \
        "serialize must write every field, and deserialize read them in the same order"
#define ORDER                                                                                      \
    "the result depends on the order of the rows, which is not declared",                          \
        "if that is intended, add .flags = RF_ORDER_SENSITIVE; Rankfold then keeps input order"

const check_rule check_rules[] = {
    {PLAIN_RECIPE, "the same input gives different results",
     "look for static variables and memory that is not set, or declare RF_NONDETERMINISTIC", 0},
    {"01", "the result depends on how the rows are batched",
     "keep no state outside the buffer, no pointer to it, and none into a row's text", 0},
    {"0A0Lm", SPLIT, 0},
    {"0A0Bm0Cm", BRACKETS, 0},
    {"0A0B0Cmm", BRACKETS, 0},
    {"0A0BmC", BRACKETS, 0},
    {"0*0m", EMPTY, 0},
    {"00*m", EMPTY, 0},
    {"00m*", EMPTY, 0},
    {"0f", SPLIT, 0},
    {"0*s", TRAVEL, 0},
    {"0AsL", TRAVEL, 0},
    {"0s*", TRAVEL, 0},
    {"0As0Lsms", TRAVEL, 0},
    {"0r", ORDER, RF_ORDER_SENSITIVE},
    {"0LA", ORDER, RF_ORDER_SENSITIVE},
};
const size_t check_rule_count = COUNT_OF(check_rules);

// Doubles may differ by this share of the largest of them and of the input.
#define ROUNDING_SHARE 1e-9

// Over more rows than this, a correct product may overflow in one order and not in another.
enum { ROWS_THAT_MAY_OVERFLOW = 20 };

typedef enum { IDENTICAL, ROUNDED, DIFFERENT } likeness;

typedef struct {
    double largest_input;
    bool may_overflow;
} leeway;

static likeness compare_doubles(double a, double b, leeway allowed) {
    if ((a == b && signbit(a) == signbit(b)) || (isnan(a) && isnan(b)))
        return IDENTICAL;
    if (!isfinite(a - b))
        return allowed.may_overflow ? ROUNDED : DIFFERENT;
    double size = fmax(allowed.largest_input, fmax(fabs(a), fabs(b)));
    return fabs(a - b) <= ROUNDING_SHARE * size ? ROUNDED : DIFFERENT;
}

static likeness compare_values(const rf_type *type, const rf_value *a, const rf_value *b,
                               leeway allowed) {
    if (a->is_null || b->is_null)
        return a->is_null == b->is_null ? IDENTICAL : DIFFERENT;
    if (type->kind == RF_DOUBLE)
        return compare_doubles(a->real, b->real, allowed);
    if (!type_is_nested(type))
        return value_compare(type, a, b) == 0 ? IDENTICAL : DIFFERENT;
    likeness worst = a->items.count == b->items.count ? IDENTICAL : DIFFERENT;
    for (size_t i = 0; i < a->items.count && worst != DIFFERENT; i++) {
        likeness item = compare_values(type_of_item(type, i), &a->items.values[i],
                                       &b->items.values[i], allowed);
        worst = MAX(worst, item);
    }
    return worst;
}

static leeway leeway_for(const trial *attempt) {
    double largest = 0;
    for (size_t i = 0; i < attempt->table->column_count; i++) {
        const rf_vector *column = &attempt->table->columns[i];
        for (size_t row = 0; column->type->kind == RF_DOUBLE && row < attempt->rows.count; row++) {
            rf_value value = vector_get(column, attempt->rows.rows[row]);
            if (!value.is_null && isfinite(value.real))
                largest = fmax(largest, fabs(value.real));
        }
    }
    return (leeway){largest, attempt->rows.count > ROWS_THAT_MAY_OVERFLOW};
}

static void log_answer(trial_log *log, int side, const answer *given) {
    enum { SHOWN = ANSWER_TEXT_SIZE - sizeof "..." };
    rf_bytes text = {0};
    if (given->kind == ANSWER_VALUE && given->value.is_null)
        bytes_append_string(&text, "NULL");
    else if (given->kind == ANSWER_VALUE)
        print_json(&text, given->type, &given->value);
    else
        bytes_printf(&text, "%s%s", given->kind == ANSWER_ERROR ? "the error: " : "",
                     given->error.message);
    snprintf(log->answers[side], ANSWER_TEXT_SIZE, "%.*s%s", (int)SHOWN, bytes_string(&text),
             text.size > SHOWN ? "..." : "");
    bytes_release(&text);
}

static void note_variety(trial_log *log, const answer *given) {
    if (log->varies || given->kind != ANSWER_VALUE)
        return;
    rf_bytes bytes = {0};
    value_write(&bytes, given->type, &given->value);
    uint64_t hash = XXH3_64bits(bytes.data, bytes.size);
    log->varies = log->first_answer_hash && hash != log->first_answer_hash;
    log->first_answer_hash = hash;
    bytes_release(&bytes);
}

static struct itimerval time_limit;

bool trial_run(trial_log *log) {
    const trial *attempt = &log->latest;
    rf_arena arena = {0};
    answer given[2];
    setitimer(ITIMER_PROF, &time_limit, NULL);
    log->broke_down = false;
    log->answers[PLAIN_SIDE][0] = '\0';
    for (int side = PLAIN_SIDE; side <= RULE_SIDE && !log->broke_down; side++) {
        // Memory that is freed or not yet set reads differently on the two sides.
        mallopt(M_PERTURB, side == PLAIN_SIDE ? 0x3b : 0xa6);
        log->side = side;
        recipe_run(side == PLAIN_SIDE ? PLAIN_RECIPE : attempt->rule->recipe, attempt->function,
                   attempt->table, &attempt->rows, &arena, &given[side]);
        log->broke_down = given[side].kind == ANSWER_FAULT;
    }
    likeness found = DIFFERENT;
    if (!log->broke_down && given[0].kind == given[1].kind)
        found = given[0].kind == ANSWER_ERROR
                    ? IDENTICAL
                    : compare_values(given[0].type, &given[0].value, &given[1].value,
                                     leeway_for(attempt));
    if (attempt->function->function->flags & RF_NONDETERMINISTIC && !log->broke_down)
        found = IDENTICAL;
    log->failed = found == DIFFERENT;
    log->rounds |= found == ROUNDED;
    log->errors += given[0].kind == ANSWER_ERROR;
    log->trials++;
    note_variety(log, &given[0]);
    for (int side = PLAIN_SIDE; side <= log->side; side++)
        if (log->failed || given[side].kind == ANSWER_ERROR)
            log_answer(log, side, &given[side]);
    arena_release(&arena);
    return !log->failed;
}

typedef struct {
    trial_log log;
    bool finished;
    int signal_number;
    const char *callback;
} shared_state;

static shared_state *shared;

static void note_crash(int number) {
    shared->signal_number = number;
    shared->callback = current_context->running.function ? current_context->running.callback : NULL;
    _exit(EXIT_FAILURE);
}

static _Noreturn void work_alone(double seconds_limit, void (*work)(trial_log *, void *),
                                 void *context) {
    enum { LONGEST_SLEEP = 120 };
    static const int numbers[] = {SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,
                                  SIGABRT, SIGTRAP, SIGPROF, SIGALRM};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaction(numbers[i], &(struct sigaction){.sa_handler = note_crash, .sa_flags = SA_ONSTACK},
                  NULL);
    int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    time_limit.it_value =
        (struct timeval){(time_t)seconds_limit, (suseconds_t)(fmod(seconds_limit, 1) * 1e6)};
    alarm(LONGEST_SLEEP);
    work(&shared->log, context);
    shared->finished = true;
    _exit(EXIT_SUCCESS);
}

static void log_crash(trial_log *log) {
    int number = shared->signal_number;
    bool hung = number == SIGPROF || number == SIGALRM;
    log->failed = log->broke_down = true;
    snprintf(log->answers[log->side], ANSWER_TEXT_SIZE, "a %s in %s: %s", hung ? "hang" : "crash",
             shared->callback ? shared->callback : "a callback, or on memory that one left",
             hung     ? "it does not return"
             : number ? strsignal(number)
                      : "the process exited");
}

bool trials_isolate(trial_log *log, double seconds_limit, void (*work)(trial_log *, void *),
                    void *context) {
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return false;
    shared->log = *log;
    fflush(NULL);
    pid_t child = fork();
    if (child == 0)
        work_alone(seconds_limit, work, context);
    if (child > 0) {
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
        *log = shared->log;
        if (!shared->finished)
            log_crash(log);
    }
    munmap(shared, sizeof *shared);
    return child > 0;
}

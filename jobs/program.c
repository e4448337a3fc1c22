// Picks the command, runs it on this process's ranks, and gives the exit status.
#include "jobs/program.h"

#include "jobs/cli/command.h"
#include "jobs/launch/front.h"
#include "jobs/launch/join.h"
#include "jobs/launch/launcher.h"
#include "jobs/launch/machine.h"
#include "jobs/launch/messages.h"
#include "jobs/launch/signals.h"
#include "jobs/submit/supervise.h"
#include "runtime/ranks/mpi_process.h"
#include "udaf/base/cpu.h"
#include "udaf/base/suggest.h"
#include "udaf/plugin/loader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

static const command *const commands[] = {
    &run_command, &sql_command,   &submit_command, &shell_command,
    &new_command, &check_command, &bench_command,
};

static const option_spec help_options[] = {{"--help", NULL, "show this help", "-h"}, {0}};

// What the words on the command line ask for.
typedef struct {
    enum { ASKS_TO_RUN, ASKS_FOR_HELP, ASKS_FOR_VERSION } kind;
    const command *chosen; // NULL for the program's own help and version
    arguments given;
    bool may_use_terminal;
} request;

static void print_overview(void) {
    puts("Usage: rankfold COMMAND [OPTION]...\n"
         "       mpirun -n RANKS rankfold COMMAND [OPTION]...\n\n"
         "Runs SQL aggregates, built in or written in C, over CSV files on MPI ranks.\n\n"
         "Commands:");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        printf("  %-6s %-31s %s\n", commands[i]->name, commands[i]->operands, commands[i]->summary);
    puts("\nExamples:\n"
         "  rankfold sql \"SELECT state, sum(sales) FROM 'sales.csv' GROUP BY state\"\n"
         "  rankfold sql --load my_sum.c --output out.csv \"SELECT my_sum(x) FROM 'data/'\"\n"
         "  mpirun -n 64 rankfold run job.yaml --set day=2024-03-01 --stats\n\n"
         "`rankfold COMMAND --help` lists a command's options; `rankfold --version` the versions.");
}

static void print_command_help(const command *chosen) {
    printf("Usage: rankfold %s %s%s[OPTION]...\n\n%s\n\nOptions:\n", chosen->name, chosen->operands,
           *chosen->operands ? " " : "", chosen->summary);
    for (const option_spec *const *table = chosen->options; *table; table++)
        options_print(*table);
    options_print(help_options);
}

static rf_status find_command(const char *name, const command **found, rf_error *error) {
    suggestion nearest = {.wanted = name};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        *found = commands[i];
        if (strcmp(commands[i]->name, name) == 0)
            return RF_OK;
        suggestion_offer(&nearest, commands[i]->name);
    }
    usage_error(error, "unknown command '%s'", name);
    if (nearest.best)
        error_hint(error, "did you mean `rankfold %s`?", nearest.best);
    return STATUS_USAGE;
}

static rf_status read_arguments(rf_arena *arena, char *const *words, request *asked,
                                rf_error *error) {
    const command *chosen = asked->chosen;
    arguments *given = &asked->given;
    const option_spec *tables[COUNT_OF(chosen->options) + 1] = {help_options};
    memcpy(tables + 1, chosen->options, sizeof chosen->options);
    RF_TRY(arguments_parse(arena, tables, words, given, error));
    if (arguments_value(given, "--help"))
        asked->kind = ASKS_FOR_HELP;
    else if (given->operand_count < chosen->least_operands)
        return usage_error(error, "`rankfold %s` needs %s", chosen->name, chosen->operands);
    else if (given->operand_count > chosen->most_operands)
        return usage_error(error, "unexpected argument '%s'; the form is `rankfold %s %s`",
                           given->operands[chosen->most_operands], chosen->name, chosen->operands);
    return RF_OK;
}

static bool is_one_of(const char *word, const char *first, const char *second) {
    return strcmp(word, first) == 0 || strcmp(word, second) == 0;
}

static rf_status read_request(rf_arena *arena, char *const *words, request *asked,
                              rf_error *error) {
    if (!words[0])
        return usage_error(error, "no command given");
    const char *simd = getenv("RANKFOLD_SIMD");
    if (simd && *simd)
        RF_TRY(simd_force(simd, error));
    if (is_one_of(words[0], "--version", "-V")) {
        asked->kind = ASKS_FOR_VERSION;
        return RF_OK;
    }
    if (is_one_of(words[0], "help", "--help") || strcmp(words[0], "-h") == 0) {
        asked->kind = ASKS_FOR_HELP;
        return words[1] ? find_command(words[1], &asked->chosen, error) : RF_OK;
    }
    RF_TRY(find_command(words[0], &asked->chosen, error));
    return read_arguments(arena, words + 1, asked, error);
}

static void describe_program(const request *asked) {
    if (asked->kind == ASKS_FOR_VERSION)
        printf("rankfold %s (%s, %s)\n", RANKFOLD_VERSION, comm_library_name(),
               simd_name(simd_current()));
    else if (asked->chosen)
        print_command_help(asked->chosen);
    else
        print_overview();
}

static uint64_t hash_request(const request *asked) {
    const arguments *given = &asked->given;
    rf_bytes words = {0};
    bytes_write_text(&words, text_of(asked->chosen->name));
    for (size_t i = 0; i < given->operand_count; i++)
        bytes_write_text(&words, text_of(given->operands[i]));
    for (size_t i = 0; i < given->option_count; i++) {
        bytes_write_text(&words, text_of(given->options[i].name));
        if (strcmp(given->options[i].name, "--temp-dir") != 0)
            bytes_write_text(&words, text_of(given->options[i].value));
    }
    uint64_t hash = XXH3_64bits(words.data, words.size);
    bytes_release(&words);
    return hash;
}

// A script that gives each rank a file of its own would get an answer mixed from them all.
COLLECTIVE static rf_status refuse_other_requests(rank_group *ranks, uint64_t hash,
                                                  rf_error *error) {
    uint64_t first = comm_is_root(ranks) ? hash : 0;
    comm_all_combine(ranks, COMBINE_SUM, &first, 1);
    rf_status status = RF_OK;
    if (hash != first) {
        error_set(error, "ranks 0 and %d of one job were given different arguments", ranks->rank);
        status = error_hint(error, "only --temp-dir may differ; " ALONE_ADVICE);
    }
    return comm_agree(ranks, status, error);
}

// `*memory` gets a rank's default limit. The smallest host decides, so that all ranks make the same
// choices.
COLLECTIVE static rf_status agree_on_job(rank_group *ranks, const request *asked, rf_status status,
                                         size_t *memory, rf_error *error) {
    enum { IS_OK, HASH, INVERTED_HASH, MEMORY };
    uint64_t hash = status == RF_OK ? hash_request(asked) : 0;
    uint64_t least[] = {status == RF_OK, hash, ~hash,
                        machine_memory_share(rank_group_count_on_host(ranks))};
    comm_all_combine(ranks, COMBINE_MIN, least, COUNT_OF(least));
    *memory = least[MEMORY];
    if (!least[IS_OK])
        return comm_agree(ranks, status, error);
    return least[HASH] == ~least[INVERTED_HASH] ? RF_OK : refuse_other_requests(ranks, hash, error);
}

// `status` is this rank's so far. The engine opens alone, so that one collective covers that too.
COLLECTIVE static rf_status run_command_on(rank_group *ranks, const request *asked,
                                           rf_status status, rf_error *error) {
    engine *engine = NULL;
    if (status == RF_OK && (status = engine_open(rank_group_alone(), &engine, error)) != RF_OK)
        engine = NULL;
    size_t memory;
    if ((status = agree_on_job(ranks, asked, status, &memory, error)) != RF_OK || !engine) {
        if (engine)
            engine_close(engine);
        return status;
    }
    engine->own_ranks = *ranks;
    *ranks = rank_group_alone();
    engine->run_on_ranks = front_run;
    context_enter(&engine->context);
    memory_set_limit(memory);
    signals_install(&engine->context);
    engine->output.stdout_is_terminal = asked->may_use_terminal && isatty(STDOUT_FILENO);
    engine->run.stderr_is_terminal = asked->may_use_terminal && isatty(STDERR_FILENO);
    status = asked->chosen->run(engine, &asked->given, error);
    signals_install(NULL);
    engine_close(engine);
    return status;
}

static rf_status serve(rf_arena *arena, char *const *words, rank_group *ranks, rf_error *error) {
    request asked = {.may_use_terminal = !launcher_carries_output()};
    launcher_forget_if_foreign();
    rf_status status = read_request(arena, words, &asked, error);
    // These need no MPI, so a script may ask for them on some ranks only.
    if (status == RF_OK && asked.kind != ASKS_TO_RUN) {
        if (launcher_rank() == 0)
            describe_program(&asked);
        return RF_OK;
    }
    // Even with bad arguments: the launcher would end the first rank before it had said why.
    rf_status joined = join_launched_ranks(ranks, error);
    if (!comm_is_root(ranks)) {
        messages_mute();
        signals_mute();
    }
    signals_install(NULL);
    plugin_report_crashes();
    RF_TRY(joined);
    return run_command_on(ranks, &asked, status, error);
}

// A closed standard stream's number would go to the next file opened, and messages with it.
static void reserve_standard_streams(void) {
    int unusable;
    do
        unusable = open("/dev/null", O_PATH);
    while (unusable >= 0 && unusable <= STDERR_FILENO);
    if (unusable >= 0)
        close(unusable);
}

int program_run(char *const *words) {
    reserve_standard_streams();
    current_context->listen = message_print;
    if (words[0] && words[1] && strcmp(words[0], SUPERVISE_COMMAND) == 0)
        return supervise_launcher(words + 1);
    rf_arena arena = {0};
    rf_error error = {0};
    rank_group ranks = rank_group_alone();
    rf_status status = serve(&arena, words, &ranks, &error);
    arena_release(&arena);
    if (fflush(stdout) != 0 && errno != EPIPE && status == RF_OK)
        status = error_from_errno(&error, "cannot write to stdout");

    bool reader_left = status == STATUS_ENOUGH;
    bool failed = status != RF_OK && !reader_left;
    if (status == STATUS_USAGE && !error.hint[0])
        error_hint(&error, "see `rankfold --help` and `rankfold COMMAND --help`");
    if (failed && error.message[0])
        error_print(&error);
    rank_group_release(&ranks);
    mpi_end();
    return status == STATUS_USAGE ? 2 : failed;
}

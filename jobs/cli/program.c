// Picks the command, runs it on this process's ranks, and gives the exit status.
#include "jobs/cli/program.h"

#include "jobs/cli/command.h"
#include "runtime/ranks/world.h"
#include "runtime/signals.h"
#include "udaf/base/cpu.h"
#include "udaf/base/suggest.h"
#include "udaf/plugin/loader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const command *const commands[] = {
    &run_command, &sql_command,   &submit_command, &shell_command,
    &new_command, &check_command, &bench_command,
};

static const option_spec help_options[] = {{"--help", NULL, "show this help", "-h"}, {0}};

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

static rf_status run_chosen(session *session, const command *chosen, char *const *words,
                            rf_error *error) {
    const option_spec *tables[COUNT_OF(chosen->options) + 1] = {help_options};
    memcpy(tables + 1, chosen->options, sizeof chosen->options);
    arguments given;
    RF_TRY(arguments_parse(&session->arena, tables, words, &given, error));
    if (arguments_value(&given, "--help")) {
        if (comm_is_root(session->ranks))
            print_command_help(chosen);
        return RF_OK;
    }
    if (given.operand_count < chosen->least_operands)
        return usage_error(error, "`rankfold %s` needs %s", chosen->name, chosen->operands);
    if (given.operand_count > chosen->most_operands)
        return usage_error(error, "unexpected argument '%s'; the form is `rankfold %s %s`",
                           given.operands[chosen->most_operands], chosen->name, chosen->operands);
    return chosen->run(session, &given, error);
}

static bool is_one_of(const char *word, const char *first, const char *second) {
    return strcmp(word, first) == 0 || strcmp(word, second) == 0;
}

static rf_status dispatch(session *session, char *const *words, rf_error *error) {
    static char *const help_words[] = {"--help", NULL};
    if (!words[0])
        return usage_error(error, "no command given");
    const char *simd = getenv("RANKFOLD_SIMD");
    if (simd && *simd)
        RF_TRY(comm_agree(session->ranks, simd_force(simd, error), error));

    bool asks_for_help = is_one_of(words[0], "help", "--help") || strcmp(words[0], "-h") == 0;
    bool speaks = comm_is_root(session->ranks);
    if (asks_for_help && !words[1]) {
        if (speaks)
            print_overview();
        return RF_OK;
    }
    if (is_one_of(words[0], "--version", "-V")) {
        if (speaks)
            printf("rankfold %s (%s, %s)\n", RANKFOLD_VERSION, comm_library_name(),
                   simd_name(simd_current()));
        return RF_OK;
    }
    const command *chosen;
    RF_TRY(find_command(words[asks_for_help], &chosen, error));
    return run_chosen(session, chosen, asks_for_help ? help_words : words + 1, error);
}

static rf_status run_session(rank_group *ranks, char *const *words, rf_error *error) {
    session *session = session_new(ranks);
    // A launcher gives its ranks a terminal wherever its own output goes.
    bool is_alone = !world_is_launched();
    session->output.stdout_is_terminal = is_alone && isatty(STDOUT_FILENO);
    session->run.stderr_is_terminal = is_alone && isatty(STDERR_FILENO);
    const char *temp_folder = getenv("TMPDIR");
    session->run.temp_folder = temp_folder && *temp_folder ? temp_folder : "/tmp";
    rf_status status = dispatch(session, words, error);
    session_free(session);
    return status;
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
    rf_error error = {0};
    rank_group ranks;
    rf_status status = world_join(&ranks, &error);
    if (!comm_is_root(&ranks)) {
        messages_mute();
        signals_mute();
    }
    signals_install();
    plugin_report_crashes(drafts_remove);
    if (status == RF_OK)
        status = run_session(&ranks, words, &error);
    if (fflush(stdout) != 0 && errno != EPIPE && status == RF_OK)
        status = error_from_errno(&error, "cannot write to stdout");

    bool reader_left = status == STATUS_ENOUGH;
    bool failed = status != RF_OK && !reader_left;
    if (status == STATUS_USAGE && !error.hint[0])
        error_hint(&error, "see `rankfold --help` and `rankfold COMMAND --help`");
    if (failed && error.message[0])
        error_print(&error);
    world_leave(&ranks);
    return status == STATUS_USAGE ? 2 : failed;
}

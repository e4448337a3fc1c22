// Keeps a sweep's combinations from each other's files and tables.
#include "jobs/descriptor/claims.h"

#include "jobs/sql/parser.h"
#include "runtime/output/target.h"
#include "udaf/base/files.h"

#include "jobs/sql/names.h"
#include <sys/stat.h>

typedef struct claim {
    size_t first, last; // two combinations that use it, or one twice if there is only one
    bool is_written;
} claim;

typedef struct {
    sweep_claims *claims;
    size_t combination;
    const job_descriptor *job;
    rf_arena *scratch;
    const char *database;
    name_index temporary_tables;
    rf_error *error;
} script_reader;

// `place` is the same for every spelling; `name` is for the user.
static rf_status add(sweep_claims *claims, size_t combination, const char *place, const char *name,
                     bool writes, rf_error *error) {
    size_t number = name_find_exact(&claims->places, text_of(place));
    if (number == NAME_UNKNOWN) {
        number = name_add_exact(&claims->places, claims->arena,
                                arena_text(claims->arena, text_of(place)));
        ARENA_APPEND(claims->arena, claims->claims, claims->count,
                     (claim){combination, combination, writes});
    }
    claim *known = &claims->claims[number];
    size_t other = known->first != combination ? known->first : known->last;
    if (other == combination || (!writes && !known->is_written)) {
        known->last = known->first == combination ? known->last : combination;
        known->is_written |= writes;
        return RF_OK;
    }
    if (writes && known->is_written) {
        error_set(error, "it would write to %s, as combination %zu does", name, other + 1);
        return error_hint(error, "name every swept parameter in the path or the PARTITION, as in "
                                 "output: \"results/${day}-${site}.csv\"");
    }
    error_set(error, "it would %s %s, which combination %zu %s", writes ? "write" : "read", name,
              other + 1, writes ? "reads" : "writes");
    return error_hint(error, "keep a sweep's outputs apart from its inputs");
}

// It also takes . and .. out from between the folders that are not there yet.
static char *resolve(rf_arena *arena, const char *path) {
    char *rest = arena_string(arena, target_resolve(arena, path));
    char *resolved = arena_zeroed(arena, strlen(rest) + 2), *end = resolved;
    for (const char *part; (part = strsep(&rest, "/"));) {
        if (strcmp(part, "..") == 0 && end > resolved)
            *(end = strrchr(resolved, '/')) = '\0';
        else if (*part && strcmp(part, ".") != 0)
            end = stpcpy(stpcpy(end, "/"), part);
    }
    return resolved;
}

rf_status claims_add_file(sweep_claims *claims, size_t combination, const char *path, bool writes,
                          rf_error *error) {
    struct stat file;
    if (stat(path, &file) == 0 && S_ISCHR(file.st_mode))
        return RF_OK; // such as /dev/null
    rf_arena scratch = {0};
    char *place = resolve(&scratch, path);
    const char *name = arena_printf(&scratch, "'%s'", path);
    rf_status status = add(claims, combination, place, name, writes, error);
    // Whoever writes a folder has all that is in it.
    for (char *slash; status == RF_OK && (slash = strrchr(place, '/'));) {
        *slash = '\0';
        status = add(claims, combination, place, name, false, error);
    }
    arena_release(&scratch);
    return status;
}

// A key without a value may stand for any partition, so only those with one tell two writes apart.
static rf_status claim_table(script_reader *reader, const ast_statement *statement) {
    ast_name table = statement->name;
    rf_arena *scratch = reader->scratch;
    if (!table.database && name_is_known(&reader->temporary_tables, text_of(table.name)))
        return RF_OK;
    const char *place = name_in_lower_case(
        scratch, arena_printf(scratch, "the table %s.%s",
                              table.database ? table.database : reader->database, table.name));
    for (size_t i = 0; i < statement->partition.count; i++) {
        table_option key = statement->partition.items[i];
        if (key.value)
            place = arena_printf(scratch, "%s (%s = '%s')", place,
                                 name_in_lower_case(scratch, key.name), key.value);
    }
    return add(reader->claims, reader->combination, place, place, true, reader->error);
}

static rf_status claim_folder(script_reader *reader, const char *path) {
    return claims_add_file(reader->claims, reader->combination,
                           path_as_typed(reader->scratch, reader->job->folder, path), true,
                           reader->error);
}

static rf_status claim_statement(script_reader *reader, const ast_statement *statement) {
    if (statement->temporary && statement->kind != STATEMENT_CREATE_FUNCTION &&
        statement->name.name)
        name_add(&reader->temporary_tables, reader->scratch, text_of(statement->name.name));
    switch (statement->kind) {
    case STATEMENT_USE:
        reader->database = statement->name.name;
        return RF_OK;
    case STATEMENT_INSERT_DIRECTORY:
        return claim_folder(reader, statement->path);
    case STATEMENT_INSERT:
    case STATEMENT_LOAD_DATA:
        return statement->overwrite ? claim_table(reader, statement) : RF_OK;
    case STATEMENT_CREATE_TABLE_AS:
        if (statement->table.location)
            RF_TRY(claim_folder(reader, statement->table.location));
        return claim_table(reader, statement);
    case STATEMENT_DROP_TABLE:
    case STATEMENT_RENAME_TABLE:
        return claim_table(reader, statement);
    default:
        return RF_OK;
    }
}

static rf_status expand(const void *trial, rf_arena *arena, const char *text, const char **expanded,
                        rf_error *error) {
    return engine_expand(trial, arena, text, expanded, error);
}

rf_status claims_add_script(sweep_claims *claims, size_t combination, const job_descriptor *job,
                            engine *trial, const char *output, rf_error *error) {
    script_reader reader = {claims, combination, job, &trial->arena, "default", .error = error};
    bool has_query = false;
    for (size_t offset = 0;;) {
        const ast_statement *statement;
        RF_TRY(sql_parse_next(&trial->arena, &job->query, &offset,
                              &(parameter_source){expand, trial}, &statement, error));
        if (!statement)
            break;
        has_query |= statement->kind == STATEMENT_QUERY;
        rf_status status =
            statement->kind == STATEMENT_SET && statement->value
                ? engine_set_parameter(trial, statement->name.name, statement->value, error)
                : claim_statement(&reader, statement);
        if (status != RF_OK)
            return span_locate(statement->span, error);
    }
    if (!output || !has_query)
        return RF_OK;
    return target_is_stdout(output) ? add(claims, combination, "stdout", "stdout", true, error)
                                    : claims_add_file(claims, combination, output, true, error);
}

// Fuzzes the SQL parser.
#include "jobs/sql/parser.h"
#include "udaf/base/memory.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = memcpy(memory_zeroed(size + 1), data, size);
    rf_error error;
    rf_arena arena = {0};
    sql_script script = {text, "fuzzed.sql", 1};
    const ast_statement *statement;
    size_t offset = 0;
    while (sql_parse_next(&arena, &script, &offset, NULL, &statement, &error) == RF_OK && statement)
        arena_reset(&arena);
    arena_release(&arena);
    sql_is_complete(text);
    memory_free(text);
    return 0;
}

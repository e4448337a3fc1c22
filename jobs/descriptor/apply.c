// Sets an engine up as a descriptor says.
#include "jobs/descriptor/descriptor.h"

#include "jobs/catalog/catalog.h"
#include "runtime/stream/stream.h"
#include "udaf/base/files.h"

rf_status descriptor_text(engine *engine, const document_node *node, const char **text,
                          rf_error *error) {
    return node_locate(node, engine_expand(engine, &engine->arena, node->text, text, error), error);
}

rf_status descriptor_path(const job_descriptor *job, engine *engine, const document_node *node,
                          const char **path, rf_error *error) {
    if (!node)
        return RF_OK;
    RF_TRY(descriptor_text(engine, node, path, error));
    if (!**path)
        return node_locate(node, error_set(error, "this path is empty"), error);
    if (node == job->output_path && strcmp(*path, "-") == 0)
        *path = NULL;
    else
        *path = path_as_typed(&engine->arena, job->folder, *path);
    return RF_OK;
}

static rf_status declare_table(const job_descriptor *job, const declared_table *declared,
                               engine *engine, rf_error *error) {
    size_t path_count = declared->paths.count, option_count = 0;
    const char **paths = ARENA_ARRAY(&engine->arena, const char *, path_count);
    for (size_t i = 0; i < path_count; i++)
        RF_TRY(descriptor_text(engine, declared->paths.items[i], &paths[i], error));
    table_option *options = ARENA_ARRAY(&engine->arena, table_option, declared->options.count / 2);
    const char *format = NULL;
    for (size_t i = 0; i < declared->options.count; i += 2) {
        const document_node *name = declared->options.items[i];
        table_option option = {.name = name->text};
        RF_TRY(descriptor_text(engine, declared->options.items[i + 1], &option.value, error));
        if (strcmp(option.name, "format") == 0) {
            format = option.value;
            continue;
        }
        options[option_count++] = option;
        if (!declared->is_stream || !stream_is_option(name->text))
            RF_TRY(node_locate(name, table_check_option(format, &option, error), error));
    }
    catalog_table *table = ARENA_NEW(&engine->arena, catalog_table);
    table->kind = declared->is_stream ? TABLE_STREAM : TABLE_FILES;
    table->spec = (table_spec){.paths = paths,
                               .path_count = path_count,
                               .base_folder = job->folder,
                               .options = options,
                               .option_count = option_count,
                               .format = format};
    catalog_declare(engine->catalog, declared->name->text, table);
    return RF_OK;
}

rf_status descriptor_apply(const job_descriptor *job, engine *engine, rf_error *error) {
    run_settings *run = &engine->run;
    bool stdout_is_terminal = engine->output.stdout_is_terminal;
    engine->output = job->output;
    engine->output.stdout_is_terminal = stdout_is_terminal;
    engine->host.base_folder = job->folder;
    engine->memory_per_rank = job->resources.memory;
    run->merge = job->resources.merge;
    RF_TRY(descriptor_path(job, engine, job->output_path, &engine->output.path, error));
    RF_TRY(descriptor_path(job, engine, job->checkpoint, &run->checkpoint_folder, error));
    RF_TRY(descriptor_path(job, engine, job->resources.temp_dir, &run->temp_folder, error));
    for (size_t i = 0; i < job->table_count; i++)
        RF_TRY(declare_table(job, &job->tables[i], engine, error));
    for (size_t i = 0; i < job->plugins.count; i++) {
        const document_node *plugin = job->plugins.items[i];
        const char *path = NULL;
        RF_TRY(descriptor_path(job, engine, plugin, &path, error));
        RF_TRY(node_locate(plugin, catalog_load_plugin(engine->catalog, path, error), error));
    }
    return RF_OK;
}

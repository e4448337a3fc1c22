// Reads Open MPI's parameter files.
#include "jobs/launch/mca.h"

#include "udaf/base/files.h"

#include <stdlib.h>

static void append_file(rf_bytes *text, const char *path) {
    rf_error ignored;
    if (file_read(path, text, &ignored) == RF_OK)
        bytes_append_char(text, '\n');
}

static const char *keep(rf_arena *arena, rf_bytes *text) {
    const char *kept = arena_text(arena, bytes_text(text)).data;
    bytes_release(text);
    return kept;
}

static const char *site_folder(rf_arena *arena) {
    const char *folder = getenv("OPAL_SYSCONFDIR"), *prefix = getenv("OPAL_PREFIX");
    return folder ? folder : prefix ? path_join(arena, prefix, "etc") : MPI_SETTINGS_FOLDER;
}

mca_files mca_files_read(void) {
    // The last two are mpirun's --tune and --am.
    static const char *const lists[] = {"OMPI_MCA_mca_base_param_files", "OMPI_MCA_mca_param_files",
                                        "OMPI_MCA_mca_base_envar_file_prefix",
                                        "OMPI_MCA_mca_base_param_file_prefix"};
    mca_files files = {0};
    rf_arena *arena = &files.arena;
    rf_bytes text = {0};
    if (getenv("HOME"))
        append_file(&text, path_join(arena, getenv("HOME"), ".openmpi/mca-params.conf"));
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        char *paths = getenv(lists[i]) ? arena_string(arena, getenv(lists[i])) : NULL;
        for (const char *path; (path = strsep(&paths, ",:"));)
            append_file(&text, path);
    }
    // The site's overrides beat everything, so they too are to be left alone.
    append_file(&text, path_join(arena, site_folder(arena), "openmpi-mca-params-override.conf"));
    files.users = keep(arena, &text);
    append_file(&text, path_join(arena, site_folder(arena), "openmpi-mca-params.conf"));
    files.sites = keep(arena, &text);
    return files;
}

// From `name = value`, or `--mca name value` anywhere in a line. The last one counts.
static const char *value_in(rf_arena *arena, const char *text, const char *variable) {
    const char *mca = strstr(variable, "_MCA_");
    if (!mca)
        return NULL;
    const char *name = mca + strlen("_MCA_"), *value = NULL;
    for (const char *at = text; (at = strstr(at, name)); at++) {
        const char *line = at, *after = at + strlen(name);
        while (line > text && line[-1] != '\n')
            line--;
        line += strspn(line, " \t");
        bool is_name = line == at || (*line == '-' && at - line >= 5 && has_prefix(at - 4, "mca "));
        if (!is_name || !strchr(" \t=", *after))
            continue;
        after += strspn(after, " \t=\"'");
        value = arena_text(arena, (rf_text){after, strcspn(after, " \t\r\n\"'")}).data;
    }
    return value;
}

const char *mca_users_value(mca_files *files, const char *variable) {
    const char *value = getenv(variable);
    return value ? value : value_in(&files->arena, files->users, variable);
}

const char *mca_sites_value(mca_files *files, const char *variable) {
    return value_in(&files->arena, files->sites, variable);
}

// The root lists a query's folder, and every rank matches the labels to the table's files.
#include "runtime/checkpoint/archive.h"

#include "partition/files/listed_file.h"
#include "runtime/scan/file_columns.h"
#include "udaf/base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

// The ranks of a job that was just killed may take a moment to go.
enum { LOCK_TRIES = 20, LOCK_PAUSE_MS = 25 };

static rf_status lock_folder(archive *stored, const char *folder, rf_error *error) {
    RF_TRY(folder_make(stored->folder, 0777, error));
    if (stored->run->journal) // an aggregate above this one holds the lock
        return RF_OK;
    const char *path = path_join(&stored->arena, folder, "lock");
    stored->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    for (int tries = 0; stored->lock >= 0 && tries < LOCK_TRIES; tries++) {
        if (flock(stored->lock, LOCK_EX | LOCK_NB) == 0)
            return RF_OK;
        if (errno != EWOULDBLOCK)
            break;
        poll(NULL, 0, LOCK_PAUSE_MS);
    }
    if (errno != EWOULDBLOCK)
        return error_from_errno(error, "cannot lock the checkpoint folder %s", folder);
    error_set(error, "the checkpoint folder %s is in use by another job", folder);
    return error_hint(error, "wait for that job, or give this one another --checkpoint folder");
}

// Also deletes damaged pieces, and the drafts of a job that was killed.
static rf_status list_pieces(archive *stored, rf_bytes *listing, rf_error *error) {
    DIR *folder = opendir(stored->folder);
    if (!folder)
        return error_from_errno(error, "cannot list the checkpoint folder %s", stored->folder);
    rf_arena arena = {0};
    for (const struct dirent *entry; (entry = readdir(folder));) {
        arena_reset(&arena);
        const char *path = path_join(&arena, stored->folder, entry->d_name);
        bool is_piece = path_has_suffix(path, PIECE_SUFFIX);
        const piece_label *label = is_piece ? piece_read_label(path, &arena) : NULL;
        if (label) {
            bytes_write_text(listing, text_of(path));
            bytes_write_text(listing, (rf_text){(const char *)label, label_size(label)});
        } else if (is_piece || path_has_suffix(path, PIECE_DRAFT_SUFFIX)) {
            unlink(path);
        }
    }
    arena_release(&arena);
    closedir(folder);
    return RF_OK;
}

typedef struct {
    uint64_t key;
    size_t file;
} keyed_file;

static int compare_keys(const void *a, const void *b) {
    return COMPARE(((const keyed_file *)a)->key, ((const keyed_file *)b)->key);
}

static int compare_keys_then_files(const void *a, const void *b) {
    int order = compare_keys(a, b);
    return order ? order : COMPARE(((const keyed_file *)a)->file, ((const keyed_file *)b)->file);
}

// The selected files by key. One that the table names twice gets two keys.
static const keyed_file *key_files(archive *stored) {
    const input_table *source = stored->source;
    size_t count = stored->files.count;
    keyed_file *keyed = ARENA_ARRAY(&stored->arena, keyed_file, count);
    stored->file_keys = ARENA_ARRAY(&stored->arena, uint64_t, source->file_count);
    for (size_t i = 0; i < count; i++) {
        size_t file = stored->files.items[i].file;
        keyed[i] = (keyed_file){fingerprint_file(stored->query.scan, &source->files[file]), file};
    }
    qsort(keyed, count, sizeof *keyed, compare_keys_then_files);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && keyed[i].key <= keyed[i - 1].key)
            keyed[i].key = keyed[i - 1].key + 1;
        stored->file_keys[keyed[i].file] = keyed[i].key;
    }
    return keyed;
}

static int compare_pieces(const void *left, const void *right) {
    const archived_piece *a = left, *b = right;
    if (a->files[0] != b->files[0])
        return COMPARE(a->files[0], b->files[0]);
    int order = COMPARE(a->label->spans[0].begin, b->label->spans[0].begin);
    return order ? order : strcmp(a->path, b->path);
}

static void place_pieces(archive *stored, rf_cursor listing) {
    rf_arena *arena = &stored->arena;
    const keyed_file *keyed = key_files(stored);
    while (listing.left > 0) {
        archived_piece piece = {.path = arena_text(arena, cursor_text(&listing)).data};
        rf_text label = cursor_text(&listing);
        piece.label = arena_copy(arena, label.data, label.length);
        size_t *files = ARENA_ARRAY(arena, size_t, piece.label->span_count), found_count = 0;
        for (size_t i = 0; i < piece.label->span_count; i++) {
            const keyed_file *found =
                bsearch(&(keyed_file){.key = piece.label->spans[i].file_key}, keyed,
                        stored->files.count, sizeof *keyed, compare_keys);
            files[i] = found ? found->file : 0;
            found_count += found != NULL;
            // The file may have lost its last lines, or `skip_footer` may now drop them.
            piece.is_void |= !found || piece.label->spans[i].end >
                                           range_of_file(stored->source, found->file).end;
        }
        piece.files = files;
        if (found_count > 0) // or it may belong to the same query over another table
            ARENA_APPEND(arena, stored->pieces, stored->piece_count, piece);
    }
    if (stored->piece_count > 0)
        qsort(stored->pieces, stored->piece_count, sizeof *stored->pieces, compare_pieces);
}

rf_status archive_open(archive *stored, execution *run, plan_fingerprint query) {
    const char *folder = run->settings->checkpoint_folder;
    *stored = (archive){.run = run, .query = query, .source = query.scan->scan.source, .lock = -1};
    stored->folder = arena_printf(&stored->arena, "%s/%016" PRIx64, folder, query.hash);
    rf_bytes listing = {0};
    rf_status status =
        scan_select_files(query.scan, NULL, &stored->arena, &stored->files, run->error);
    if (status == RF_OK && comm_is_root(run->ranks))
        status = lock_folder(stored, folder, run->error);
    if (status == RF_OK && comm_is_root(run->ranks))
        status = list_pieces(stored, &listing, run->error);
    status = comm_agree(run->ranks, status, run->error);
    if (status == RF_OK) {
        comm_broadcast(run->ranks, 0, &listing);
        place_pieces(stored, cursor_over(bytes_text(&listing)));
    }
    bytes_release(&listing);
    return status;
}

void archive_close(archive *stored) {
    if (stored->lock >= 0)
        close(stored->lock);
    arena_release(&stored->arena);
}

rf_status archive_drop_void(archive *stored) {
    execution *run = stored->run;
    rf_status status = RF_OK;
    size_t kept = 0;
    for (size_t i = 0; i < stored->piece_count; i++) {
        const archived_piece *piece = &stored->pieces[i];
        if (!piece->is_void)
            stored->pieces[kept++] = *piece;
        else if (comm_is_root(run->ranks) && unlink(piece->path) != 0 && errno != ENOENT)
            status = error_from_errno(run->error, "cannot delete the checkpoint %s", piece->path);
    }
    bool has_dropped = kept < stored->piece_count;
    stored->piece_count = kept;
    return has_dropped ? comm_agree(run->ranks, status, run->error) : RF_OK;
}

stored_span archive_new_span(const archive *stored, size_t index, uint64_t begin, uint64_t end) {
    const table_file *file = &stored->source->files[index];
    return (stored_span){.file_key = stored->file_keys[index],
                         .begin = begin,
                         .end = end,
                         .size = file->size,
                         .modified_ns = file->modified_ns,
                         .changed_ns = file->changed_ns};
}

bool span_ends_file(const archive *stored, size_t index, const stored_span *span) {
    const table_file *file = &stored->source->files[index];
    return span->end >= range_of_file(stored->source, index).end ||
           (span->ends_file && !file_is_seekable(stored->source, file));
}

static int compare_range_files(const void *a, const void *b) {
    return COMPARE(((const input_range *)a)->file, ((const input_range *)b)->file);
}

bool span_adjoins(const archive *stored, size_t file, const stored_span *span, size_t next_file,
                  uint64_t next_begin) {
    if (next_file == file)
        return next_begin == span->end;
    const input_range *next = bsearch(&(input_range){.file = next_file}, stored->files.items,
                                      stored->files.count, sizeof *next, compare_range_files);
    return next > stored->files.items && next[-1].file == file && next->begin == next_begin &&
           span_ends_file(stored, file, span);
}

static int compare_spans(const void *left, const void *right) {
    const placed_span *a = left, *b = right;
    if (a->file != b->file)
        return COMPARE(a->file, b->file);
    if (a->span->begin != b->span->begin)
        return COMPARE(a->span->begin, b->span->begin);
    int order = COMPARE(a->span->end, b->span->end);
    return order ? order : COMPARE(a->piece, b->piece);
}

placed_span *archive_spans(archive *stored, piece_kind kind, size_t *count) {
    placed_span *spans = NULL;
    *count = 0;
    for (size_t i = 0; i < stored->piece_count; i++) {
        archived_piece *piece = &stored->pieces[i];
        if (piece->is_void || piece->label->kind != kind)
            continue;
        for (size_t j = 0; j < piece->label->span_count; j++)
            ARENA_APPEND(&stored->arena, spans, *count,
                         (placed_span){piece->files[j], &piece->label->spans[j], piece});
    }
    if (spans)
        qsort(spans, *count, sizeof *spans, compare_spans);
    return spans;
}

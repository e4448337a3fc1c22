#include "udaf/base/mapping.h"

#include "udaf/base/memory.h"

#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

// Mapping costs more than copying below these sizes, and its pages count in a small memory limit.
#define LEAST_VIEW (64 * KIB)
#define LEAST_MEMORY (256 * MIB)

static bool is_allowed;
static _Thread_local file_mapping *mappings;

void mapping_allow(void) { is_allowed = true; }

const char *mapping_name_at(const void *address) {
    for (const file_mapping *mapping = mappings; mapping; mapping = mapping->next)
        if ((uintptr_t)address - (uintptr_t)mapping->data < mapping->length)
            return mapping->name;
    return NULL;
}

// Network file systems fetch a mapping by the page, and a read by the megabyte.
static bool is_local(int fd) {
    static const uint32_t kinds[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                     TMPFS_MAGIC, OVERLAYFS_SUPER_MAGIC};
    struct statfs system;
    bool is_known = fstatfs(fd, &system) == 0, is_listed = false;
    for (size_t i = 0; is_known && i < COUNT_OF(kinds); i++)
        is_listed |= (uint32_t)system.f_type == kinds[i];
    return is_listed;
}

static void unmap(file_mapping *mapping) {
    if (mapping->length)
        munmap((void *)mapping->data, mapping->length);
    mapping->length = 0;
}

static void try_file(file_mapping *mapping, int fd, const char *name) {
    struct stat status;
    mapping->state = MAPPING_REFUSED;
    if (memory_limit() < LEAST_MEMORY || fstat(fd, &status) != 0 || !is_local(fd))
        return;
    *mapping = (file_mapping){.name = name,
                              .file_size = (uint64_t)status.st_size,
                              .state = MAPPING_WORKS,
                              .next = mappings};
    mappings = mapping;
}

const char *mapping_view(file_mapping *mapping, int fd, const char *name, uint64_t offset,
                         size_t size) {
    uint64_t end = offset + size + READ_PADDING;
    if (mapping->state == MAPPING_UNTRIED && is_allowed && size >= LEAST_VIEW)
        try_file(mapping, fd, name);
    if (mapping->state != MAPPING_WORKS || end > mapping->file_size)
        return NULL;
    if (offset >= mapping->start && end <= mapping->start + mapping->length)
        return mapping->data + (offset - mapping->start);
    if (size < LEAST_VIEW)
        return NULL;
    uint64_t start = offset - offset % HUGE_PAGE;
    size_t length = round_up(end - start, HUGE_PAGE) + HUGE_PAGE;
    void *data = mmap(NULL, length, PROT_READ, MAP_SHARED, fd, (off_t)start);
    if (data == MAP_FAILED)
        return NULL;
    // What must come from the disk then enters the cache in large pages, which are quick to map.
    madvise(data, length, MADV_HUGEPAGE);
    unmap(mapping);
    mapping->start = start;
    mapping->data = data;
    mapping->length = length;
    return mapping->data + (offset - mapping->start);
}

void mapping_release(file_mapping *mapping) {
    unmap(mapping);
    for (file_mapping **link = &mappings; *link; link = &(*link)->next) {
        if (*link == mapping) {
            *link = mapping->next;
            break;
        }
    }
    *mapping = (file_mapping){0};
}

#include "partition/parquet/runs.h"

#include "partition/parquet/thrift.h"
#include "udaf/base/cpu.h"
#include "udaf/text/ascii.h"

// Older readers take no more in a packed run.
enum { MOST_PACKED_GROUPS = 63 };

// A last packed run may lack the bytes of the values that only fill its group.
ALWAYS_INLINE bool next_run(run_reader *runs) {
    uint64_t header = cursor_varint(&runs->in), length = MIN(header >> 1, UINT32_MAX);
    if (runs->in.failed)
        return false;
    runs->index = 0;
    runs->packed = NULL;
    runs->left = header & 1 ? length * RUN_GROUP : length;
    if (header & 1 && runs->bits > 0) {
        size_t size = length * runs->bits;
        if (size > runs->in.left)
            runs->left = (size = runs->in.left) * 8 / runs->bits;
        runs->packed = cursor_take(&runs->in, size);
        return true;
    }
    unsigned size = (runs->bits + 7) / 8;
    runs->value = (uint32_t)(load_word(runs->in.next) & ((UINT64_C(1) << 8 * size) - 1));
    return cursor_take(&runs->in, size) != NULL;
}

ALWAYS_INLINE void unpack(const run_reader *runs, uint32_t *values, size_t count, bool has_avx2) {
    uint64_t bit = runs->index * runs->bits, mask = (UINT64_C(1) << runs->bits) - 1;
    size_t i = 0, one_by_one = has_avx2 ? MIN(count, -runs->index % RUN_GROUP) : count;
    for (; i < one_by_one; i++, bit += runs->bits)
        values[i] = (uint32_t)(load_word(runs->packed + bit / 8) >> bit % 8 & mask);
#ifdef __x86_64__
    if (i < count)
        unpack_groups_avx2(runs->packed + bit / 8, runs->bits, count - i, values + i);
#endif
}

VECTORISED bool runs_read(run_reader *runs, uint32_t *values, size_t count) {
    bool has_avx2 = simd_current() >= SIMD_AVX2 && runs->bits <= MOST_VECTOR_BITS;
    run_reader at = *runs;
    while (count > 0) {
        if (at.left == 0 && !next_run(&at))
            return false;
        size_t taken = MIN(count, at.left);
        if (at.packed)
            unpack(&at, values, taken, has_avx2);
        for (size_t i = 0; !at.packed && i < taken; i += RUN_GROUP)
            for (size_t j = 0; j < RUN_GROUP; j++)
                values[i + j] = at.value;
        at.left -= taken;
        at.index += taken;
        values += taken;
        count -= taken;
    }
    *runs = at;
    return true;
}

bool runs_pass(run_reader *runs, uint32_t value, size_t count) {
    if ((runs->left == 0 && !next_run(runs)) || runs->packed || runs->value != value ||
        runs->left < count)
        return false;
    runs->left -= count;
    return true;
}

// ---- Writing ----

static void write_packed(rf_bytes *out, const uint32_t *values, size_t groups, unsigned bits) {
    bytes_write_varint(out, groups << 1 | 1);
    char *next = bytes_reserve(out, groups * bits + sizeof(uint64_t));
    out->size += groups * bits;
    uint64_t word = 0;
    for (size_t i = 0, filled = 0; i < groups * RUN_GROUP; i++) {
        word |= (uint64_t)values[i] << filled;
        filled += bits;
        memcpy(next, &word, sizeof word);
        next += filled / 8;
        word >>= filled & ~(size_t)7;
        filled %= 8;
    }
}

static size_t repeats_at(const uint32_t *values, size_t count, size_t most) {
    size_t length = 1;
    while (length < MIN(count, most) && values[length] == values[0])
        length++;
    return length;
}

// Short runs of narrow values take less room packed.
void runs_write(rf_bytes *out, uint32_t *values, size_t count, unsigned bits) {
    size_t worth_a_run = bits > 2 ? RUN_GROUP : 4 * RUN_GROUP;
    memset(values + count, 0, RUN_GROUP * sizeof *values);
    for (size_t at = 0; at < count;) {
        size_t length = repeats_at(values + at, count - at, SIZE_MAX);
        if (length >= worth_a_run || at + length == count) {
            bytes_write_varint(out, length << 1);
            bytes_append(out, values + at, (bits + 7) / 8);
            at += length;
            continue;
        }
        size_t groups = 1;
        for (size_t next = at + RUN_GROUP;
             groups < MOST_PACKED_GROUPS && next < count &&
             repeats_at(values + next, count - next, worth_a_run) < worth_a_run;
             next += RUN_GROUP)
            groups++;
        write_packed(out, values + at, groups, bits);
        at += groups * RUN_GROUP;
    }
}

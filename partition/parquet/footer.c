#include "partition/parquet/footer.h"

#include "udaf/base/files.h"
#include "udaf/base/memory.h"

#include <xxhash.h>

static rf_status refuse_encryption(rf_error *error) {
    error_set(error, "it is encrypted Parquet, which cannot be read");
    return error_hint(error, "decrypt it with the program that wrote it");
}

static rf_status read_bytes(parquet_footer *footer, int fd, uint64_t file_size, rf_error *error) {
    struct {
        uint32_t size;
        char magic[MAGIC_BYTES];
    } tail = {0};
    char head[MAGIC_BYTES] = {0};
    if (file_size >= sizeof head + sizeof tail &&
        (!fd_read_at(fd, head, sizeof head, 0) ||
         !fd_read_at(fd, &tail, sizeof tail, file_size - sizeof tail)))
        return error_from_errno(error, "cannot read it");
    if (memcmp(tail.magic, ENCRYPTED_MAGIC, MAGIC_BYTES) == 0)
        return refuse_encryption(error);
    if (memcmp(tail.magic, PARQUET_MAGIC, MAGIC_BYTES) != 0) {
        if (head[0] && memcmp(head, PARQUET_MAGIC, MAGIC_BYTES) != 0)
            return error_set(error, "it is not a Parquet file");
        error_set(error, "it has no Parquet footer, so it is cut off or still being written");
        return error_hint(error, "copy or write it again");
    }
    if (tail.size > file_size - sizeof head - sizeof tail)
        return parquet_damaged(error, "its Parquet footer is longer than the file");
    if (tail.size > MAX_FOOTER_BYTES)
        return error_set(error, "its footer is larger than the limit of 128 MiB");
    footer->data_end = file_size - sizeof tail - tail.size;
    footer->bytes.size = 0;
    if (!bytes_try_reserve(&footer->bytes, tail.size))
        return memory_refused(error);
    if (!fd_read_at(fd, bytes_extend(&footer->bytes, tail.size), tail.size, footer->data_end))
        return error_from_errno(error, "cannot read it");
    return RF_OK;
}

// Some writers leave the file's own row count at 0, so it is the groups' that are added up.
static rf_status read_groups(parquet_footer *footer, thrift_value groups, rf_error *error) {
    footer->group_bytes.size = footer->row_count = 0;
    for (thrift_list list = thrift_items(groups); list.left > 0;) {
        thrift_struct group;
        thrift_open(thrift_next(&list), &group);
        int64_t rows = group.at[GROUP_ROWS].number;
        if (rows < 0 || !group.at[GROUP_ROWS].type || group.at[GROUP_CHUNKS].type != THRIFT_LIST)
            return parquet_damaged(error, "a row group is not described");
        if (rows > MAX_GROUP_ROWS)
            return error_set(error, "a row group has more than the limit of 2,147,483,647 rows");
        if (!bytes_try_reserve(&footer->group_bytes, sizeof(row_group)))
            return memory_refused(error);
        row_group found = {(uint64_t)rows, group.at[GROUP_CHUNKS]};
        bytes_append(&footer->group_bytes, &found, rows > 0 ? sizeof found : 0);
        footer->row_count += (uint64_t)rows;
    }
    footer->groups = (const row_group *)footer->group_bytes.data;
    footer->group_count = footer->group_bytes.size / sizeof(row_group);
    return RF_OK;
}

// Its data is NULL if there is none.
static rf_text property(thrift_value properties, const char *key) {
    for (thrift_list list = thrift_items(properties); list.left > 0;) {
        thrift_struct pair;
        thrift_open(thrift_next(&list), &pair);
        if (text_equal(pair.at[PROPERTY_KEY].bytes, text_of(key)))
            return pair.at[PROPERTY_VALUE].type ? pair.at[PROPERTY_VALUE].bytes : text_of("");
    }
    return (rf_text){0};
}

static void find_calendar(parquet_footer *footer, thrift_value properties) {
    rf_text version = property(properties, "org.apache.spark.version");
    bool is_spark_2 =
        version.data
            ? text_has_prefix(version, text_of("2."))
            : property(properties, "org.apache.spark.sql.parquet.row.metadata").data != NULL;
    footer->has_julian_dates =
        is_spark_2 || property(properties, "org.apache.spark.legacyDateTime").data;
    footer->has_julian_int96 = is_spark_2 || text_has_prefix(version, text_of("3.0.")) ||
                               property(properties, "org.apache.spark.legacyINT96").data;
}

static bool is_ordered_by_type(thrift_value orders) {
    thrift_list list = thrift_items(orders);
    bool is_ordered = list.left > 0;
    for (thrift_struct member; is_ordered && list.left > 0;)
        is_ordered = thrift_member(thrift_next(&list), &member) == ORDER_BY_TYPE;
    return is_ordered;
}

rf_status footer_read(parquet_footer *footer, int fd, uint64_t file_size, rf_error *error) {
    RF_TRY(read_bytes(footer, fd, file_size, error));
    rf_cursor in = cursor_over(bytes_text(&footer->bytes));
    thrift_struct file;
    thrift_read(&in, &file);
    if (in.failed || file.at[FILE_SCHEMA].type != THRIFT_LIST ||
        file.at[FILE_GROUPS].type != THRIFT_LIST)
        return parquet_damaged(error, "its Parquet footer cannot be read");
    if (file.at[FILE_ENCRYPTION].type == THRIFT_STRUCT)
        return refuse_encryption(error);
    footer->schema = file.at[FILE_SCHEMA];
    footer->intervals = property(file.at[FILE_PROPERTIES], INTERVALS_KEY);
    find_calendar(footer, file.at[FILE_PROPERTIES]);
    footer->has_typed_order = is_ordered_by_type(file.at[FILE_COLUMN_ORDERS]);
    RF_TRY(read_groups(footer, file.at[FILE_GROUPS], error));
    uint64_t stated = (uint64_t)file.at[FILE_ROWS].number;
    return stated == 0 || stated == footer->row_count
               ? RF_OK
               : parquet_damaged(error, "its row groups do not add up to its rows");
}

void footer_release(parquet_footer *footer) {
    bytes_release(&footer->bytes);
    bytes_release(&footer->group_bytes);
}

uint64_t footer_schema_hash(const parquet_footer *footer) {
    uint64_t hash = 2 * footer->has_julian_dates + footer->has_julian_int96;
    hash = XXH3_64bits_withSeed(footer->intervals.data, footer->intervals.length, hash);
    return XXH3_64bits_withSeed(footer->schema.bytes.data, footer->schema.bytes.length, hash);
}

#include "udaf/builtin/absent.h"

#include "udaf/builtin/name_list.h"

#include <strings.h>

// A name that several engines have stands under the first.
static const struct {
    const char *engine, *names;
} absent[] = {
    {"Spark",
     "aes_decrypt aes_encrypt approx_top_k approx_top_k_accumulate "
     "approx_top_k_combine approx_top_k_estimate array_insert arrays_zip assert_true "
     "bitmap_and_agg bitmap_bit_position bitmap_bucket_number bitmap_construct_agg bitmap_count "
     "bitmap_or_agg collate collation collations count_min_sketch "
     "current_catalog current_database current_schema current_time current_timezone current_user "
     "decode encode from_avro from_csv from_protobuf "
     "from_xml hll_sketch_agg hll_sketch_estimate "
     "hll_union hll_union_agg inline_outer input_file_block_length input_file_block_start "
     "is_valid_utf8 is_variant_null java_method "
     "kll_merge_agg_bigint kll_merge_agg_double kll_merge_agg_float kll_sketch_agg_bigint "
     "kll_sketch_agg_double kll_sketch_agg_float kll_sketch_get_n_bigint kll_sketch_get_n_double "
     "kll_sketch_get_n_float kll_sketch_get_quantile_bigint kll_sketch_get_quantile_double "
     "kll_sketch_get_quantile_float kll_sketch_get_rank_bigint kll_sketch_get_rank_double "
     "kll_sketch_get_rank_float kll_sketch_merge_bigint kll_sketch_merge_double "
     "kll_sketch_merge_float kll_sketch_to_string_bigint kll_sketch_to_string_double "
     "kll_sketch_to_string_float luhn_check make_interval make_time make_timestamp_ltz "
     "make_timestamp_ntz make_valid_utf8 map_zip_with mask "
     "monotonically_increasing_id parse_json "
     "python_worker_logs quote raise_error rand randn random randstr reflect "
     "schema_of_avro schema_of_csv schema_of_json schema_of_variant "
     "schema_of_variant_agg schema_of_xml sentences session_user shuffle "
     "spark_partition_id sql_keywords st_asbinary st_geogfromwkb st_geomfromwkb st_setsrid "
     "st_srid theta_difference theta_intersection theta_intersection_agg "
     "theta_sketch_agg theta_sketch_estimate theta_union theta_union_agg time time_diff "
     "time_trunc to_avro to_binary to_char to_csv to_number to_protobuf to_time to_timestamp_ltz "
     "to_timestamp_ntz to_varchar to_variant_object to_xml "
     "try_aes_decrypt try_make_interval try_make_timestamp "
     "try_make_timestamp_ltz try_make_timestamp_ntz try_parse_json try_reflect "
     "try_to_binary try_to_number try_to_time try_validate_utf8 try_variant_get "
     "uniform user uuid validate_utf8 variant_explode "
     "variant_explode_outer variant_get version window_time xpath xpath_boolean xpath_double "
     "xpath_float xpath_int xpath_long xpath_number xpath_short xpath_string"},
    {"Hive",
     "array_slice assert_true_oom bloom_filter cardinality_violation compute_stats "
     "context_ngrams create_union current_groups ds_cpc_sketch ds_hll_estimate ds_hll_sketch "
     "ds_hll_union ds_kll_quantile ds_kll_sketch ds_theta_sketch enforce_constraint "
     "extract_union floor_day floor_hour floor_minute floor_month floor_quarter floor_second "
     "floor_week floor_year get_splits in_bloom_filter in_file index internal_interval isfalse "
     "isnotfalse isnottrue istrue json_read logged_in_user mask_first_n mask_hash mask_last_n "
     "mask_show_first_n mask_show_last_n matchpath murmur_hash ngrams parse_url_tuple reflect2 "
     "replicate_rows sort_array_by surrogate_key to_epoch_milli"},
    {"Impala",
     "adddate appx_median base64decode base64encode bitand bitnot bitor bitxor bytes coordinator "
     "countset date_cmp days_add days_sub dceil dexp dfloor dlog1 dlog10 dpow dround dsqrt "
     "dtrunc effective_user fmod fnv_hash fpow from_timestamp group_concat hours_add hours_sub "
     "int_months_between is_inf is_nan jaro_dist jaro_distance jaro_sim jaro_similarity "
     "jaro_winkler_distance jaro_winkler_similarity jw_dst jw_sim le_dst max_bigint max_int "
     "max_smallint max_tinyint microseconds_add microseconds_sub millisecond milliseconds_add "
     "milliseconds_sub min_bigint min_int min_smallint min_tinyint minutes_add minutes_sub "
     "months_add months_sub nanoseconds_add nanoseconds_sub ndv nonnullvalue nullvalue pid "
     "precision quotient regexp_escape regexp_match_count rotateleft rotateright scale "
     "seconds_add seconds_sub setbit sleep strleft strright subdate timeofday timestamp_cmp "
     "truncate unix_micros_to_utc_timestamp utc_timestamp utc_to_unix_micros variance_pop "
     "variance_samp week weeks_add weeks_sub years_add years_sub"},
    {"Flink",
     "array_concat collect convert_tz cumulate current_row_timestamp current_watermark element "
     "from_base64 hop_proctime hop_rowtime is_alpha is_decimal is_digit json json_array "
     "json_arrayagg json_exists json_object json_objectagg json_query json_quote json_string "
     "json_unquote json_value localtime map_union proctime rand_integer session_proctime "
     "session_rowtime sha224 sha256 sha384 sha512 split_index to_base64 tumble_proctime "
     "tumble_rowtime"},
};

const char *engine_with_absent_function(const char *name) {
    for (size_t i = 0; i < COUNT_OF(absent); i++)
        if (name_is_among(name, absent[i].names, strncasecmp))
            return absent[i].engine;
    return NULL;
}

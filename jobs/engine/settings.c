// The first rule that matches a name decides. Engines keep adding settings, so the last rule
// refuses all of theirs that the others do not know.
#include "jobs/engine/settings.h"

#include "jobs/sql/ast.h"

#include "jobs/sql/names.h"
#include <fnmatch.h>
#include <stdio.h>
#include <strings.h>

// Both are patterns as in ksh, for any letter case.
typedef struct {
    const char *names;
    const char *values; // those that say what Rankfold does; the first is the one to show
} setting_rule;

#define TUNING "*"
#define UNKNOWN NULL
#define UTC "UTC|GMT|Z|UCT|Zulu|?(UTC|GMT)[+-]0?(0|0:00|000)|Etc/@(UTC|GMT)"

enum { ZONE_RULE, ANSI_RULE, FIRST_OBEYED, LAST_OBEYED = FIRST_OBEYED + 4 };
static const setting_rule RULES[] = {
    {TIME_ZONE_SETTING "|hive.local.time.zone|table.local-time-zone", UTC},
    {"spark.sql.ansi.enabled|ansi_mode", "true"},
    // jobs/catalog obeys these.
    {"spark.sql.sources.partitionOverwriteMode", "static|dynamic"},
    {"spark.sql.parquet.compression.codec|parquet.compression",
     "snappy|zstd|gzip|lz4|lz4_raw|none|uncompressed"},
    {"hive.exec.dynamic.partition", "true|false"},
    {"hive.exec.dynamic.partition.mode", "nonstrict|strict|nostrict"},
    {"hive.exec.max.dynamic.partitions", "+([0-9])"},

    {"spark.sql.@(@(group|order)ByOrdinal|groupByAliases|crossJoin.enabled|variable.substitute|"
     "decimalOperations.allowPrecisionLoss)|"
     "hive.@(@(groupby|orderby|groupby.orderby).position.alias|variable.substitute|"
     "mapred.supports.subdirectories)|spark.sql.legacy.createHiveTableByDefault|decimal_v2|"
     "@(mapred|mapreduce.input.fileinputformat).input.dir.recursive",
     "true"},
    {"spark.sql.@(caseSensitive|ansi.@(doubleQuotedIdentifiers|enforceReservedKeywords)|"
     "parser.@(escapedStringLiterals|quotedRegexColumnNames))|"
     "spark.?(sql.)files.ignore*|hive.@(resultset.use.unique.column.names|default.nulls.last)",
     "false"},
    {"spark.sql.legacy.@(timeParser|ctePrecedence)Policy|legacy_time_parser_policy",
     "CORRECTED|EXCEPTION"},
    {"spark.sql.?(legacy.)parquet.@(datetime|int96)RebaseModeIn@(Read|Write)",
     "CORRECTED|EXCEPTION"},
    {"spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS"},
    {"spark.sql.parquet.@(writeLegacyFormat|binaryAsString)", "false"},
    {"spark.sql.parquet.int96AsTimestamp", "true"},
    // Unlike most legacy flags, these are on by default.
    {"spark.sql.legacy.@(literal.pickMinimumPrecision|followThreeValuedLogicInArrayExists|"
     "histogramNumericPropagateInputType)",
     "true"},
    {"spark.sql.@(legacy.*|optimizer.*LegacyIncorrect*)", "false"},
    {"spark.sql.mapKeyDedupPolicy", "EXCEPTION"},
    {"spark.sql.storeAssignmentPolicy", "ANSI"},
    {"spark.sql.timestampType", "TIMESTAMP_LTZ"},
    {"hive.support.quoted.identifiers", "column"},
    {"hive.default.fileformat", "TextFile"},
    {"hive.exec.default.partition.name", "__HIVE_DEFAULT_PARTITION__"},
    {"textinputformat.record.delimiter|mapreduce.input.@(linerecordreader.*|pathFilter.*)",
     UNKNOWN},

    {"spark.sql.@(adaptive|shuffle|files|cbo|codegen|optimizer|statistics|inMemoryColumnarStorage|"
     "execution|join|exchange|sort|ui|debug|constraintPropagation|windowExec|thriftserver).*|"
     "spark.sql.@(autoBroadcastJoinThreshold|broadcastTimeout|tungsten.enabled|*.compression.codec|"
     "*.filterPushdown|*.enableVectorizedReader|sources.@(bucketing|parallelPartitionDiscovery).*|"
     "hive.@(metastorePartitionPruning|filesourcePartitionFileCacheSize|convertMetastore*)|"
     "parquet.mergeSchema)",
     TUNING},
    {"hive.@(auto|cbo|cli|compute|convert|enforce|exec|execution|explain|fetch|llap|log|map|"
     "mapjoin|mapred|merge|metastore|optimize|prewarm|server2|session|skewjoin|smbjoin|spark|"
     "stats|strict.checks|tez|txn|vectorized).*|"
     "hive.@(groupby.@(skewindata|mapaggr.*)|input.format|join.@(cache.size|emit.interval)|"
     "limit.pushdown.*|multigroupby.*|query.name|support.concurrency)",
     TUNING},
    {"table.@(optimizer|exec.@(mini-batch|resource)).*", TUNING},
    {"@(spark.@(sql|databricks)|hive|table.exec).*|table.sql-dialect", UNKNOWN},
    {"@(spark|mapred|mapreduce|tez|yarn|dfs).*", TUNING},
};

static bool matches(const char *patterns, const char *text) {
    char pattern[KIB];
    snprintf(pattern, sizeof pattern, "@(%s)", patterns);
    return fnmatch(pattern, text, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static const setting_rule *find_rule(const char *name) {
    // Spark hands these on to Hadoop and Hive.
    if (name_has_prefix(name, "spark.hadoop."))
        name += strlen("spark.hadoop.");
    else if (name_has_prefix(name, "spark.hive."))
        name += strlen("spark.");
    for (size_t i = 0; i < COUNT_OF(RULES); i++)
        if (matches(RULES[i].names, name))
            return &RULES[i];
    return NULL;
}

bool setting_is_tuning(const char *name) {
    const setting_rule *rule = find_rule(name);
    return rule && rule->values && strcmp(rule->values, TUNING) == 0;
}

rf_status setting_check(const char *name, const char *value, rf_error *error) {
    const setting_rule *rule = find_rule(name);
    if (!rule)
        return RF_OK;
    if (!rule->values) {
        error_set(error, "Rankfold cannot obey %s, which may change the answers", name);
        return error_hint(error, "leave it out, if the job does not depend on it");
    }
    // A JVM's zone is the default of its sessions.
    if (matches("*-Duser.timezone=*", value) && !matches("*-Duser.timezone=@(UTC|GMT)?( *)", value))
        rule = &RULES[ZONE_RULE];
    if (matches(rule->values, value))
        return RF_OK;
    if (rule >= &RULES[FIRST_OBEYED] && rule <= &RULES[LAST_OBEYED])
        return error_set(error, "Rankfold cannot obey %s = %s: it takes %s", name, value,
                         rule->values);
    error_set(error, "Rankfold cannot obey %s = %s: here it is always %.*s", name, value,
              (int)strcspn(rule->values, "|"), rule->values);
    if (rule == &RULES[ZONE_RULE])
        return error_hint(error, "leave it out, and use from_utc_timestamp(t, 'zone')");
    if (rule == &RULES[ANSI_RULE])
        return error_hint(error, "leave it out; try_cast and try_divide give NULL for a fault");
    return error_hint(error, "leave it out, if the job does not depend on it");
}

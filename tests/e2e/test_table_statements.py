"""The statements and paths that Spark's and Hive's jobs have around an INSERT."""

import pytest


@pytest.mark.parametrize("url", ["s3a://bucket/out", "hdfs:/data/out", "file://host/out"])
@pytest.mark.parametrize("statement", [
    "INSERT OVERWRITE DIRECTORY '{}' SELECT 1",
    "INSERT OVERWRITE DIRECTORY '{}' USING parquet PARTITIONED BY (k) SELECT 1 AS v, 2 AS k",
    "CREATE TEMPORARY TABLE t LOCATION '{}' AS SELECT 1 AS v",
])
def test_a_url_makes_no_local_folder(rankfold, statement, url):
    assert "URL" in rankfold.error(statement.format(url))
    assert not list(rankfold.folder.iterdir())


@pytest.mark.parametrize("start", ["file:{}", "file://{}", "~"])
def test_other_spellings_of_a_local_path(rankfold, start):
    start = start.format(rankfold.folder)
    script = f"""INSERT OVERWRITE DIRECTORY '{start}/a' USING parquet SELECT 7 AS v;
        CREATE TEMPORARY TABLE t LOCATION '{start}/b' AS SELECT * FROM '{start}/a'; SELECT * FROM t"""
    assert rankfold.rows(script, env={"HOME": str(rankfold.folder)}) == [["7"]]
    assert sorted(path.name for path in rankfold.folder.iterdir()) == ["a", "b"]


def test_by_name_matches_the_fields_of_structs_too(rankfold):
    rankfold.sql("CREATE TABLE t (s ARRAY<STRUCT<a: INT, b: STRING>>) USING parquet")
    rankfold.sql("INSERT INTO t BY NAME SELECT array(named_struct('B', 'x', 'a', 1)) AS s")
    rankfold.sql("INSERT INTO t SELECT array(named_struct('b', 2, 'a', 3))")
    assert rankfold.rows("SELECT s[0].a, s[0].b FROM t") == [["1", "x"], ["2", "3"]]
    assert "cannot store" in rankfold.error("INSERT INTO t BY NAME SELECT array(named_struct('a', 1, 'c', 'x')) AS s")


def test_text_among_numbers_keeps_its_spelling_or_is_refused(rankfold):
    assert "both text and numbers" in rankfold.error("CREATE TABLE t (s STRING); INSERT INTO t VALUES ('007'), (2)")
    assert rankfold.rows("SELECT sum(col1) FROM VALUES (:n), (2)", "--set", "n=3") == [["5"]]


@pytest.mark.parametrize("source", ["d", "./d/", "d/*.parquet", "[d]"])
@pytest.mark.parametrize("write", [
    "INSERT OVERWRITE DIRECTORY 'd' USING parquet",
    "CREATE TEMPORARY TABLE u (v BIGINT) USING parquet LOCATION 'd'; INSERT OVERWRITE u",
])
def test_a_cache_follows_the_folder_that_its_script_writes(rankfold, source, write):
    filled_first = "INSERT OVERWRITE DIRECTORY 'd' USING parquet SELECT 0 v; CREATE"
    rankfold.sql(f"{write} SELECT 1 AS v".replace("CREATE", filled_first))
    script = f"""CACHE TABLE piped AS SELECT * FROM '-';
        CACHE TABLE c OPTIONS ('storageLevel' 'DISK_ONLY') SELECT * FROM '{source}';
        {write} SELECT v + 1 AS v FROM c; SELECT * FROM c, piped"""
    assert rankfold.rows(script, stdin="w\n5\n") == [["2", "5"]]


def test_a_folder_gives_the_key_that_only_some_files_hold(rankfold):
    rankfold.write("j/k=1/a.json", '{"v":1,"k":1}\n')
    rankfold.write("j/k=2/a.json", '{"v":2}\n')
    for key, columns in ((1, "1 AS k, 1 AS v"), (2, "2 AS v")):
        rankfold.sql(f"INSERT OVERWRITE DIRECTORY 'p/k={key}' USING parquet SELECT {columns}")
    for folder in "jp":
        assert rankfold.rows(f"SELECT v, k FROM '{folder}'") == [["1", "1"], ["2", "2"]]


def test_loading_the_wrong_format_leaves_the_table_readable(rankfold):
    rankfold.write("a.csv", "1\n")
    rankfold.sql("SELECT 1 AS v", "--output", "a.parquet")
    rankfold.sql("CREATE TABLE p (v BIGINT) STORED AS PARQUET; CREATE TABLE c (v INT)")
    assert "is not Parquet" in rankfold.error("LOAD DATA INPATH 'a.csv' INTO TABLE p")
    assert "is Parquet" in rankfold.error("LOAD DATA INPATH 'a.parquet' INTO TABLE c")
    script = "LOAD DATA INPATH 'a.parquet' INTO TABLE p; SELECT * FROM p UNION ALL SELECT * FROM c"
    assert rankfold.rows(script) == [["1"]]


def test_a_staged_table_takes_the_place_of_the_old_one(rankfold):
    rankfold.sql("""CREATE TABLE t (v INT) PARTITIONED BY (k INT)
        ROW FORMAT SERDE 'org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe'
        STORED AS INPUTFORMAT 'org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat'
        OUTPUTFORMAT 'org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat';
        INSERT INTO t VALUES (1, 1), (2, 2), (3, 3)""")
    rankfold.sql("""SET spark.sql.parquet.mergeSchema = true; CREATE TABLE staged LIKE t;
        INSERT INTO staged SELECT v * 10, k FROM t; ALTER TABLE staged DROP IF EXISTS PARTITION (k = 2);
        ALTER TABLE t RENAME TO old; ALTER TABLE staged RENAME TO T""", ranks=2)
    assert rankfold.rows("SELECT * FROM t") == [["10", "1"], ["30", "3"]]
    assert rankfold.rows("SELECT name, format FROM system.tables") == [["old", "parquet"], ["t", "parquet"]]
    assert "exists already" in rankfold.error("ALTER TABLE old RENAME TO t")
    assert rankfold.rows("SELECT sum(v) FROM old") == [["6"]]


def test_dropping_a_partition_deletes_nothing_at_a_location(rankfold):
    rankfold.sql("CREATE TABLE t PARTITIONED BY (k) LOCATION 'd' AS SELECT 1 AS v, 1 AS k")
    assert "TRUNCATE" in rankfold.error("ALTER TABLE t DROP PARTITION (k = 1)")
    assert rankfold.rows("SELECT * FROM t") == [["1", "1"]]


def test_an_object_that_is_always_empty(rankfold):
    rankfold.write("e.json", '{"a":1,"e":{}}\n')
    assert rankfold.rows("CREATE TABLE t USING json AS SELECT * FROM 'e.json'; SELECT * FROM t") == [["1", "{}"]]
    assert "without fields" in rankfold.error("CREATE TABLE u AS SELECT * FROM 'e.json'")


def test_a_table_function_takes_aggregates(rankfold):
    sql = "SELECT explode(collect_list(id)) AS v, id % 2 AS k FROM range(5) GROUP BY 2 HAVING k = 0 ORDER BY v DESC"
    assert rankfold.rows(sql + " LIMIT 2") == [["4", "0"], ["2", "0"]]
    assert rankfold.sql("SELECT stack(2, 'a', min(id), 'b', max(id)), count(*) FROM range(5)").split() == [
        "col0,col1,count(1)", "a,0,5", "b,4,5"]
    assert rankfold.rows("SELECT inline(histogram_numeric(id div 3 * 1.0D, 2)) FROM range(5)") == [
        ["0.0", "3.0"], ["1.0", "2.0"]]


def test_summarize_takes_the_widest_decimals_and_any_bytes(rankfold):
    rows = rankfold.rows(f"SELECT column_name, max, avg FROM (SUMMARIZE SELECT {'9' * 38} AS d, X'FF00' AS b)")
    assert rows == [["d", "9" * 38, "1e+38"], ["b", "FF00", ""]]

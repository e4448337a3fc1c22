"""A table with declared columns follows its engine, and a stored one keeps the rows that it gave."""

import sqlite3

import pytest

SPARK = "(k STRING, v INT) USING csv OPTIONS (path 'd'{})"
HIVE = "(k STRING, v STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION 'd'{}"
SERDE = "(k STRING, v INT) ROW FORMAT SERDE 'LazySimpleSerDe' WITH SERDEPROPERTIES ({}) LOCATION 'd'"

TABLES = {
    "nothing is trimmed or skipped": (SPARK.format(""), ["a ,1\n\n,\n#c,2\nTotal,3\n"], '"a ",1\n,\n#c,2\nTotal,3\n'),
    "ragged rows": (SPARK.format(""), ["b\nc,4,5\n"], "b,\nc,4\n"),
    "dropped ragged rows": (SPARK.format(", mode 'DROPMALFORMED'"), ["b\nc,4,5\nd,6\n"], "d,6\n"),
    "a header of other names": (SPARK.format(", header true"), ["x,y\n", "x,y\na,1\n"], "a,1\n"),
    "a header in one part": (SPARK.format(""), ["a,1\n", "k,v\nb,2\n", ",\n"], "a,1\nb,2\n,\n"),
    "backslashes": (SPARK.format(""), ['"a \\"b\\"",1\n'], '"a ""b""",1\n'),
    "one column": ("(k STRING) USING csv OPTIONS (path 'd')", ["a;b\n\nc d\n"], "a;b\n\nc d\n"),
    "a blank line in Hive": (HIVE.format(""), ["a,1\r\n\r\nb\r\n"], 'a,1\n"",\nb,\n'),
    "the declared names in Hive": (HIVE.format(""), ["k,v\na,1\n"], "a,1\n"),
    "names below a skipped line": (HIVE.format(" TBLPROPERTIES ('skip.header.line.count'='1')"), ["x\nk,v\n"], "k,v\n"),
    "a delimiter by its code": (SERDE.format("'field.delim'='2', 'serialization.format'='1'"), ["a\x021\n"], "a,1\n"),
    "serialization.format": (SERDE.format("'serialization.format'=';'"), ["a;1\n"], "a,1\n"),
}


@pytest.mark.parametrize("definition, parts, wanted", TABLES.values(), ids=TABLES)
def test_rows(rankfold, definition, parts, wanted):
    for index, text in enumerate(parts):
        rankfold.write(f"d/{index}", text)
    assert rankfold.sql(f"CREATE TEMPORARY TABLE t{definition}; SELECT * FROM t", "--no-header") == wanted


def test_a_declared_column_may_come_from_folders(rankfold):
    rankfold.write("d/v=7/part", "a\n")
    assert rankfold.rows(f"CREATE TEMPORARY TABLE t{SPARK.format('')}; SELECT * FROM t") == [["a", "7"]]


@pytest.mark.parametrize("name", ["serialization.last.column.takes.rest", "input.regex", "line.delim"])
def test_a_property_that_would_change_the_rows_is_refused(rankfold, name):
    assert name in rankfold.error("CREATE TEMPORARY TABLE t" + SERDE.format(f"'{name}'='true'"))


@pytest.mark.parametrize("how", ["USING csv", ""])
@pytest.mark.parametrize("columns", ["k", "k, v"])
def test_a_written_folder_reads_back_whole(rankfold, how, columns):
    values = "VALUES (' a', 'x'), (NULL, NULL), ('', ''), ('#c', 'NA'), (' ', 'a;b'), ('Total', '0') AS t(k, v)"
    query = f"SELECT {columns} FROM {values}"
    rankfold.sql(f"INSERT OVERWRITE DIRECTORY 'd' {how} {query}")
    declared = columns.replace(",", " STRING,") + " STRING"
    script = f"CREATE TEMPORARY TABLE t({declared}) {how} LOCATION 'd'; SELECT * FROM t"
    assert rankfold.sql(script) == rankfold.sql(query)


# Each table's file, and what Rankfold 0.1.0 printed for it.
STORED = {
    "padded": ("padded.csv", "k ; v\n a ; 1\n;\n\nb ; 2\n", "k,v\na,1\nb,2\n"),
    "titled": ("titled.csv", "Report\nv,k\n1,a\n2,b\n", "v,k\n1,a\n2,b\n"),
    "units": ("units.csv", "t,x\ns,m\n1,2\n3,4\n", "t,x\n1,2\n3,4\n"),
    "words": ("words.csv", "Staff\nname,city\nann,Oslo\n", "name,city\nann,Oslo\n"),
    "years": ("years.csv", "name,2020,2021\na,1,2\n", "_c0,_c1,_c2\nname,2020,2021\na,1,2\n"),
    "hive": ("hive/part", "k,v\na,x\n\n,\nb\n", 'k,v\nk,v\na,x\n"",""\nb,\n'),
}


def restore_catalog_version_1(rankfold):
    """The stored library is this build's, since the release's would fit only one kind of CPU."""
    path = rankfold.write(".home/catalog.db", "")
    catalog = sqlite3.connect(path)
    dump = (rankfold.root / "tests/e2e/stored/catalog-1.sql").read_text()
    with open(rankfold.plugin("add"), "rb") as library:
        catalog.executescript(dump.replace("@FOLDER@", str(rankfold.folder)).replace("@LIBRARY@", library.read().hex()))
    return path, catalog


def test_functions_loads_and_views_of_catalog_version_1_work_and_take_inserts(rankfold):
    restore_catalog_version_1(rankfold)[1].close()
    rankfold.write(".home/loaded-data/load-1/m=07/zone=a%2Fb:c/00000000-one.txt", "1,a\n2,b\n")
    rankfold.write(".home/loaded-data/load-2/m=8/zone=x/00000000-two.txt", "3,c\n")
    assert rankfold.sql("SELECT * FROM shop.large; SELECT * FROM shop.sales", "-n", 2) == (
        "n,zone\n9,a/b:c\n11,x\nid,k,m,zone\n1,a,7,a/b:c\n2,b,7,a/b:c\n3,c,8,x\n"  # as the release printed
    )
    rankfold.sql("INSERT OVERWRITE shop.sales SELECT shop.plus(id, 10), k, m, zone FROM shop.sales WHERE id = 2")
    assert rankfold.rows("SELECT * FROM shop.large") == [["11", "x"], ["19", "a/b:c"]]


def test_tables_of_catalog_version_1_keep_their_rows(rankfold):
    for name, text, _ in STORED.values():
        rankfold.write(name, text)
    path, catalog = restore_catalog_version_1(rankfold)
    script = "".join(f"SELECT * FROM {table};" for table in [*STORED, "few"])
    wanted = "".join(printed for _, _, printed in STORED.values()) + "k\nk\n"
    stored = path.read_bytes()
    assert rankfold.sql(script) == wanted
    assert path.read_bytes() == stored
    for name in "ab":
        rankfold.sql(f"CREATE DATABASE {name}")
        assert catalog.execute("PRAGMA user_version").fetchone() == (2,)
        assert rankfold.sql(script, "-n", 2) == wanted
    catalog.close()

"""Files as people, statistics packages, instruments and simulations write them."""

import gzip
import subprocess
import zlib

import pytest

LATE = 20000  # rows that put a line beyond the sample


def table(options):
    return f"read_csv('t', {options})" if options else "'t'"


READ = {
    "R's row names": ('"len" "kind"\n"1" 5.1 "a b"\n"2" NA "c"\n', "", "_c0,len,kind\n1,5.1,a b\n2,,c\n"),
    "R's row names without quotes": ("len\twid\nr1\t5\t3\nr2\t4\t2\n", "", "_c0,len,wid\nr1,5,3\nr2,4,2\n"),
    "R's csv2": ('"";"x"\n"1";1,5\n"2";NA\n', "", "_c0,x\n1,1.5\n2,\n"),
    "pandas' numbered columns": (",0,1\n0,0.5,0.2\n1,0.3,0.4\n", "", "_c0,0,1\n0,0.5,0.2\n1,0.3,0.4\n"),
    "years under a title": ("People\n\nname,2020,2021\na,1,2\n", "", "name,2020,2021\na,1,2\n"),
    "years that are data": ("ann,1990,1991\nbob,1985,1999\n", "", "_c0,_c1,_c2\nann,1990,1991\nbob,1985,1999\n"),
    "settings": ("Device,ABC\nRate,100\n\nt,v\n0,1\n1,2\n", "", "t,v\n0,1\n1,2\n"),
    "padded settings": ("Account:,123,\n,,\nday,text,sum\n2024-01-01,x,-5\n", "", "day,text,sum\n2024-01-01,x,-5\n"),
    "a logger": ('"TOA5","a","b"\n"n","T"\n"RN","degC"\n"","Avg"\n0,1.5\n', "header_rows => 3", "n,T\n0,1.5\n"),
    "sparse first rows": ("a,\nb,\nc,1\nd,2\n", "", "_c0,_c1\na,\nb,\nc,1\nd,2\n"),
    "an odd first row": ("id,pb,zn\nS1,ND,<0.5\nS2,1,3\nS3,2,4\n", "", "id,pb,zn\nS1,ND,<0.5\nS2,1,3\nS3,2,4\n"),
    "one row": ("Oslo;4.5\n", "", "_c0,_c1\nOslo,4.5\n"),
    "a note without a name": ("k,v,\na,1,\nb,2,moved\nc,3\n", "", "k,v,_c2\na,1,\nb,2,moved\nc,3,\n"),
    "short rows": ("k,v,note\na,1\nb,2,x\nc\n", "short_rows => 'null'", "k,v,note\na,1,\nb,2,x\nc,,\n"),
    "blank lines that are wanted": ("v\r\n1\r\n\r\n2\r\n", "blank_lines => 'keep'", "v\n1\n\n2\n"),
    "quoted empty rows": ('"k","v"\n"a","1"\n"b","2"\n"",""\n', "", "k,v\na,1\nb,2\n"),
    "Spark's escapes": ('1,"say \\"hi\\", ok"\n2,b\n', "", '_c0,_c1\n1,"say ""hi"", ok"\n2,b\n'),
    "Hive's delimiter": ("a\x011\nb\x01\\N\nc\x013\n", "", "_c0,_c1\na,1\nb,\nc,3\n"),
    "VCF": ('##INFO=<ID=DP,Description="a, b">\n#CHROM\tPOS\n1\t100\nX\t200\n', "", "#CHROM,POS\n1,100\nX,200\n"),
    "Stan": ("# seed = 1\nlp,a\n# Step size = 0.9\n-7.1,2\n-7.3,3\n# Elapsed\n", "", "lp,a\n-7.1,2\n-7.3,3\n"),
    "LAMMPS": ("# Averaged data\n# Step c_t\n100 1.2\n# Step c_t\n200 1.3\n", "", "Step,c_t\n100,1.2\n200,1.3\n"),
    "GROMACS": ('# gmx energy\n@ s0 legend "P"\n@TYPE xy\n 0 1.5\n 1 2.5\n', "", "_c0,_c1\n0,1.5\n1,2.5\n"),
    "PLUMED": ("#! FIELDS time d1\n#! SET min 0\n0 1.2\n1 1.3\n", "", "time,d1\n0,1.2\n1,1.3\n"),
    "COMSOL": ("% Nodes: 2\n% x T (K)\n0 300\n1 301\n", "", "x,T\n0,300\n1,301\n"),
    "units in a comment": ("# step speed\n# - m/s\n0 5\n1 6\n", "", "step,speed\n0,5\n1,6\n"),
    "only comments so far": ("# heat v2\n# step energy\n", "", "step,energy\n"),
    "Fortran": (" RUN 3 OF 7\n\n N  X\n -- ----\n 1  0.10D+01\n 2  0.25+101\n", "", "N,X\n1,1.0\n2,2.5e+100\n"),
    "fields that touch": (" 1-1.2-2.5\n 2 1.0\n", "widths => array(2, 4, 4)", "_c0,_c1,_c2\n1,-1.2,-2.5\n2,1.0,\n"),
    "widths count characters": ("name v\nZoë  1\nab c 2\n", "widths => array(5, 1)", "name,v\nZoë,1\nab c,2\n"),
    "values that start as comments do": ("c,n\n#ff0000,5\n@bob,1\n", "", "c,n\n#ff0000,5\n@bob,1\n"),
    "names that start as comments do": ("% share,name\n1,a\n2,b\n", "", "% share,name\n1,a\n2,b\n"),
    "addresses": ("street address\n12 Main St\n14 Oak Ave\n", "", "street address\n12 Main St\n14 Oak Ave\n"),
    "thousands": ('a,b,c\n"1,200",3.5,1 200\n950,"1,200.50",7\n', "", "a,b,c\n1200,3.5,1200\n950,1200.5,7\n"),
    "points between thousands": ("a;b\n1.500;1.250,5\n2.500;\u22122,5\n", "", "a,b\n1500,1250.5\n2500,-2.5\n"),
    "decimal commas among tabs": ("a\tb\n1,5\t2,05\n", "", "a,b\n1.5,2.05\n"),
    "lists among tabs": ("a\tb\nx\t1,2\ny\t1,20\n", "", 'a,b\nx,"1,2"\ny,"1,20"\n'),
    "codes": ("a,b,c,d\n+44,12E3,01.5,+5\n+1,120E2,1.5,-3\n", "", "a,b,c,d\n+44,12E3,01.5,5\n+1,120E2,1.5,-3\n"),
    "a null_value by value": ("v\n1.5\n-999.0\n-999\n", "null_value => -999", "v\n1.5\n\n\n"),
}


@pytest.mark.parametrize("text, options, wanted", READ.values(), ids=READ)
def test_read(rankfold, text, options, wanted):
    rankfold.write("t", text)
    count = len(wanted.splitlines()) - 1
    script = f"SELECT * FROM {table(options)}; SELECT count(*) AS n FROM {table(options)}"
    assert rankfold.sql(script) == f"{wanted}n\n{count}\n"


# The line, and the option that the error names with the rows that it then gives.
ASKED = {
    "bare units": ("t,x\ns,m\n1,2\n3,4\n", 2, "header_rows => 2", 2),
    "a row of words": ("id,pb\nS1,ND\nS2,1\nS3,2\n", 2, "header_rows => 1", 3),
    "settings as wide as the table": ("Model,DS1\nRate,100\nt,v\n0,1\n1,2\n2,3\n", 3, "skip => 2", 3),
    "years": ("name,2020,2021\na,1,2\n", 1, "header => true", 1),
    "a word among numbers first": ("S1,ND,0.5\nS2,1.2,0.7\nS3,1,2\n", 1, "header => false", 3),
    "words that recur": ("ann,open\nbob,open\n", 1, "header => false", 2),
    "a title above words": ("Staff\nname,city\nann,Oslo\n", 1, "skip => 1", 1),
    "a hash among blanks": ("colour n\n#ff0000 5\nred 7\nblue 2\n", 2, "comment => ''", 3),
    "a short row": ("k,v,note\na,1,x\nb,2\n", 3, "short_rows => 'null'", 2),
    "a total above a note": ("k,v\na,1\nb,2\nSumme,3\nSource: office,\n,\n", 4, "skip_footer => 2", 2),
    "a total in the second column": ("id,k,v\n1,a,1\n2,b,2\n,Total,3\n", 4, "skip_footer => 1", 2),
    "subtotals": ("k,v\na,1\nb,2\nA Total,3\nc,4\nC Total,4\nGrand Total,7\n", 7, "skip_footer => 0", 6),
    "a note set apart": ("k,v\na,1\nb,2\n,\nData from the survey,\n", 5, "skip_footer => 1", 2),
    "a stray quote": ('k,v\na,1\n"Al,2\n' + "x,3\n" * LATE + '"Bo",4\n', 3, "quote => ''", LATE + 3),
    "a quoted tab and line break": ('k\tv\n"a\t1\nb"\t2\n', 2, "quote => '\"'", 1),
    "a late escape": ("k,v\n" + "x,3\n" * LATE + '"a \\"b",4\n', LATE + 2, "escape => '\\\\'", LATE + 1),
}


@pytest.mark.parametrize("text, line, option, count", ASKED.values(), ids=ASKED)
def test_a_line_with_two_readings(rankfold, text, line, option, count):
    rankfold.write("t", text)
    message = rankfold.error("SELECT count(*) FROM 't'")
    assert f"t:{line}: " in message and option in message
    assert rankfold.rows(f"SELECT count(*) FROM {table(option)}") == [[str(count)]]


@pytest.mark.parametrize(
    "parts, cause",
    [
        (["t,x\n1,2\n", "t,x\ns,m\n3,4\n5,6\n"], "part-01:2"),
        (["a,1\nb,2\n", "k,v\nc,3\nd,4\n"], "part-01:1"),
        (["ann,open\nbob,shut\n", "cy,open\ndi,shut\n"], "part-01:1"),
        (["ann,open\n", "bob,shut\n"], "part-01:1"),
        (["ann,open\nbob,shut\n"], "part-00:1"),
        (["k,v\na,1\n"] * 13 + ["k,v\na,1\nb,2\nTotal,3\n"] + ["k,v\na,1\n"] * 20, "part-013:4"),
    ],
)
def test_every_file_gets_the_same_scrutiny(rankfold, parts, cause):
    for index, text in enumerate(parts):
        rankfold.write(f"d/part-0{index}", text)
    assert cause in rankfold.error("SELECT count(*) FROM 'd'")


# The last ones end just past a block, so that the total lies in the block before.
@pytest.mark.parametrize("rows, save", [(3, bytes), (32765, bytes), (131069, gzip.compress), (900_000, gzip.compress)])
def test_only_a_where_that_removes_a_total_answers_it(rankfold, rows, save):
    rankfold.write("t", save(("k,v\n" + "a,1\n" * rows + f"Total,{rows}\n" + ",\n" * 9).encode()))
    for ranks in 1, 3:
        message = rankfold.error("SELECT nullif(k, 'Total'), sum(v) FROM 't' WHERE v > 0 GROUP BY 1", "-n", ranks)
        assert f"t:{rows + 2}: " in message and "skip_footer => 1" in message
    assert rankfold.rows("SELECT sum(v) FROM 't' WHERE lower(k) NOT LIKE 'tot%'", "-n", 3) == [[str(rows)]]
    assert rankfold.rows("SELECT v FROM 't' LIMIT 2") == [["1"], ["1"]]


def test_a_checkpoint_does_not_hide_a_total(rankfold):
    rankfold.write("t", "k,v\n" + "a,1\n" * 100_000 + "Total,100000\n")
    for _ in range(2):
        assert "skip_footer" in rankfold.error("SELECT sum(v) FROM 't'", "--checkpoint", "c")


def test_a_late_note_under_an_empty_header_cell(rankfold):
    rankfold.write("t", "k,v,\n" + "a,1,\n" * LATE + "b,2,checked\n" + "a,1,\n" * LATE)
    script = "SELECT sum(v) AS s FROM 't'; SELECT * FROM 't' WHERE k = 'b'"
    assert rankfold.sql(script, "-n", 3) == f"s\n{2 * LATE + 2}\nk,v,_c2\nb,2,checked\n"


@pytest.mark.parametrize(
    "usual, late, query, wanted",
    [
        ("1", "2,5", "sum(v)", str(2 * LATE + 2.5)),
        ("1.5", "1,200", "max(v)", "1200.0"),
        ("0.5", "9007199254740993", "max(v)", "9007199254740993"),
        ("0.5", "1e-999", "min(v)", "1e-999"),
        ("9:05 AM", "1:00 PM", "max(v)", "1:00 PM"),
        ("2024-01-01 09:00:00", "2024-01-01T10:00:00.000000001+01:00", "max(v)", "2024-01-01T10:00:00.000000001+01:00"),
        ("2024-01-01 00:00:00", "2024-01-01 00:01:00.000000001", "unix_timestamp(max(v))", "1704067260"),
    ],
)
def test_a_late_value_loses_nothing(rankfold, usual, late, query, wanted):
    rankfold.write("t", "k;v\n" + f"a;{usual}\n" * LATE + f"b;{late}\n" + f"a;{usual}\n" * LATE)
    assert rankfold.rows(f"SELECT {query} FROM 't'", "-n", 2) == [[wanted]]


def test_names_that_differ_only_in_case(rankfold):
    rankfold.write("d/p=1/P=300/a", "t,T\n1,2\n")
    rankfold.write("d/p=2/P=310/a", "T,t\n20,10\n")
    assert rankfold.rows("SELECT sum(t), sum(T), sum(p), sum(P) FROM 'd'") == [["11", "22", "3", "610"]]


@pytest.mark.parametrize("names", [["3.1", "3.10"], ["1", "NA", "null"], ["2024-01-02", "2024-1-2"], ["TRUE", "true"]])
def test_folders_with_different_names_stay_apart(rankfold, names):
    for name in names:
        rankfold.write(f"d/k={name}/a", "v\n1\n")
    assert rankfold.rows("SELECT k FROM 'd'") == [[name] for name in names]


@pytest.mark.parametrize(
    "path, total", [("d/**/out", 7), ("**/out", 7), ("d/**", 23), ("d/**t", 7), ("*/**/b/**/out", 4), ("d/**/x*", 16)]
)
def test_two_stars_reach_every_depth(rankfold, path, total):
    for power, name in enumerate(["out", "a/out", "a/b/out", "_temporary/out", "a[1]/x"]):
        rankfold.write(f"d/{name}", f"v\n{2**power}\n")
    (rankfold.folder / "d/a/loop").symlink_to("..")
    assert rankfold.rows(f"SELECT sum(v) FROM '{path}'") == [[str(total)]]


def test_all_of_a_stored_file_reaches_the_reader(rankfold):
    text = b"v\n" + b"Hanoi\n" * LATE + b"Hanoi"
    packed = subprocess.run("zstd", input=text, capture_output=True, check=True).stdout
    rankfold.write("d/plain", text)
    rankfold.write("d/000000_0.deflate", zlib.compress(text, 1))
    rankfold.write("d/after-a-skippable-frame", b"\x5a\x2a\x4d\x18\x02\0\0\0ab" + packed)
    query = "SELECT v, count(*) FROM read_csv('d', encoding => 'windows-1258', header => true) GROUP BY v"
    assert rankfold.rows(query) == [["Hanoi", str(3 * LATE + 3)]]


def test_an_empty_file_is_called_empty(rankfold):
    rankfold.write("t", "")
    assert "error: t is empty" in rankfold.error("SELECT sum(v) FROM 't'")
    assert rankfold.rows("SELECT count(*) FROM 't'") == [["0"]]


def test_a_comment_mark_among_words_and_numbers_is_a_value(rankfold):
    rankfold.write("t.csv", "c\na\n#\n1.5\n")
    assert rankfold.rows("SELECT * FROM 't.csv'") == [["a"], ["#"], ["1.5"]]

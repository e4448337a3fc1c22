"""What is detected before the scan: the delimiter, titles, the header, types and the file's format."""

import gzip

import pytest

LATE = 20000  # rows that put a value beyond the sample at both ends of a file


def around(row, late, header="v"):
    return f"{header}\n" + f"{row}\n" * LATE + f"{late}\n" + f"{row}\n" * LATE


def table(options):
    return f"read_csv('t.csv', {options})" if options else "'t.csv'"


LAYOUTS = {
    "decimal commas do not outvote semicolons": ("a;2,5\nb;3,5\n", "", "_c0,_c1\na,2.5\nb,3.5\n"),
    "a list inside a field": ("id,tags\n1,a;b;c\n2,d;e;f\n", "", "id,tags\n1,a;b;c\n2,d;e;f\n"),
    "commas in prose": ("last, first;city\nDoe, J;Oslo\n", "", '"last, first",city\n"Doe, J",Oslo\n'),
    "bars": ("k|v\na|1\n", "", "k,v\na,1\n"),
    "one column with a stray mark": ("note\na\nb;c\nd\n", "", "note\na\nb;c\nd\n"),
    "one column of decimal commas": ("v\n2,5\n3,5\n", "decimal_mark => ','", "v\n2.5\n3.5\n"),
    "one column of phrases": ("name\nRoute 66\nArea 51\n", "", "name\nRoute 66\nArea 51\n"),
    "a quoted sep line": ('"sep=;"\r\nk;v,w\r\na;1\r\n', "", 'k,"v,w"\na,1\n'),
    "more titles than rows": ("Report\nMay, 2024\nDraft\nk;v\na;1\n", "", "k,v\na,1\n"),
    "a padded title": ('"Report","",""\n,,\na,b,c\nx,y,z\n', "", "a,b,c\nx,y,z\n"),
    "skip": ("x,y,z\n\nk,v\na,1\n", "skip => 2", "k,v\na,1\n"),
    "comments": ("% a,b,c\nk,v\n% more\na,1\n", "comment => '%'", "k,v\na,1\n"),
    "a header that starts with a hash": ("#chrom\tpos\nX\t7\n", "", "#chrom,pos\nX,7\n"),
    "row numbers from pandas": (",name\n0,x\n1,y\n", "", "_c0,name\n0,x\n1,y\n"),
    "row names from R": (",a,b\nr1,x,y\nr2,x,z\n", "", "_c0,a,b\nr1,x,y\nr2,x,z\n"),
    "a delimiter ends every line": ("k,v,\na,1,\n", "", "k,v\na,1\n"),
    "repeated names": ("v,v,v_1\n1,2,3\n", "", "v,v_1_1,v_1\n1,2,3\n"),
    "years look like data": ("name,2020\na,1\n", "", "_c0,_c1\nname,2020\na,1\n"),
    "unless told": ("name,2020\na,1\n", "header => true", "name,2020\na,1\n"),
    "a missing number in the first row": ("a,NA\nb,2\n", "", "_c0,_c1\na,\nb,2\n"),
    "a schema by position": ("a,1\n", "schema => 'k STRING, v DOUBLE'", "k,v\na,1.0\n"),
    "a schema by name": ("v,k\n007,a\n", "schema => 'K STRING, v BIGINT'", "v,k\n7,a\n"),
    "blanks under a header": ("step  e\n 1  2.5\n10  3.5\n", "", "step,e\n1,2.5\n10,3.5\n"),
    "blanks under a comment with commas": ("# run 3, fast\n# t e\n1 2\n", "", "t,e\n1,2\n"),
    "a comment of another width": ("# one two three\n1 2\n3 4\n", "", "_c0,_c1\n1,2\n3,4\n"),
    "one column under a comment": ("# energy\n1.5\n2.5\n", "", "energy\n1.5\n2.5\n"),
    "a header that starts like a format": ("ORCID,PAR1\na,1\n", "", "ORCID,PAR1\na,1\n"),
    "only empty strings": ('k,v\n"",\n', "", 'k,v\n"",\n'),
    "digits in a date format": ("d,n\n20240131,7\n", "date_format => 'yyyyMMdd'", "d,n\n2024-01-31,7\n"),
    "a header with a gap above words": ("id,,city\nx,y,z\nq,r,s\n", "", "id,_c1,city\nx,y,z\nq,r,s\n"),
    "a title set apart above one column": ("Sales\r\n\r\namount\r\n1\r\n2\r\n", "", "amount\n1\n2\n"),
    "blank lines between all rows": ("v\r\r\nnil\r\r\n1\r\r\n2\r\r\n", "header_rows => 1", "v\nnil\n1\n2\n"),
    "a word above numbers": ("v\r\nnil\r\n1\r\n2\r\n", "header_rows => 1", "v\nnil\n1\n2\n"),
    "a table from psql": (" k | v \n---+---\n a | 1\n b | 2\n(2 rows)\n\n", "skip_footer => 1", "k,v\na,1\nb,2\n"),
    "a rule under the header": ("k,v\n----,---\na,1\n", "", "k,v\na,1\n"),
    "a row of units": ("t,x\n[s],(m)\n1,2\n3,4\n", "", "t,x\n1,2\n3,4\n"),
    "units that are wanted": ("t,x\ns,m\n1,2\n3,4\n", "header => true", "t,x\ns,m\n1,2\n3,4\n"),
    "dashes under a schema": ("k,v\n---,---\n", "schema => 'k STRING'", "k,v\n---,---\n"),
    "dashes for missing values": ("k,v\n-,-\na,b\n", "", "k,v\n-,-\na,b\n"),
    "a footer under blanks": ("t e\n1 2.5\n2 3.5\nDone in 3 s\n", "skip_footer => 1", "t,e\n1,2.5\n2,3.5\n"),
    "nothing but a footer": ("k,v\nend\n", "skip_footer => 3", "k,v\n"),
    "fractions among semicolons": ("k;v\na;1.250\nb;2.000\n", "", "k,v\na,1.25\nb,2.0\n"),
    "a stated decimal point": ("k;v\na;1.200\nb;950\n", "decimal_mark => '.'", "k,v\na,1.2\nb,950.0\n"),
    "a long run of empty rows": ("k,v\n" + ",\n" * 50000 + "a,1\n", "", "k,v\na,1\n"),
}


@pytest.mark.parametrize("text, options, wanted", LAYOUTS.values(), ids=LAYOUTS)
def test_layout(rankfold, text, options, wanted):
    rankfold.write("t.csv", text)
    assert rankfold.sql(f"SELECT * FROM {table(options)}") == wanted


@pytest.mark.parametrize(
    "text, query, wanted",
    [
        ("name,2020,2021\na,1,2\n", "sum(`2021`)", [["2"]]),
        ("tags\na;b\nc;d\n", "max(tags)", [["c;d"]]),
        ("Sales\nregion,sales\nx,4\n", "sum(sales)", [["4"]]),
        ("# run 3\n# fast, rough\nk,v\na,1\n", "sum(v)", [["1"]]),
        ("Sales in May\namount\n1\n2\n", "sum(amount), count(*)", [["3", "2"]]),
        ("Place,Sales,Sales\ncity,q1,q2\nOslo,1,2\nRome,3,4\n", "sum(q2)", [["6"]]),
        ("Results of the run\n\nstep e\n1 2.5\n2 3.5\n", "sum(e)", [["6.0"]]),
        ("My run\nstep e\n1 2.5\n2 3.5\n", "sum(e)", [["6.0"]]),
        ("Report,2024\nk,v\na,1\nb,2\n", "sum(v)", [["3"]]),
        ("# x,y\n1,2\n3,4\n", "sum(x)", [["4"]]),
        ("# x,x\n1,2\n3,4\n", "sum(x)", [["6"]]),
        ('" k ",v\u00a0\u200b\na,1\n', "k, v", [["a", "1"]]),
        ("k,,\na,b,c\nd,e,f\n", "count(k)", [["2"]]),
    ],
)
def test_a_name_in_the_query_marks_the_header(rankfold, text, query, wanted):
    rankfold.write("t.csv", text)
    assert rankfold.rows(f"SELECT {query} FROM 't.csv'") == wanted


def test_types(rankfold):
    columns = {
        ("1", "NA"): "BIGINT",
        ("1", "1.5D+03"): "DOUBLE",
        ("1", "007"): "STRING",
        ("TRUE", "false"): "BOOLEAN",
        ("yes", "no"): "STRING",
        ("NA", "NA"): "STRING",
        ("2024-01-02", "3 Feb 2024"): "DATE",
        ("2024-01-02", "2024-01-02T03:04:05Z"): "TIMESTAMP",
        ("04/25/2023", "04/05/2023 1:00 PM"): "TIMESTAMP",
        ("04/25/2023", "25/04/2023"): "STRING",
        ("2024-01-02", "5"): "STRING",
    }
    rows = [[f"c{i}" for i in range(len(columns))], *zip(*columns)]
    rankfold.write("t.csv", "".join(",".join(row) + "\n" for row in rows))
    assert [row[1] for row in rankfold.rows("DESCRIBE 't.csv'")] == list(columns.values())


LATE_VALUES = {
    "day first": (around("04/05/2023", "25/04/2023"), "", "2023-05-04"),
    "month first": (around("04/05/2023", "03/25/2023"), "", "2023-04-05"),
    "a declared date": (around("04/05/2023", "25/04/2023"), "schema => 'v DATE'", "2023-05-04"),
    "a number among markers": (around("NA", "9\n10"), "", "10"),
    "day first among ISO dates": (around("2020-01-01", "25/04/2023"), "", "2023-04-25"),
    "month first among ISO dates": (around("2020-01-01", "05/04/2023\n04/25/2023"), "", "2023-05-04"),
    "text among markers": (around("NA", "DE"), "", "NA"),
    "dates in an empty column": (around("x,", "x,04/05/2023\nx,25/04/2023", "k,v"), "", "2023-05-04"),
}


@pytest.mark.parametrize("text, options, wanted", LATE_VALUES.values(), ids=LATE_VALUES)
def test_a_late_value_settles_the_column(rankfold, text, options, wanted):
    query = f"SELECT max(v) FROM {table(options)}"
    rankfold.write("t.csv", text)
    assert rankfold.rows(query, "-n", 3) == [[wanted]]
    assert rankfold.rows(query.replace("t.csv", "-"), stdin=gzip.compress(text.encode())) == [[wanted]]


@pytest.mark.parametrize("late", ["04/05/2023", "25/04/2023\n04/25/2023"])
def test_late_dates_that_settle_nothing_are_in_doubt(rankfold, late):
    rankfold.write("t.csv", around("2020-01-01", late))
    assert "date_format" in rankfold.error("SELECT max(v) FROM 't.csv'", "-n", 3)


@pytest.mark.parametrize(
    "late, wanted", [("NA", ["NA"]), ("NA\nx,7", ["", "7"]), ("4/5/2023\nx,25/4/2023", ["2023-05-04", "2023-04-25"])]
)
def test_a_column_that_is_blank_for_long(rankfold, late, wanted):
    blank = "y" * 1000 + ",\n"
    rankfold.write("t.csv", "k,v\n" + blank * 18000 + f"x,{late}\n" + blank * 100)
    assert [row[1] for row in rankfold.rows("SELECT * FROM 't.csv' WHERE k = 'x'", "-n", 3)] == wanted


def test_lines_inside_a_last_quoted_field_are_not_sampled(rankfold):
    rankfold.write("t.csv", "v,note\n" + "1,x\n" * LATE + '1,"y\n' + "0.5,z\n" * LATE + '"\n')
    assert rankfold.rows("SELECT sum(v) FROM 't.csv'") == [[str(LATE + 1)]]


DOUBTS = {
    "$12": "replace",
    "(7.50)": "replace",
    "15 %": "replace",
    "1,200": "decimal_mark",
    "2,5": "decimal_mark",
    "12 kg": "replace",
    "04/05/23": "date_format",
    "Jan-23": "date_format",
    "9/2023": "date_format",
    "4-May-23": "date_format",
    "04.05.2023 10:00": "timestamp_format",
}


@pytest.mark.parametrize("cell, advice", DOUBTS.items())
def test_nearly_numbers_and_dates_are_not_compared_as_text(rankfold, cell, advice):
    rankfold.write("t.csv", f'k,v\n"a\nb",\nc,"{cell}"\n')
    assert rankfold.rows("SELECT v FROM 't.csv' WHERE k = 'c'") == [[cell]]
    message = rankfold.error("SELECT max(v) FROM 't.csv'")
    assert "t.csv:4" in message and cell in message and advice in message


def test_codes_are_plain_text(rankfold):
    codes = ["10.0.0.1", "1.2.10", "555-1234", "A1", "9:05", "12 34"]
    names = [f"c{i}" for i in range(len(codes))]
    rankfold.write("t.csv", ",".join(names) + "\n" + ",".join(codes) + "\n")
    assert rankfold.rows(f"SELECT {', '.join(f'max({name})' for name in names)} FROM 't.csv'") == [codes]


def test_a_late_stray_cell_is_shown_with_its_line(rankfold):
    rankfold.write("t.csv", around("1", "#REF!"))
    message = rankfold.error("SELECT max(v) FROM 't.csv'", "-n", 3)
    assert f"t.csv:{LATE + 2}" in message and "#REF!" in message


@pytest.mark.parametrize("text", ["k;v\na;950\nb;1.200\n", "w;v\n2,5;\n3,5;1.234\n"])
def test_points_between_thousands_are_not_read_as_fractions(rankfold, text):
    rankfold.write("t.csv", text)
    message = rankfold.error("SELECT sum(v) FROM 't.csv'")
    assert "t.csv:3" in message and "thousands_mark" in message


@pytest.mark.parametrize(
    "text, cause",
    [
        ("t,x\nnil,nil\n1,2\n3,4\n", "header_rows => 2"),
        ("Title\nv\n1\n2\n", "skip => 1"),
    ],
)
def test_a_row_that_may_be_no_data_is_an_error(rankfold, text, cause):
    rankfold.write("t.csv", text)
    assert cause in rankfold.error("SELECT count(*) FROM 't.csv'")


@pytest.mark.parametrize("row", ["a,b", "a,1"])
def test_a_repeated_header_is_no_row(rankfold, row):
    rankfold.write("t.csv", ("k,v\n" + f"{row}\n" * LATE) * 3)
    assert rankfold.rows("SELECT count(*) FROM 't.csv'", "-n", 3) == [[str(3 * LATE)]]


@pytest.mark.parametrize("rows", [2, 8190, LATE])
def test_a_row_of_totals_is_not_summed(rankfold, rows):
    rankfold.write("t.csv", "k,v\n" + "a,1\n" * rows + f"Total,{rows}\n,\n")
    assert "skip_footer => 1" in rankfold.error("SELECT sum(v) FROM 't.csv'")
    query = "; ".join(f"SELECT sum(v) AS s FROM {table(f'skip_footer => {lines}')}" for lines in (1, 0))
    assert rankfold.sql(query, "-n", 3) == f"s\n{rows}\ns\n{2 * rows}\n"


@pytest.mark.parametrize(
    "save, options",
    [
        (str.encode, ""),
        (lambda text: gzip.compress(text.encode()), ""),
        (lambda text: text.encode("utf-16"), "encoding => 'UTF-16'"),
    ],
)
def test_totals_are_found_however_the_file_was_saved(rankfold, save, options):
    rankfold.write("t.csv", save('"k","v"\r\n' + '"a","0.5"\r\n' * LATE + f'"Grand Total","{LATE / 2}"\r\n'))
    assert "skip_footer => 1" in rankfold.error(f"SELECT count(*) FROM {table(options)}")


def test_a_query_may_leave_out_the_totals_itself(rankfold):
    rankfold.write("t.csv", "k,v\na,1\nb,2\nTotal,3\n")
    assert rankfold.rows("SELECT sum(v) FROM 't.csv' WHERE k <> 'Total'") == [["3"]]
    assert "skip_footer" in rankfold.error("SELECT sum(v) FROM 't.csv' WHERE k <> 'a'")


def test_a_title_above_one_column_of_words_is_named_as_the_cause(rankfold):
    rankfold.write("t.csv", "Staff list\nname\nAl\nBo\n")
    assert "skip => 1" in rankfold.error("SELECT name FROM 't.csv'")


def test_a_last_row_that_is_only_called_total_is_data(rankfold):
    rankfold.write("t.csv", "company,v\nBP,5\nShell,7\nTotal,11\n")
    assert rankfold.rows("SELECT sum(v) FROM 't.csv'") == [["23"]]


def test_each_file_loses_its_footer(rankfold):
    text = "k,v\r\n" + "a,1\r\n" * 300000 + "\r\nSource: a survey\r\nPage 1"
    rankfold.write("d/a.csv", text)
    rankfold.write("d/b.csv.gz", gzip.compress(text.encode()))
    query = "SELECT sum(v) FROM read_csv('d', skip_footer => 2)"
    assert rankfold.rows(query, "-n", 3) == rankfold.rows(query, "--checkpoint", "c") == [["600000"]]
    assert rankfold.rows(query, "--checkpoint", "c") == [["600000"]]
    assert rankfold.rows(query.replace("'d'", "'-'"), "-n", 3, stdin=text) == [["300000"]]


def test_a_cut_row_in_a_blank_separated_file(rankfold):
    rankfold.write("t.csv", "# step energy\n1 2.5\n2 3.5\n3")
    assert "t.csv:4" in rankfold.error("SELECT sum(energy) FROM 't.csv'")


REFUSALS = {
    "a column declared twice": (b"k\n", "schema => 'k INT, K INT'", "twice"),
    "parquet": (b"PAR1\x15\x00\x15\x10", "", "Parquet"),
    "xlsx": (b"PK\x03\x04\x14\x00", "", "spreadsheet"),
    "xls": (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "", "spreadsheet"),
    "compressed parquet": (gzip.compress(b"PAR1\x15\x00"), "", "Parquet"),
    "json": (b'{"k":1,"v":2}\n', "", "JSON"),
    "utf-16": ("k,v\n".encode("utf-16"), "", "encoding => 'UTF-16'"),
    "utf-16 without a mark": ("k,v\n".encode("utf-16-be"), "", "encoding => 'UTF-16BE'"),
    "a latin-1 name": ("Größe,v\n1,2\n".encode("latin-1"), "", "encoding"),
    "an open quote": (b'\n"k,v\na,1\n', "", "t.csv:2"),
    "too wide": (b"a," * 65536 + b"a\n", "", "65,536"),
    "a misspelt option": (b"k\n", "delimeter => ';'", "delimiter"),
    "another tool's option": (b"k\n", "sep => ';'", "delimiter"),
    "a long delimiter": (b"k\n", "delimiter => '||'", "one ASCII mark"),
    "equal marks": (b"k\n", "thousands_mark => '.'", "decimal_mark"),
    "rejects alone": (b"k\n", "rejects => 'bad.csv'", "on_error"),
    "an unknown encoding": (b"k\n", "encoding => 'klingon'", "klingon"),
    "a misspelt schema": (b"price,k\n1,a\n", "schema => 'prize DOUBLE'", "price"),
    "a nested type": (b"k\n", "schema => 'k ARRAY<INT>'", "STRING"),
}


@pytest.mark.parametrize("content, options, cause", REFUSALS.values(), ids=REFUSALS)
def test_refusal_names_the_cause(rankfold, content, options, cause):
    rankfold.write("t.csv", content)
    assert cause in rankfold.error(f"SELECT * FROM {table(options)}")


def test_the_widest_table(rankfold):
    width = 65536
    rankfold.write("t.csv", ",".join(f"c{i}" for i in range(width)) + "\n" + ",".join(map(str, range(width))) + "\n")
    assert rankfold.rows("SELECT c65535 FROM 't.csv'") == [["65535"]]


@pytest.mark.full
@pytest.mark.parametrize("piece", [b"x", b"\n", b'x"'])
def test_a_first_record_past_the_limit(rankfold, piece):
    rankfold.write("t.csv", piece * (65 << 20) + b"k\n")
    assert "64 MiB" in rankfold.error("SELECT count(*) FROM 't.csv'")

"""`rankfold shell`, driven through a terminal."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios

import pytest

PROMPT = "rankfold> "


class Terminal:
    def __init__(self, rankfold, *options):
        self.fd, inner = pty.openpty()
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *rankfold.command("shell", "--format", "csv", *options)],
            cwd=rankfold.folder,
            env=rankfold.env | {"TERM": "xterm", "LC_ALL": "C"},
            stdin=inner,
            stdout=inner,
            stderr=inner,
        )
        os.close(inner)
        self.unread = b""
        self.wait_for(PROMPT)

    def wait_for(self, text):
        """Returns what was shown before the text."""
        while text.encode() not in self.unread:
            assert select.select([self.fd], [], [], 60)[0], self.unread
            self.unread += os.read(self.fd, 65536)
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode().replace("\r\n", "\n")

    def type(self, keys, until=PROMPT):
        os.write(self.fd, keys.encode())
        return self.wait_for(until)

    def query(self, keys):
        shown = self.type(keys + "\r", until="Time: ")
        self.wait_for(PROMPT)
        return shown

    def leave(self, keys="quit\r"):
        os.write(self.fd, keys.encode())
        return self.process.wait(60)


@pytest.fixture
def open_shell(rankfold):
    opened = []

    def open_one(*options):
        opened.append(Terminal(rankfold, *options))
        return opened[-1]

    yield open_one
    for terminal in opened:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.fd)


def test_the_session_outlives_an_error(open_shell):
    shell = open_shell()
    shell.query("CREATE TEMPORARY VIEW v AS SELECT '广州;' AS city;")
    assert "unknown function" in shell.type("SELECT nope(1);\r")
    shell.type("SELECT length(city) AS n\r", until="...> ")
    assert shell.query("FROM v;").endswith("n\n3\n")
    assert shell.leave("\x04") == 0


def test_history_is_kept_for_the_next_shell(open_shell):
    first = open_shell()
    first.query("SELECT 6 * 7 AS a;")
    assert first.leave() == 0
    assert open_shell().query("\x1b[A").endswith("a\n42\n")


def test_completion(rankfold, open_shell):
    rankfold.write("sales.csv", "Größe,discount,district,unit price\n1,2,x,3\n")
    shell = open_shell()
    assert shell.query("SELECT levensh\t'a', 'b') AS d FROM 'sal\t;").endswith("d\n1\n")
    assert shell.query("SELECT grö\t + unit\t AS s FROM 'sales.csv';").endswith("s\n4\n")
    listed = shell.type("SELECT dis\t")
    assert "discount" in listed and "district" in listed


def test_ctrl_c_ends_the_line_or_the_query(rankfold, open_shell):
    os.mkfifo(rankfold.folder / "fifo")
    shell = open_shell()
    shell.type("SELECT (\r", until="...> ")
    shell.type("unfinished", until="unfinished")
    shell.type("\x03")
    # While the table is being opened, and then while it is being scanned.
    for rows in (0, 3_000_000):
        os.write(shell.fd, b"SELECT sum(v) FROM 'fifo';\r")
        with open(rankfold.folder / "fifo", "wb") as writer:
            writer.write(b"v\n" + b"1\n" * rows)
            writer.flush()
            assert "interrupted" in shell.type("\x03")
    assert shell.query("SELECT 1 + 1 AS a;").endswith("a\n2\n")


def test_each_query_gets_its_ranks(rankfold, open_shell):
    rankfold.write("t.csv", "v\n1\n2\n3\n")
    shell = open_shell("-n", 3, "--stats")
    for _ in range(2):
        shown = shell.query("SELECT sum(v) AS s FROM 't.csv';")
        assert "s\n6\n" in shown and "ranks: 3" in shown


def test_piped_statements(rankfold):
    done = rankfold.run("shell", stdin="SELECT nope;\nSELECT 1\n  AS a; SELECT 2 AS b;\nSELECT 3 AS c")
    assert (done.stdout, done.returncode) == ("a\n1\nb\n2\nc\n3\n", 1)


def test_cached_and_inserted_rows_outlive_the_process_of_their_query(rankfold, open_shell):
    source = rankfold.write("in.csv", "v\n3\n4\n")
    shell = open_shell()
    shell.query("CACHE TABLE c AS SELECT * FROM 'in.csv'; CREATE TEMP TABLE t AS SELECT * FROM c;")
    source.unlink()
    assert "unknown function" in shell.type("INSERT OVERWRITE t SELECT nope(1);\r")
    assert shell.query("INSERT INTO t SELECT v * 10 FROM c; SELECT sum(v) AS s FROM t;").endswith("s\n77\n")


def test_refresh_shows_a_cache_what_another_program_wrote(rankfold, open_shell):
    rankfold.write("t.csv", "v\n101\n")
    shell = open_shell()
    shell.query("CACHE TABLE c AS SELECT * FROM 't.csv';")
    rankfold.write("t.csv", "v\n202\n")
    assert shell.query("SELECT v FROM c;").endswith("v\n101\n")
    shell.query("REFRESH TABLE c;")
    assert shell.query("SELECT v FROM c;").endswith("v\n202\n")

"""Runs the built program as a user does, in a scratch folder with a home of its own."""

import csv
import io
import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RANKFOLD_BUILD", ROOT / "build")).resolve()
SETTINGS = dict(re.findall(r"^(\w+):\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
IS_MPICH = SETTINGS.get("MPI_IS_OPEN_MPI") == ""
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
if IS_MPICH:
    MPIRUN = ["mpirun"]
RANK_VARIABLE = "PMI_RANK" if IS_MPICH else "PMIX_RANK"
open_mpi_only = pytest.mark.skipif(IS_MPICH, reason="it is about Open MPI")


def put_mpich_on_path():
    """Debian calls its programs mpicc.mpich and mpirun.mpich."""
    folder = BUILD / "tests/mpi" / os.environ.get("PYTEST_XDIST_WORKER", "")
    folder.mkdir(parents=True, exist_ok=True)
    for name in ["mpicc", "mpirun"]:
        program = name.join(SETTINGS["MPI_C_COMPILER"].rsplit("mpicc", 1))
        (folder / name).write_text(f'#!/bin/sh\nexec "{program}" "$@"\n')
        (folder / name).chmod(0o755)
    os.environ["PATH"] = f"{folder}:{os.environ['PATH']}"


def give_mpirun_a_folder(config):
    """An mpirun that ends removes the shared one, even under another that is starting."""
    folder = tempfile.TemporaryDirectory(prefix="mpirun-")
    config.add_cleanup(folder.cleanup)
    os.chmod(folder.name, 0o1777)  # some tests run as another user
    os.environ["OMPI_MCA_orte_tmpdir_base"] = folder.name


def pytest_configure(config):
    if IS_MPICH:
        put_mpich_on_path()
    else:
        give_mpirun_a_folder(config)
    config.addinivalue_line("markers", "full: slow, so only in scripts/test --full")
    config.addinivalue_line("markers", "unsanitized: left out of the run under ASan and UBSan")


class Rankfold:
    root = ROOT
    build = BUILD
    binary = BUILD / "rankfold"

    def __init__(self, folder):
        self.folder = folder
        self.env = os.environ | {"RANKFOLD_HOME": str(folder / ".home")}

    def plugin(self, name):
        """An example plugin, or one from tests/plugins."""
        example = BUILD / "plugins" / f"{name}.so"
        return str(example if example.exists() else BUILD / "tests/plugins" / f"{name}.so")

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def command(self, *args, ranks=1):
        launcher = [*MPIRUN, "-n", str(ranks)] if ranks > 1 else []
        return [*launcher, str(self.binary), *map(str, args)]

    def run(self, *args, ranks=1, stdin="", env=None, timeout=120):
        done = subprocess.run(
            self.command(*args, ranks=ranks),
            cwd=self.folder,
            env=self.env | (env or {}),
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            timeout=timeout,
        )
        done.stdout, done.stderr = done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")
        return done

    def sql(self, statements, *options, **how):
        """The output of statements that must succeed."""
        done = self.run("sql", *options, statements, **how)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def rows(self, statements, *options, **how):
        """The same as lists of cells, without the header."""
        return list(csv.reader(io.StringIO(self.sql(statements, *options, **how), newline="")))[1:]

    def error(self, statements, *options, **how):
        """The message of statements that must fail."""
        done = self.run("sql", *options, statements, **how)
        assert done.returncode == 1 and "rankfold: error:" in done.stderr, (done.stdout, done.stderr)
        return done.stderr


@pytest.fixture
def rankfold(tmp_path):
    return Rankfold(tmp_path)

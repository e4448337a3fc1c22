"""The ranks that the program starts itself, and what is left when a job is cut short."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import IS_MPICH, open_mpi_only
from processes import environment_of, files_left, processes_of, stalled_ranks, start, wait_until

ROWS = 3000


def start_stalled(rankfold, *options, ranks=1):
    """A job on two ranks that is held while it writes over out.csv."""
    rankfold.write("t.csv", "v\n" + "".join(f"{i}\n" for i in range(ROWS)))
    rankfold.write("out.csv", "precious\n")
    query = "SELECT stall(v) AS v FROM 't.csv'"
    load = ["--load", rankfold.plugin("stall")]
    job = start(rankfold, "sql", *load, "--output", "out.csv", "--temp-dir", ".", *options, query, ranks=ranks)
    return job, stalled_ranks(rankfold, 2)


def assert_nothing_left(rankfold):
    wait_until(lambda: not processes_of(rankfold), seconds=10)
    assert files_left(rankfold) == ["out.csv", "t.csv"]
    assert (rankfold.folder / "out.csv").read_text() == "precious\n"


def test_ranks_have_their_own_group_and_leave_nothing(rankfold):
    job, ranks = start_stalled(rankfold, "-n", "2")
    assert os.getpgid(ranks[0]) == os.getpgid(ranks[1]) != os.getpgid(job.pid)
    folder = Path(environment_of(rankfold, ranks[0])["TMPDIR"])
    assert folder.stat().st_mode & 0o777 == 0o700
    rankfold.write("go", "")
    assert job.communicate() == ("", "") and job.returncode == 0
    assert not processes_of(rankfold) and not folder.exists()
    assert (rankfold.folder / "out.csv").read_text() == (rankfold.folder / "t.csv").read_text()


@pytest.mark.parametrize(
    "number, message", [(signal.SIGTERM, "SIGTERM"), (signal.SIGINT, "interrupted"), (signal.SIGKILL, "")]
)
def test_the_ranks_end_with_the_front(rankfold, number, message):
    job, ranks = start_stalled(rankfold, "-n", "2")
    folder = Path(environment_of(rankfold, ranks[0])["TMPDIR"])
    job.send_signal(number)
    _, errors = job.communicate(timeout=10)
    assert job.returncode == -number and message in errors and errors.count("error") == bool(message)
    assert_nothing_left(rankfold)
    assert not folder.exists()


@pytest.mark.parametrize("victim", [0, 1])
@pytest.mark.parametrize("launched", [False, True])
def test_a_killed_rank_ends_the_job(rankfold, victim, launched):
    job, ranks = start_stalled(rankfold, ranks=2) if launched else start_stalled(rankfold, "-n", "2")
    os.kill(ranks[victim], signal.SIGKILL)
    output, errors = job.communicate(timeout=10)
    assert job.returncode != 0 and "signal 9" in (output if launched and IS_MPICH else errors)
    assert_nothing_left(rankfold)


def test_sigterm_to_mpirun(rankfold):
    job, _ = start_stalled(rankfold, ranks=2)
    job.terminate()
    job.communicate(timeout=10)
    assert job.returncode != 0 or IS_MPICH  # whose mpirun may report success
    assert_nothing_left(rankfold)


def test_suspending_the_front_suspends_the_ranks(rankfold):
    def is_stopped(pid):
        return Path(f"/proc/{pid}/stat").read_text().split()[2] == "T"

    job, ranks = start_stalled(rankfold, "-n", "2")
    job.send_signal(signal.SIGTSTP)
    wait_until(lambda: all(map(is_stopped, [job.pid, *ranks])))
    rankfold.write("go", "")
    job.send_signal(signal.SIGCONT)
    assert job.wait(timeout=10) == 0


@open_mpi_only
def test_the_user_s_mpi_settings_are_kept(rankfold):
    rankfold.write(".home/.openmpi/mca-params.conf", "# mine\n coll = ^han\n")
    rankfold.env |= {"HOME": str(rankfold.folder / ".home"), "OMPI_MCA_btl": "self,tcp,vader"}
    job, ranks = start_stalled(rankfold, "-n", "2")
    variables = environment_of(rankfold, ranks[0])
    job.terminate()
    job.communicate()
    assert variables["OMPI_MCA_btl"] == "self,tcp,vader"
    assert variables["OMPI_MCA_shmem"] == "mmap" and "OMPI_MCA_coll" not in variables


def test_where_mpi_cannot_start_a_large_file_runs_on_one_core(rankfold):
    rankfold.write("t.csv", b"v,pad\n" + (b"1," + b"x" * 1021 + b"\n") * 90_000)
    broken = {"MPIR_CVAR_BCAST_INTRA_ALGORITHM" if IS_MPICH else "OMPI_MCA_pml": "nonexistent"}
    done = rankfold.run("sql", "SELECT sum(v) AS s FROM 't.csv'", env=broken)
    assert done.stdout == "s\n90000\n"
    assert ("one core" in done.stderr) == (len(os.sched_getaffinity(0)) > 1)
    rankfold.write("j.yaml", "query: SELECT sum(v) AS s FROM 't.csv'\nresources: {ranks: 1}")
    done = rankfold.run("run", "j.yaml", env=broken)
    assert (done.stdout, done.stderr) == ("s\n90000\n", "")
    assert "-n 1" in rankfold.error("SELECT sum(v) FROM 't.csv'", "-n", "2", env=broken)


@pytest.mark.full
@pytest.mark.parametrize("ranks", [1, 3])
def test_a_full_disk_ends_the_job(rankfold, ranks):
    rankfold.write("t.csv", "v\n" + "".join(f"{i}\n" for i in range(500_000)))
    (rankfold.folder / "disk").mkdir()
    if subprocess.run(["unshare", "--mount", "true"]).returncode:
        pytest.skip("needs a mount namespace")
    script = 'mount -t tmpfs -o size=1m none disk && { "$@"; echo "status $?"; ls -A disk; }'
    job = rankfold.command("sql", "-n", ranks, "--output", "disk/out.csv", "SELECT v FROM 't.csv'")
    command = ["unshare", "--mount", "sh", "-c", script, "sh", *job]
    done = subprocess.run(command, cwd=rankfold.folder, env=rankfold.env, capture_output=True, text=True, timeout=10)
    assert done.stdout == "status 1\n" and done.stderr.count("No space left") == 1


@open_mpi_only
def test_ranks_that_must_use_pmix_have_a_server(rankfold):
    rankfold.env["OMPI_MCA_pmix"] = "^flux"
    job, ranks = start_stalled(rankfold, "-n", "2")
    rankfold.write("go", "")
    assert job.communicate() == ("", "") and job.returncode == 0
    assert (rankfold.folder / "out.csv").read_text() == (rankfold.folder / "t.csv").read_text()


def test_libraries_are_not_looked_for_in_the_working_folder(rankfold):
    for name in ["libm.so.6", "libisal.so.2"]:
        rankfold.write(name, "not a library")
    assert rankfold.sql("SELECT 1 AS n") == "n\n1\n"


@pytest.mark.unsanitized
@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_the_number_of_ranks_follows_the_work(rankfold):
    def uses_several(query):
        done = rankfold.run("sql", "--stats", "--output", "/dev/null", query)
        assert done.returncode == 0, done.stderr
        return "ranks: 1" not in done.stderr.splitlines()

    rankfold.write("t.csv", "id,few,pad\n" + "".join(f"{i},{i % 7},{'x' * 30}\n" for i in range(400_000)))
    assert not uses_several("SELECT few, count(*) FROM 't.csv' GROUP BY few")
    assert uses_several("SELECT id, count(*) FROM 't.csv' GROUP BY id")
    assert uses_several("SELECT id FROM 't.csv' ORDER BY few")
    assert not uses_several("SELECT id FROM 't.csv' ORDER BY few LIMIT 10")

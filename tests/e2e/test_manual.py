"""The manual's commands give the output that it shows, and its links lead somewhere."""

import os
import re
import subprocess

import pytest

MPIRUN_AS_ANYONE = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


@pytest.mark.parametrize("name, step_count", [("README.md", 2), ("docs/tutorial.md", 4)])
def test_commands_give_the_output_shown(rankfold, name, step_count):
    page = (rankfold.root / name).read_text()
    for file, text in re.findall(r"`([\w.]+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL):
        rankfold.write(file, text)
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", page, re.MULTILINE)
    assert len(steps) == step_count
    env = rankfold.env | MPIRUN_AS_ANYONE | {"PATH": f"{rankfold.build}:{os.environ['PATH']}"}
    trials = re.compile(r"[\d,]+(?= trials| in a trial| by merging| ran)")
    for command, output in steps:
        done = subprocess.run(command, shell=True, cwd=rankfold.folder, env=env, capture_output=True, text=True)
        assert (done.returncode, trials.sub("", done.stdout)) == (0, trials.sub("", output)), done.stderr


def test_links_lead_to_files_and_the_readme_reaches_every_page(rankfold):
    readme, pages = rankfold.root / "README.md", sorted(rankfold.root.glob("docs/*.md"))
    for page in [readme, *pages]:
        for target in re.findall(r"\]\((?!http)([\w./-]+)[)#]", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
    assert [page.name for page in pages if f"docs/{page.name}" not in readme.read_text()] == []

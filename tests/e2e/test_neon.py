"""The scanner's shim for Arm, which is cross-compiled and run under qemu-user."""

import shutil
import subprocess

import pytest

SOURCES = [
    "tests/neon/main.c",
    "tests/unit/scan/properties.c",
    "tests/unit/scan/reference.c",
    "udaf/base/*.c",
    "udaf/value/*.c",
    "udaf/text/parse_*.c",
    "udaf/text/date_pattern*.c",
    "udaf/text/print.c",
    "udaf/text/charconv.cpp",
    "partition/csv/scan/*.c",
    "partition/csv/scan/vector/kernels.c",
    "partition/csv/scan/vector/shim_plain.c",
    "partition/csv/scan/vector/shim_neon.c",
]


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("qemu-aarch64"), reason="needs qemu-user and a cross-compiler for Arm")
def test_neon_has_the_scanner_s_properties(rankfold, tmp_path):
    sources = [path for pattern in SOURCES for path in rankfold.root.glob(pattern)]
    flags = ["-O2", "-Wall", "-Wextra", "-Werror", "-ffp-contract=off", "-D_GNU_SOURCE", "-I.", "-Iudaf/include"]
    # Only what the scanner reaches is linked, so none of the libraries is needed for Arm.
    linking = ["-idirafter", "/usr/include", "-ffunction-sections", "-Wl,--gc-sections", "-static", "-lstdc++", "-lm"]
    program = tmp_path / "properties"
    subprocess.run(["aarch64-linux-gnu-gcc", *flags, *sources, *linking, "-o", program], cwd=rankfold.root, check=True)
    assert subprocess.run(["qemu-aarch64", program], capture_output=True, text=True).stdout == "neon\n"

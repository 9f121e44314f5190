"""The tests run against the installed wheel, and hold it against its own command."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

GOLDEN = Path(__file__).parents[2] / "golden"
CHIPS = {"gfx942": "gfx9", "gfx1030": "gfx10", "gfx1100": "gfx11", "gfx1200": "gfx12", "gfx1250": "mi400"}

# A script's background job starts with this signal ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def alone(tmp_path, monkeypatch):
    """Each test has a folder of its own, and results that do not depend on a disassembler."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LLVM_OBJDUMP", "none")


@pytest.fixture
def golden():
    return GOLDEN


@pytest.fixture
def sample():
    return GOLDEN / "sample"


@pytest.fixture
def program():
    return Path(sys.executable).with_name("sqtt2perfetto")


@pytest.fixture
def command(program):
    def run(*arguments):
        ran = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout

    return run


@pytest.fixture
def command_json(command):
    return lambda *arguments: json.loads(command(*arguments, "--json"))


@pytest.fixture
def runs(tmp_path):
    """A folder with a capture of each kernel on each chip."""
    for chip, generation in CHIPS.items():
        for kernel in ["gemm", "control"]:
            folder = tmp_path / "runs" / f"{kernel}-{chip}"
            folder.mkdir(parents=True)
            shutil.copy(GOLDEN / f"streams/{generation}-{kernel}.att", folder / "a_1_shader_engine_0_1.att")
            shutil.copy(GOLDEN / f"kernels/{kernel}-{chip}.hsaco", folder / f"a_{chip}_code_object_id_1.out")
    return tmp_path / "runs"


@pytest.fixture
def cut_stream(tmp_path):
    whole = (GOLDEN / "streams/gfx9-gemm.att").read_bytes()
    path = tmp_path / "cut.att"
    path.write_bytes(whole[: len(whole) // 2])
    return path


@pytest.fixture
def endless(tmp_path):
    """A thousand copies of the sample's streams, which is far more work than a test waits for."""
    folder = tmp_path / "endless"
    shutil.copytree(GOLDEN / "sample", folder)
    for dispatch in range(2, 1000):
        for se in [0, 1]:
            stem = f"synthetic_1_shader_engine_{se}"
            shutil.copy(folder / f"{stem}_1.att", folder / f"{stem}_{dispatch}.att")
    return folder

"""Each case starts new processes, which share a cache folder of their own."""

import os
import subprocess
import sys

import pytest

from adaflow.generate.fingerprint import engine_files
from adaflow.generate.native.cache import prune

SCRIPT = """
from adaflow import Breadboard
from adaflow.blocks import DataSource
from adaflow.kit import Block, In, emit
from adaflow.generate.native.compiler import _loops
import helpers

class Mine(Block):
    input = In()

    @emit
    def output(input):
        return helpers.change(input) + {offset}

print(Breadboard(x=DataSource([1]), mine=Mine()).connect("x", "mine").run(record="mine")["mine"][0])
print("loaded" if all(loop.stats.cache_hits for loop in _loops.values()) else "compiled")
"""


@pytest.fixture
def start(tmp_path):
    def start(factor=2, offset=0, cache=tmp_path / "cache"):
        (tmp_path / "new.py").write_text(f"def change(x):\n    return {factor} * x\n")
        (tmp_path / "new.py").replace(tmp_path / "helpers.py")
        command = [sys.executable, "-B", "-W", "error", "-c", SCRIPT.format(offset=offset)]
        environment = os.environ | {"ADAFLOW_CACHE": str(cache)}
        return subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True)

    return start


def said(process):
    return process.communicate()[0].split()


@pytest.mark.slow
def test_the_cache_serves_until_a_helper_is_edited(start):
    assert said(start()) == ["2.0", "compiled"]
    assert said(start()) == ["2.0", "loaded"]
    assert said(start(factor=3)) == ["3.0", "compiled"]


@pytest.mark.slow
def test_editing_the_block_recompiles(start):
    assert [said(start(offset=offset))[0] for offset in (0, 1)] == ["2.0", "3.0"]


@pytest.mark.slow
@pytest.mark.parametrize("ending", [".nbi", ".nbc", ".py", ".seal"])
def test_a_damaged_file_is_replaced(start, tmp_path, ending):
    said(start())
    for damage in (
        lambda content: content[: len(content) // 2],
        lambda content: content[:200].ljust(len(content), b"\0")[:-1],
    ):
        (file,) = tmp_path.glob(f"cache/**/*{ending}")
        file.write_bytes(damage(file.read_bytes()))
        assert said(start())[0] == "2.0"
    assert said(start()) == ["2.0", "loaded"]


@pytest.mark.slow
def test_stale_code_under_the_right_name_is_not_run(start, tmp_path):
    said(start(factor=3))
    (stale,) = tmp_path.glob("cache/**/*.nbc")
    said(start())
    for file in tmp_path.glob("cache/**/*.nbc"):
        file.write_bytes(stale.read_bytes())
    assert said(start()) == ["2.0", "compiled"]


@pytest.mark.slow
def test_a_folder_that_is_unwritable_is_not_used(start, tmp_path):
    (tmp_path / "file").touch()
    assert said(start(cache=tmp_path / "file" / "cache")) == ["2.0", "compiled"]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="a folder's mode says nothing of other users there")
def test_a_folder_that_is_not_private_is_not_used(start, tmp_path):
    shared = tmp_path / "cache" / "loops"
    shared.mkdir(parents=True)
    shared.chmod(0o777)
    assert said(start()) == ["2.0", "compiled"] and not list(shared.iterdir())


@pytest.mark.slow
def test_eight_processes_at_once(start):
    assert [said(process)[0] for process in [start() for _ in range(8)]] == ["2.0"] * 8
    assert said(start())[0] == "2.0"


@pytest.mark.slow
def test_numbas_own_folder_is_not_used(start, tmp_path, monkeypatch):
    (shared := tmp_path / "shared").mkdir()
    shared.chmod(0o777)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(shared))
    assert [said(start())[1] for _ in range(2)] == ["compiled", "loaded"]
    assert not list(shared.rglob("adaflow_*"))


def test_the_loops_used_longest_ago_are_removed_whole(tmp_path):
    (tmp_path / "__pycache__").mkdir()
    for name, used in [("a", 30), ("b", 10), ("c", 20)]:
        for file, time in [(f"adaflow_{name}.py", used), (f"__pycache__/adaflow_{name}.loop.nbc", 1)]:
            (tmp_path / file).write_bytes(bytes(100))
            os.utime(tmp_path / file, (time, time))
    prune(tmp_path, 500)
    assert sorted(file.name[8] for file in tmp_path.rglob("adaflow_*")) == ["a", "a", "c", "c"]


def test_the_key_covers_the_generator_and_what_it_imports():
    files = engine_files()
    package = next(folder for folder in files[0].parents if folder.name == "adaflow")
    expected = [package / "fourier.py", package / "primitives.py", package / "plan/planner.py"]
    assert {*expected, *(package / "generate").rglob("*.py")} <= set(files)

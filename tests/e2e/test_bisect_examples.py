import os
import pathlib
import re
import subprocess

import pytest
from conftest import PATIENCE, ROOT
from histories import ram_noises

pytestmark = pytest.mark.slow


def run_example(name, **variables):
    env = {**os.environ, "BASH_ENV": ROOT / "tests/e2e/repeatable.bash", **variables}
    done = subprocess.run([ROOT / "examples" / name / "run.sh"], env=env,
                          capture_output=True, text=True, timeout=6 * PATIENCE)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_quick_start():
    output = run_example("quickstart")
    assert re.search(r"raised the failure rate .*\n  Shorten the timeout\n", output)


def test_board(tmp_path):
    output = run_example("board", RAM_NOISES=ram_noises(tmp_path))
    assert re.search(r"raised the failure rate .*\n  Boot faster\n", output)
    assert "> self-test: FAIL, sensor out of range" in output


def test_boot_time():
    for number in range(256):
        pathlib.Path(str(number)).write_bytes(bytes(65536))
    output = run_example("boot-time", RAM_NOISES=os.getcwd())
    assert re.search(r"reboot\.time.*\n  Let the sensor settle\n", output)

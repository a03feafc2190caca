import subprocess
import sys
from pathlib import Path

from tests.support.ports import free_port


def test_a_port_that_is_not_bound_yet_is_not_given_to_another_process():
    program = f"from tests.support.ports import free_port; free_port([{free_port()}])"
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False
    )
    assert done.stderr.endswith("found no free port\n")

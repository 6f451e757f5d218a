import os
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.ros.support import picture

SOURCE = Path(__file__).parents[2] / "examples" / "cpp"


@pytest.mark.skipif(
    not (os.environ.get("ROS_DISTRO") or sysconfig.get_config_var("LDLIBRARY").endswith(".so")),
    reason="a C++ program on the ROS wheels needs a shared libpython",
)
def test_the_cpp_example_builds_and_prints_what_rests_on_what(live, tmp_path):
    subprocess.run(["cmake", "-S", SOURCE, "-B", tmp_path], check=True)
    subprocess.run(["cmake", "--build", tmp_path], check=True)
    command = [tmp_path / "subscriber", "--ros-args", "-r", f"__ns:={live.namespace}"]
    printed = tmp_path / "printed.txt"
    with printed.open("w") as output, subprocess.Popen(command, stdout=output) as process:
        try:
            ids = {node.label: node.id for node in live.show(picture()).nodes}
            line = f"cup #{ids['cup']} on dining table #{ids['dining table']} (image)"
            live.wait_until(lambda: live.show(picture()) and line in printed.read_text(), line)
        finally:
            process.terminate()

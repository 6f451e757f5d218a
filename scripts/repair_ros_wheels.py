"""Point the ROS wheels in this venv at this interpreter, in place of their builder's."""

import re
import sys
import sysconfig
from pathlib import Path

import numpy

venv = Path(sys.prefix)


def replace(files: str, replacements: dict[str, str]) -> None:
    for file in venv.glob(files):
        text = before = file.read_text()
        for theirs, ours in replacements.items():
            text = re.sub(theirs, ours, text)
        if text != before:
            file.write_text(text)


folders = {
    r"/opt/python/[^/]+/include/python[\d.]+": sysconfig.get_path("include"),
    r'/opt/python/[^;"]+/numpy/_?core/include': numpy.get_include(),
    r'/opt/python/[^/]+/lib(?=[/;"])': str(venv / "lib"),
}
replace("share/*/cmake/*generator_pyExport.cmake", folders)

# For C++ programs. Fast DDS asks for its builder's TinyXML and OpenSSL, though the wheel brings its
# own. And nothing asks for libpython, which rcl's message libraries need.
libpython = f"-Wl,--no-as-needed;{Path(*sysconfig.get_config_vars('LIBDIR', 'LDLIBRARY'))}"
libraries = {r"find_package\(OpenSSL REQUIRED\)": "", r'/usr/lib64/libtinyxml2[^"]*': libpython}
replace("share/fastrtps/cmake/*.cmake", libraries)

# colcon warns about a prefix without these.
for name in ("local_setup.sh", "local_setup.bash"):
    (venv / name).touch()

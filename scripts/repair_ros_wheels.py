"""Point the ROS wheels in this venv at this interpreter, in place of their builder's."""

import re
import sys
import sysconfig
from pathlib import Path

import numpy

venv = Path(sys.prefix)
folders = {
    r"/opt/python/[^/]+/include/python[\d.]+": sysconfig.get_path("include"),
    r'/opt/python/[^;"]+/numpy/_?core/include': numpy.get_include(),
    r'/opt/python/[^/]+/lib(?=[/;"])': str(venv / "lib"),
}
for export in venv.glob("share/*/cmake/*generator_pyExport.cmake"):
    text = export.read_text()
    for theirs, ours in folders.items():
        text = re.sub(theirs, ours, text)
    export.write_text(text)

# colcon warns about a prefix without these.
for name in ("local_setup.sh", "local_setup.bash"):
    (venv / name).touch()

#!/usr/bin/env python3
"""Install the Python libraries beside a robot's own torch, numpy and OpenCV, replacing none.

Plain pip cannot see an OpenCV from apt or JetPack, and its own build would bring numpy 2 along.
"""

import subprocess
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

wanted = (Path(__file__).parents[1] / "requirements" / "runtime.txt").read_text().split()
if find_spec("cv2"):
    wanted = [name for name in wanted if not name.startswith("opencv")]
kept = [f"{name}=={version(name)}" for name in ("numpy", "torch") if find_spec(name)]
command = [sys.executable, "-m", "pip", "install", *wanted, *kept, *sys.argv[1:]]
if "--dry-run" in command and tuple(map(int, version("pip").split(".")[:2])) < (22, 2):
    print(f"This pip, {version('pip')}, has no dry run. It would be asked for:", *wanted, *kept)
else:
    sys.exit(subprocess.call(command))

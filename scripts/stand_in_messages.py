"""Write the message packages that the ROS wheels lack into a folder, for colcon to build.

They hold only the types that this package uses, and must never shadow the real ones.
"""

import re
import sys
from collections import defaultdict
from pathlib import Path
from runpy import run_path

CMAKE = """cmake_minimum_required(VERSION 3.16)
project({name})
foreach(package ament_cmake rosidl_default_generators {needed})
  find_package(${{package}} REQUIRED)
endforeach()
rosidl_generate_interfaces({name} {files} DEPENDENCIES {needed})
ament_export_dependencies(rosidl_default_runtime)
ament_package()
"""
MANIFEST = """<package format="3">
  <name>{name}</name>
  <version>0.0.0</version>
  <description>A stand-in for a machine without ROS.</description>
  <maintainer email="maintainers@sgg-perception.example">sgg_perception maintainers</maintainer>
  <license>Apache-2.0</license>
  {needed}
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
"""

definitions = Path(__file__).parents[1] / "sgg_perception" / "io" / "standard_definitions.py"
packages = defaultdict(dict)
for type_name, fields in run_path(str(definitions))["FIELDS"].items():
    name, _, file = type_name.partition("/")
    packages[name][f"{file}.msg"] = fields.replace(", ", "\n") + "\n"

for name, files in packages.items():
    folder = Path(sys.argv[1], name)
    (folder / "msg").mkdir(parents=True)
    for file, text in files.items():
        (folder / file).write_text(text)
    needed = sorted({"std_msgs", *re.findall(r"(\w+)/", "".join(files.values()))})
    cmake = CMAKE.format(name=name, needed=" ".join(needed), files=" ".join(files))
    (folder / "CMakeLists.txt").write_text(cmake)
    depends = "".join(f"<depend>{package}</depend>" for package in needed)
    (folder / "package.xml").write_text(MANIFEST.format(name=name, needed=depends))

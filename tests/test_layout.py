from collections import Counter
from pathlib import Path

TESTS = Path(__file__).parent
PACKAGE = TESTS.parent / "sgg_perception"


def test_a_module_shares_its_name_only_with_its_command_or_its_settings():
    modules = [
        path for path in PACKAGE.rglob("[a-z]*.py") if path.parent.name not in ("cli", "config")
    ]
    assert [
        name for name, count in Counter(path.name for path in modules).items() if count > 1
    ] == []


def test_each_folder_of_tests_mirrors_one_of_the_source():
    folders = {path.parent.relative_to(TESTS) for path in TESTS.rglob("test_*.py")}
    assert {str(folder) for folder in folders if not (PACKAGE / folder).is_dir()} == {"releases"}

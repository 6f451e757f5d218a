import os
from pathlib import Path

import pytest

# Set before rclpy loads: test traffic stays on this machine, apart from other runs.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 100)
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"


@pytest.fixture(scope="session", autouse=True)
def _no_taught_objects(tmp_path_factory):
    """Tests neither read nor change what the user has taught."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data_home")))
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which are not ours to ship."""
    folder = Path(os.environ.get("SGG_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public data sets are absent: set SGG_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def real_model():
    """The default model, loaded once. Use it as `Pipeline(config, model=real_model)`."""
    from sgg_perception import Pipeline

    return Pipeline().model

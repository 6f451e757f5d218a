"""Calls a function in a process of its own.

In a process pool one crash fails every task, and `multiprocessing` runs the main script again.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from sgg_perception.errors import SggError

Value = TypeVar("Value")
# Python puts the working folder first on the path, where its files could shadow any module.
_CHILD = f"import sys; del sys.path[0]; from {__name__} import _answer; _answer(sys.argv[1])"


def call_apart(function: Callable[..., Value], *arguments: Any, threads: int) -> Value:
    """The function's result. Raises `SggError` with the cause if it fails or its process dies.

    `threads` is its share of the cores, of which it still takes only those that are free.
    """
    with TemporaryDirectory(prefix="sgg-") as folder:
        exchange = Path(folder, "exchange")
        exchange.write_bytes(pickle.dumps((function, arguments)))
        command = [sys.executable, "-c", _CHILD, str(exchange)]
        own = {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": str(threads)}
        status = subprocess.run(command, env=os.environ | own).returncode
        if status:
            how = f"with status {status}" if status > 0 else f"by {signal.Signals(-status).name}"
            raise SggError(f"its process ended {how}")
        value: Value = pickle.loads(exchange.read_bytes())
    if isinstance(value, SggError):
        raise value
    return value


def _answer(path: str) -> None:
    exchange = Path(path)
    try:
        function, arguments = pickle.loads(exchange.read_bytes())
        value = function(*arguments)
    except (SggError, OSError, KeyboardInterrupt) as error:
        value = SggError(str(error) or "interrupted")
    exchange.write_bytes(pickle.dumps(value))

"""Overlaps decoding and writing with inference, in bounded memory."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from sgg_perception.cores import usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

_THREADS = min(usable_cores(), 8)


def in_parallel(
    work: Callable[[Item], Result], items: Iterable[Item]
) -> Generator[tuple[Item, Future[Result]], None, None]:
    """Each item in order, with its result to come. Only a few items are taken ahead."""
    started: deque[tuple[Item, Future[Result]]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for item in items:
            started.append((item, pool.submit(work, item)))
            if len(started) > _THREADS:
                yield started.popleft()
        while started:
            yield started.popleft()


def in_background(items: Generator[Item, None, None], ahead: int) -> Generator[Item, None, None]:
    """The same items, made by another thread, up to `ahead` of them before they are asked for."""
    pool = ThreadPoolExecutor(1)

    def advance() -> tuple[Item, ...]:
        for item in items:
            return (item,)
        return ()

    try:
        coming = deque(pool.submit(advance) for _ in range(ahead))
        while made := coming.popleft().result():
            coming.append(pool.submit(advance))
            yield made[0]
    finally:
        pool.shutdown(cancel_futures=True)
        items.close()

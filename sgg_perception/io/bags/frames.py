"""A bag's messages as frames, paired up the way that the live node pairs them."""

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from sgg_perception.config.stages import SensorSettings
from sgg_perception.errors import InputError
from sgg_perception.frame import Frame
from sgg_perception.io.bags.playback import Playback, Played
from sgg_perception.io.bags.reader import Bag
from sgg_perception.io.frame_selection import Expect, Selection
from sgg_perception.prefetch import in_parallel
from sgg_perception.sensors.assembler import Decoded

_log = logging.getLogger(__name__)


def bag_frames(
    path: Path, settings: SensorSettings, selection: Selection, expect: Expect
) -> Iterator[Frame | InputError]:
    """Raises `InputError` if the bag is of no use, and yields one for each part that is not."""
    with Bag(path) as bag:
        playback = Playback(bag, settings, selection)
        expect(playback.expected)
        assembler = playback.assembler

        def decode(played: Played | InputError) -> Decoded | InputError:
            if isinstance(played, InputError):
                return played
            assert played.shot
            try:
                return assembler.decode(played.shot)
            except InputError as error:
                return bag.placed(error, played.record.time_ns)

        frames, counts, first_causes = 0, Counter[str](), dict[str, str]()
        images = (p for p in playback.in_pairing_order() if isinstance(p, InputError) or p.shot)
        for played, future in in_parallel(decode, images):
            if isinstance(decoded := future.result(), InputError):
                yield decoded
                continue
            assert isinstance(played, Played) and played.shot
            frame = assembler.develop(played.shot, decoded, str(path))
            frames += 1
            for fault, cause in (
                ("have no 3D", assembler.problem),
                ("are blind", assembler.blind),
                ("rest on a guess", assembler.warning),
            ):
                if cause:
                    counts[fault] += 1
                    first_causes.setdefault(fault, cause)
            yield frame

        for fault, cause in first_causes.items():
            _log.warning("%s: %d of %d frames %s: %s", path, counts[fault], frames, fault, cause)
        if error := playback.final_error():
            yield error

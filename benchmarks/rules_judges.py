"""The rules judges on the longest action that an agent may send. The bar: under 1 s of CPU for any text."""

import sys
from time import process_time

from glossogen.support.text import MAX_ARGUMENT_CHARS
from tests.authoring.test_reading import REPEATED_PIECES, WORDS
from tests.scenarios.test_warehouse_robot_recovery import REPEATED_TEXTS, judged, recovery_of


def seconds_to(read, piece: str) -> float:
    started = process_time()
    read((piece * MAX_ARGUMENT_CHARS)[:MAX_ARGUMENT_CHARS])
    return process_time() - started


if __name__ == "__main__":
    slowest = max(
        *(seconds_to(WORDS.read, piece) for piece in REPEATED_PIECES),
        *(seconds_to(lambda text: judged(recovery_of("three"), text), piece) for piece in REPEATED_TEXTS),
    )
    print(f"The slowest text took {slowest:.2f} s.")
    sys.exit(slowest >= 1)

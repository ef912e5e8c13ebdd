"""The parts of memory that the CPU may use in Renode."""

from itertools import combinations

import pytest
from images import prebuilt

from boardless.emulators.base import Boot
from boardless.emulators.renode import platform, room, windows
from boardless.hardware import shadow
from boardless.hardware.board import EXTERNAL_MEMORIES, shipped_boards
from boardless.image.image import load_image


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    return load_image(prebuilt(tmp_path_factory.mktemp("windows"), ""))


@pytest.mark.parametrize("chip", shipped_boards(), ids=lambda chip: chip.name)
def test_no_window_hides_another_from_renode(image, chip):
    for board in (chip, shadow.roomy(chip)):
        opened = windows.memory_windows(Boot(image, board), [platform.OTHERS], flash_unlocked=True)
        opened += [windows.window(memory, "rwx") for memory in (room.CALLS, room.DOORBELL)]
        for memory in EXTERNAL_MEMORIES:
            opened += windows.external_windows(memory, opened)
        for first, second in combinations(sorted(opened), 2):
            if first[:2] == second[:2]:
                assert set(first.rights).isdisjoint(second.rights), (first, second)
            else:
                assert first.end <= second.start, (first, second)

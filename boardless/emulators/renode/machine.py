"""One machine inside Renode: its memories, and the parts of the chip that it has so far."""

import mmap

import numpy as np

from boardless.emulators.renode import models, platform, room
from boardless.emulators.renode.process import RenodeProcess
from boardless.hardware.board import Board
from boardless.hardware.uart import transmit_needs

ERASED_FLASH = 0xFF


class Machine:
    """It begins as the core part, which Renode builds while the caller works."""

    def __init__(self, agent: RenodeProcess, board: Board) -> None:
        self.board = board
        self.parts: set[str] = set()
        self._agent = agent
        self._spans = platform.memories(board)
        self._room = set(room.memories(board).values())
        self._fills = dict.fromkeys((board.flash, room.more_flash(board)), ERASED_FLASH)
        self._fills |= dict.fromkeys(room.shadows(board).values(), 0)
        self._described_uarts: set[str] = set()
        models.load(agent)
        self._load(platform.CORE)
        agent.send("adopt_machine", list(self._spans))
        agent.send("read_zeros", [(span.start, len(span)) for span in room.empty_shadows(board)])
        if board.ccm_alias:
            agent.send("add_alias", board.ccm.start, board.ccm_alias.start, len(board.ccm))
        self._memories: dict[range, memoryview] = {}

    @property
    def is_complete(self) -> bool:
        return platform.OTHERS in self.parts

    def wait_until_built(self) -> None:
        """Renode keeps each memory in a file, so reading and filling it takes no request."""
        if self._memories:
            return
        words = self._agent.receive()
        for span, name, offset in zip(self._spans.values(), words[::2], words[1::2], strict=True):
            with (self._agent.folder / name).open("r+b") as file:
                mapped = memoryview(mmap.mmap(file.fileno(), 0))
            self._memories[span] = mapped[int(offset) :][: len(span)]
        self._memories = dict(sorted(self._memories.items(), key=lambda item: item[0].start))

    def erase(self, ram_fill: int, with_room: bool) -> None:
        """Stop the last boot, and clear what a reset would keep of it."""
        self._agent.call("halt", on_uart=lambda _: None)
        for span, memory in self._memories.items():
            is_used = with_room or span not in self._room
            if is_used and span not in (room.CALLS, room.CALLS_SHADOW):
                np.frombuffer(memory, np.uint8).fill(self._fills.get(span, ram_fill))

    def memory(self, address: int, size: int) -> list[memoryview] | None:
        """These bytes, if they all lie in memory: a piece for each that they touch."""
        if self.board.ccm_alias and address in self.board.ccm:
            address += self.board.ccm_alias.start - self.board.ccm.start
        pieces = []
        for span, memory in self._memories.items():  # in the order of their addresses
            if size and address in span:
                pieces.append(memory[address - span.start :][:size])
                address, size = span.stop, size - len(pieces[-1])
        return None if size else pieces

    def complete(self) -> None:
        if not self.is_complete:
            self._load(platform.OTHERS)
            self._agent.load_script("agent_sleep.py")
            self._agent.send("fix_sleep")

    def watch_uarts(self) -> None:
        """Have this boot listen to all that the machine now has."""
        loaded = {each.name.lower() for each in platform.modelled(self.board, self.parts)}
        present = [name for name in self.board.uarts if name in loaded]
        for name in present:
            if name not in self._described_uarts:
                needs = list(transmit_needs(self.board.family, name, with_rcc=True).values())
                self._agent.send("describe_uart", name, needs)
                self._described_uarts.add(name)
        self._agent.send("watch_uarts", present)

    def remove(self) -> None:
        self.wait_until_built()
        self._agent.send("remove_machine")

    def _load(self, part: str) -> None:
        (self._agent.folder / f"part-{part}.repl").write_text(
            platform.description(self.board, part)
        )
        self._agent.send("add_platform", f"part-{part}.repl")
        self.parts.add(part)

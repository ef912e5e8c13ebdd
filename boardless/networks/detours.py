"""Small changes to the loaded image that get firmware past what holds it up before its network."""

import re
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from boardless.calls.stubs import with_stubs
from boardless.diagnosis.places import Place, places
from boardless.diagnosis.unwind import Frame
from boardless.hardware import thumb
from boardless.hardware.branches import encode_branch
from boardless.image.call_graph import CallGraph
from boardless.image.image import Image, Symbol
from boardless.networks.routes import Flow, Gate
from boardless.project.stubs import Stub

NOP, ZERO_RESULT = b"\x00\xbf", b"\x00\x20"
# What a network may need: the CRC unit, which Cube.AI checks; SDRAM; and static constructors.
NEEDED = r"(HAL|MX)_CRC_Init|HAL_SDRAM_Init|_GLOBAL__sub_I.*|_Z41__static_init.*|__libc_init_array"
WATCHDOGS = ("HAL_IWDG_Init", "HAL_WWDG_Init")
SCHEDULERS = ("vTaskStartScheduler", "osKernelStart", "_tx_thread_schedule")
ARGUMENT_REGISTERS, PROLOGUE_BYTES = range(4), 64


@dataclass(frozen=True)
class Detour:
    address: int
    code: bytes  # to put there; without any, the function there returns 0 at once
    what: str = field(compare=False)  # is skipped, for the report
    why: str = field(default="", compare=False)

    def apply(self, image: Image) -> Image:
        if self.code:
            return image.patched(self.address, self.code)
        return with_stubs(image, [Stub(hex(self.address))])

    def __str__(self) -> str:
        return f"{self.what}: {self.why}" if self.why else self.what


def without_watchdogs(image: Image) -> list[Detour]:
    functions = (image.symbols[name] for name in WATCHDOGS if name in image.symbols)
    return [
        _stub(each, each.name, "nothing feeds the watchdog between calls") for each in functions
    ]


class Detours:
    """The ways round a place where firmware is stuck, on its way to one of the `goals`."""

    def __init__(self, image: Image, goals: Sequence[int]) -> None:
        self._image, self._graph = image, CallGraph(image)
        holders = map(self._graph.symbol_at, goals)
        self._goals = [each.address for each in holders if each]
        self._on_the_way = self._graph.leading_to(self._goals)
        needed = (x.address for name, x in image.symbols.items() if re.fullmatch(NEEDED, name))
        self._needed = {*self._graph.calling(needed), *self._on_the_way}

    def around(self, frames: Sequence[Frame], why: str) -> Iterator[Detour]:
        """`frames` are innermost first. The detours that change least come first."""
        chain = [(x.address, f) for x in frames if (f := self._graph.symbol_at(x.address))]
        depth = next((n for n, (_, f) in enumerate(chain) if f.address in self._on_the_way), None)
        if not self._image.symbols:  # where the guessed calls lead nowhere, the outermost is tried
            for address, _ in chain[-1 if depth is None else depth :][:1]:
                yield from self._without_call(address, why)
            return
        if depth is not None:
            address, function = chain[depth]
            flow = Flow(self._image, function, self._on_the_way)
            callees = [each for each in chain[:depth] if each[1].address not in self._needed]
            stubs = [_stub(each, self._place(at).function, why) for at, each in callees[-1:]]
            gates = (self._forced(gate, why) for gate in flow.gates_before(address))
            if flow.can_avoid(address):
                yield from gates
            yield from stubs
            yield from gates
            yield from self._direct_calls(address, f"the rest of {self._place(address)}", why)
        for name in SCHEDULERS:
            if scheduler := self._image.symbols.get(name):
                yield from self._direct_calls(scheduler.address, "the RTOS's scheduler", why)
        if depth is None and (main := next((x for x in chain if x[1].name == "main"), None)):
            yield from self._direct_calls(main[0], f"the rest of {self._place(main[0])}", why)

    def _without_call(self, address: int, why: str) -> Iterator[Detour]:
        """Where functions are only guessed, the call is surer than its callee."""
        call = thumb.decode_one(self._image.read(address, thumb.LONGEST), address)
        if call and thumb.is_call(call):
            code = (ZERO_RESULT + NOP)[: call.size]
            yield Detour(address, code, f"the call at {address:#010x}", why)

    def _direct_calls(self, address: int, skipped: str, why: str) -> Iterator[Detour]:
        """From there straight to the function that sets up the network, or else to its task."""
        callers = [x for x in self._graph.calling(self._goals) if x not in self._goals]
        plain = [x for x in callers if not self._takes_arguments(x)]
        for target in (plain or callers[::-1])[:1]:
            if (name := self._place(target).function) != "main":
                what = f"{skipped}, to call {name} directly"
                yield Detour(address, encode_branch(address, target, is_call=True), what, why)

    def _takes_arguments(self, function: int) -> bool:
        """Whether it reads one of r0 to r3 before it sets it."""
        unset = set(ARGUMENT_REGISTERS)
        for instruction in thumb.decode(self._image.read(function, PROLOGUE_BYTES), function):
            if thumb.is_branch(instruction):
                break
            read, written = (
                {thumb.REGISTER_NUMBERS.get(each) for each in side}
                for side in instruction.regs_access()
            )
            if read & unset and not instruction.mnemonic.startswith("push"):
                return True
            unset -= written
        return False

    def _forced(self, gate: Gate, why: str) -> Detour:
        if gate.onward == gate.address + gate.size:
            code = NOP * (gate.size // len(NOP))
        elif gate.size == thumb.LONGEST:
            code = encode_branch(gate.address, gate.onward, is_call=False)
        else:
            code = struct.pack("<H", 0xE000 | (gate.onward - gate.address - 4) >> 1 & 0x7FF)
        return Detour(gate.address, code, f"the condition in {self._place(gate.address)}", why)

    def _place(self, address: int) -> Place:
        """In the function that holds it, and not in one that was inlined there."""
        return places(self._image, [Frame(address, sp=0)])[-1]


def _stub(function: Symbol, name: str, why: str) -> Detour:
    return Detour(function.address, b"", name or function.name, why)

"""What a test does to a stopped chip: run to a place, call functions, read and write variables."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from boardless.calls import names, trampoline, types
from boardless.calls.arguments import Buffer, Layout
from boardless.calls.batches import Batch
from boardless.calls.dwarf import debug_info
from boardless.calls.signature import RESULT, Function
from boardless.calls.types import Misfit, Type
from boardless.calls.variables import Variable, find_variable
from boardless.diagnosis.ending import Ending
from boardless.hardware.board import PERIPHERALS
from boardless.hardware.cortex_m import CORE_PERIPHERALS, LR
from boardless.image import symbols
from boardless.runs.addresses import Addresses
from boardless.runs.scratch import Scratch
from boardless.runs.targets.steering import Failed, Steering
from boardless.util.errors import InputError, NotModelled

CHECKS_SLOWDOWN = 10  # a check build's allowance; the replay times the release build
LONGEST_STRING = 1 << 16
Part = tuple[str, Type, bytes]  # with its label


@dataclass
class Done:
    value: Any = None
    parts: list[Part] = field(default_factory=list)  # that another boot must give too
    changed: list[tuple[Buffer, bytes]] = field(default_factory=list)  # yet to be copied back


class Actions:
    """Each public method is one action, which a recording names."""

    def __init__(self, steering: Steering, fill: int, seconds: float, has_sources: bool) -> None:
        self.steering, self._fill, self._has_sources = steering, fill, has_sources
        inspector = steering.target.inspector
        self.image, self._board = inspector.image, inspector.board
        self.addresses = Addresses(self.image, self._board, has_sources)
        has_checks = symbols.FINDING in self.image.symbols
        steering.slowdown = CHECKS_SLOWDOWN if has_checks else 1
        self._seconds = seconds * steering.slowdown
        self._scratch = Scratch(steering, fill, self.addresses.locate)
        self._function = cache(lambda given, text: Function(self.image, given, text))
        self._variable = cache(lambda path, text: find_variable(self.image, path, text))

    def run_to(self, place: str | int | None, timeout: float | None) -> Done:
        """None stands for the return address, which is another in each build."""
        if timeout is not None and not 0 < timeout < math.inf:
            raise InputError(f"The time limit must be above 0 seconds, and is {timeout}.")
        given = self.steering.registers().r[LR] if place is None else self._moved(place)
        entries = names.find_entries(self.image, given)
        is_inlined = debug_info(self.image).is_inlined
        if self._has_sources and isinstance(place, str) and any(map(is_inlined, entries)):
            raise names.Missing(place, f"The compiler has inlined {place}.")
        addresses = {each.address for each in entries}
        if ending := self.steering.run_to(
            addresses, timeout * self.steering.slowdown if timeout else self._seconds
        ):
            name = place if isinstance(place, str) else entries[0].name
            raise Failed(f"The firmware did not reach {name}.", ending)
        return Done()

    def call(self, given: str | int, prototype: str, arguments: Sequence[Any]) -> Done:
        function, layout, result_at = self._order_call(given, prototype, arguments)
        if ending := self.steering.make_calls(self._seconds):
            raise _failed_call(function, ending, layout)
        after = self.steering.read(layout.start, len(layout.data))
        if (address := layout.overrun(after)) is not None:
            raise Failed(f"{function.name} wrote to {layout.describe(address)}.")
        kind = function.result
        data = after[result_at : result_at + kind.size]
        done = Done(self._value(kind, data), [(RESULT, kind, data)])
        for buffer, contents in zip(layout.buffers, layout.contents(after), strict=True):
            if buffer.owner is not None:
                self._note(done, buffer, contents)
        return done

    def prepare_call(self, given: str | int, prototype: str, arguments: Sequence[Any]) -> Done:
        """For GDB, which starts the call by setting a word to 1. It gives that word's address."""
        self._order_call(given, prototype, arguments)
        left = self.steering.room.mailbox + trampoline.LEFT_AT
        self.steering.write(left, bytes(4))
        return Done((self._function(self._moved(given), prototype).address, left))

    def prototype_of(self, given: str | int, prototype: str) -> Done:
        return Done(self._function(self._moved(given), prototype).prototype)

    def _order_call(
        self, given: str | int, prototype: str, arguments: Sequence[Any]
    ) -> tuple[Function, Layout, int]:
        """All of a call but running it. The number is the result's offset in the layout."""
        function, scratch = self._function(self._moved(given), prototype), self._scratch.free
        try:
            convention, layout = function.lay_out(
                arguments, scratch.start, self._fill, self.addresses.locate
            )
        except Misfit as misfit:
            raise function.refusal(misfit) from None
        self._scratch.require(len(layout.data))
        self._park()
        self._scratch.put(layout)
        self.steering.order(function.address, layout.start, convention.stack_bytes, 0, 1)
        return function, layout, function.result_offset(convention, layout)

    def call_many(self, given: str | int, prototype: str, arguments: Sequence[Any]) -> Done:
        function, scratch = self._function(self._moved(given), prototype), self._scratch.free
        try:
            batch = Batch(function, arguments, scratch.start, self._fill, self.addresses.locate)
        except Misfit as misfit:
            raise function.refusal(misfit) from None
        shared, row = batch.shared, batch.row
        self._scratch.require(len(shared.data) + len(row.data))
        self._park()
        self._scratch.put(shared)
        at_once = (scratch.stop - row.start) // len(row.data)
        for first in range(0, batch.count, at_once):
            self._call_rows(function, batch, range(first, min(first + at_once, batch.count)))
        after = self.steering.read(shared.start, len(shared.data))
        if (address := shared.overrun(after)) is not None:
            problem = f"{function.name} wrote to {shared.describe(address)}."
            raise Failed(problem, row=batch.count - 1)
        results = batch.results()
        done = Done(None, [(RESULT, results.type, results.data)])
        if function.result.size:
            done.value = results.type.unpack(results.data)
        for buffer, contents in zip(shared.buffers, shared.contents(after), strict=True):
            self._note(done, buffer, contents)
        for buffer, contents in batch.arrays():
            self._note(done, buffer, contents)
        return done

    def read(self, path: str, declaration: str) -> Done:
        variable = self._started(path, declaration)
        data = self.steering.read(variable.address, variable.whole.size)
        value = variable.unpack(data)
        if isinstance(variable.type, types.Pointer):
            value = self._value(variable.type, value.to_bytes(types.POINTER_BYTES, "little"))
        # An interrupt may change a volatile one, as often as the build's speed allows.
        return Done(value, [] if variable.is_volatile else [(path, variable.whole, data)])

    def write(self, path: str, declaration: str, value: Any) -> Done:
        variable = self._started(path, declaration)
        if variable.address in self._board.flash:
            raise InputError(f"{path} is a constant in flash, so it cannot be changed.")
        before = self.steering.read(variable.address, variable.whole.size)
        try:
            data = self._scratch.pack_for_good(lambda layout: variable.pack(value, before, layout))
        except Misfit as misfit:
            raise InputError(f"Cannot set {path}: {misfit}.\n  {variable.text}") from None
        self.steering.write(variable.address, data)
        return Done()

    def allocate(self, value: Any) -> Done:
        pointer = types.Pointer(lambda: types.VOID)
        try:
            data = self._scratch.pack_for_good(lambda layout: pointer.pack(value, "it", layout))
        except Misfit as misfit:
            raise InputError(f"Cannot allocate that: {misfit}.") from None
        return Done(pointer.unpack(data), [("the address", pointer, data)])

    def address_of(self, name: str) -> Done:
        is_function = bool(names.functions_named(self.image, name))
        return Done(self.addresses.locate(name, is_function))

    def read_memory(self, address: int, size: int) -> Done:
        address = self.addresses.locate(address)
        self._require_memory(address, size, PERIPHERALS, CORE_PERIPHERALS, self._board.flash)
        return Done(self.steering.read(address, size))

    def write_memory(self, address: int, data: bytes) -> Done:
        address = self.addresses.locate(address)
        self._require_memory(address, len(data))
        self._start()
        self.steering.write(address, data)
        return Done()

    def _call_rows(self, function: Function, batch: Batch, rows: range) -> None:
        row, data = batch.row, batch.rows(rows)
        self._scratch.put_rows(row, data)
        stride = len(row.data)
        self.steering.order(function.address, row.start, batch.stack_bytes, stride, len(rows))
        if ending := self.steering.make_calls(self._seconds):
            made = len(rows) - self.steering.calls_left()
            failed = _failed_call(function, ending, batch.shared, row, made * stride)
            raise Failed(failed.problem, failed.ending, rows.start + made)
        if overrun := batch.take(self.steering.read(row.start, len(data))):
            number, address = overrun
            problem = f"{function.name} wrote to {row.describe(address)}."
            raise Failed(problem, row=rows.start + number)

    def _note(self, done: Done, buffer: Buffer, contents: bytes) -> None:
        is_changed = contents != buffer.data
        done.parts.append((buffer.label, buffer.type, contents if is_changed else buffer.data))
        if is_changed:
            done.changed.append((buffer, contents))

    def _value(self, kind: Type, data: bytes) -> Any:
        value = kind.unpack(data)
        if not (isinstance(kind, types.Pointer) and kind.is_string):
            return value
        spans = (*self._memories(), self._board.flash)
        room = max((span.stop - value for span in spans if value in span), default=0)
        if not room:
            return value or None
        for size in (256, LONGEST_STRING):
            text, ended, _ = self.steering.read(value, min(size, room)).partition(b"\0")
            if ended:
                break
        return text.decode(errors="replace")

    def _moved(self, place: str | int) -> str | int:
        return place if isinstance(place, str) else self.addresses.locate(int(place))

    def _start(self) -> None:
        """The start-up code must have set up the variables."""
        if self.steering.target.last_stop is None:
            if "main" not in self.image.symbols:
                raise InputError("This image has no main. Use run_to first, to pass its start-up.")
            self.run_to("main", None)
        self.steering.note_place()

    def _started(self, path: str, declaration: str) -> Variable:
        variable = self._variable(path, declaration)
        self._start()
        return variable

    def _park(self) -> None:
        if not self.steering.parked_from:
            self._start()
            if ending := self.steering.park(self._seconds):
                raise Failed("No call can be made where the firmware stands.", ending)

    def _memories(self) -> tuple[range, ...]:
        return self._board.ram, self._board.ccm, self.steering.room.memory

    def _require_memory(self, address: int, size: int, *others: range) -> None:
        spans = (*self._memories(), *others)
        if size < 0 or not any(span.start <= address <= span.stop - size for span in spans):
            what = "memory" if others else "RAM"
            raise InputError(f"{size} bytes at {address:#010x} are outside the chip's {what}.")


def _failed_call(
    function: Function, ending: Ending, layout: Layout, row: Layout | None = None, shift: int = 0
) -> Failed:
    """The sanitizer knows no argument's name, so it is put in here."""
    if ending.kind != "fault" and ending.watchdog_reset:
        raise NotModelled(
            f"{function.name} did not return. {ending.watchdog_reset}\nThe firmware cannot refresh "
            "it during calls: stub the function that starts it, as with --stub MX_IWDG_Init."
        )
    if ending.kind != "fault":
        return Failed(f"{function.name} did not return.", ending)
    if (address := ending.stray_address) is not None:
        if row and address >= row.start:
            layout, address = row, address - shift
        if layout.buffers and 0 <= address - layout.start < len(layout.data):
            ending = ending.naming(layout.describe(address))
    return Failed(f"In a call of {function.name}:", Ending("fault", ending.text, ending.location))

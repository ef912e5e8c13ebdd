"""The lent memory that holds the arguments of calls, and the sanitizer's marks for it."""

from collections.abc import Callable

from boardless.calls.arguments import ALIGNMENT, Layout, Locate
from boardless.hardware import shadow
from boardless.project.settings import has_spare_memory
from boardless.runs.targets.steering import Steering
from boardless.util.errors import InputError, Unsupported


class Scratch:
    """Each call uses its start. What must outlast a call is taken from its end."""

    def __init__(self, steering: Steering, fill: int, locate: Locate) -> None:
        self._steering, self._fill, self._locate = steering, fill, locate
        self._has_shadow = isinstance(steering.target.inspector.board, shadow.RoomyBoard)
        self._allocated = 0  # bytes
        self._marked: object = None  # the layout that the shadow describes

    @property
    def free(self) -> range:
        scratch = self._steering.room.scratch
        return range(scratch.start, scratch.stop - self._allocated)

    def require(self, size: int) -> None:
        if size > (free := len(self.free)):
            problem = f"The arrays take {size:,} bytes with their guards, and {free:,} are free."
            if not has_spare_memory(self._steering.target.name):
                raise Unsupported(f"{problem} Use --emulator renode, which has more.")
            raise InputError(problem)

    def pack_for_good(self, pack: Callable[[Layout], bytes]) -> bytes:
        """The arrays that a value points to stay where they are put."""
        trial = Layout(0, 0, self._fill, self._locate)
        data = pack(trial)
        if trial.buffers:
            self.require(len(trial.data) + ALIGNMENT)
            self._allocated += len(trial.data)
            layout = Layout(self.free.stop, 0, self._fill, self._locate)
            data = pack(layout)
            self.put(layout)
        return data

    def put(self, layout: Layout) -> None:
        self._steering.write(layout.start, layout.data)
        if self._has_shadow and (shape := (layout.start, layout.guards)) != self._marked:
            self._write_shadow(layout.start, layout.shadow())
            self._marked = shape

    def put_rows(self, row: Layout, data: bytes) -> None:
        """Those of a batch, each of which is laid out like `row`."""
        self._steering.write(row.start, data)
        if self._has_shadow:
            self._write_shadow(row.start, row.shadow() * (len(data) // len(row.data)))
            self._marked = None

    def _write_shadow(self, start: int, marks: bytes) -> None:
        self._steering.write(shadow.OFFSET + start // shadow.GRANULE, marks)

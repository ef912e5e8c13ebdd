"""TensorFlow Lite for Microcontrollers. Its interpreter reads a .tflite file that lies in flash."""

import contextlib
import re
import struct

from boardless.hardware.board import FLASH_SPACE
from boardless.image.image import Image, Symbol
from boardless.image.names import readable_name
from boardless.model.importers.tflite.importer import import_tflite
from boardless.networks.driver import Driver
from boardless.networks.quantisation import Quantisation
from boardless.networks.runtimes.base import Buffer, Contents, Ends, Network, Refused
from boardless.networks.runtimes.tflite_tensors import read_tensor
from boardless.networks.weights import Flash, weights_of
from boardless.util.errors import BoardlessError, Unsupported

_CLASS = "_ZN6tflite16MicroInterpreter"
ALLOCATE, INVOKE = f"{_CLASS}15AllocateTensorsEv", f"{_CLASS}6InvokeEv"
GETTERS = {"input": f"{_CLASS}5inputEj", "output": f"{_CLASS}6outputEj"}
LARGEST_ROOT_OFFSET = 256  # in a flatbuffer, whose first word holds it
MODEL_FIELD_WORDS = 4  # the interpreter's first words, of which one points to its model


def find(image: Image) -> list[Network]:
    if not {ALLOCATE, INVOKE} <= image.symbols.keys():
        return []
    files = [
        (start + found.start(), data[found.start() :])
        for start, data in image.segments
        for found in re.finditer(b"....TFL3", data, re.DOTALL)
        if 0 < struct.unpack_from("<I", data, found.start())[0] < LARGEST_ROOT_OFFSET
    ]
    if len(files) > 1:
        return [TfliteMicro(image, *file, is_one_of_several=True) for file in files]
    return [TfliteMicro(image, *(files[0] if files else (0, b"")), is_one_of_several=False)]


class TfliteMicro(Network):
    runtime = "TFLite Micro"
    keeps_state = True

    def __init__(self, image: Image, address: int, file: bytes, is_one_of_several: bool) -> None:
        array = _array_at(image, address) if file else None
        unnamed = f"{address:#x}" if is_one_of_several else "interpreter"
        super().__init__(image, readable_name(array.name) if array else unnamed, INVOKE, [ALLOCATE])
        if array and array.address not in FLASH_SPACE:
            self.copied_bytes = array.size
        self._file, self._is_one_of_several = file, is_one_of_several

    def start(self, driver: Driver, model: Ends | None) -> None:
        call = driver.run_through(self.set_up)
        while self._is_one_of_several and not self._has_this_model(driver, call.arguments[0]):
            call = driver.run_through(self.set_up)
        self._interpreter = call.arguments[0]
        if call.result & 0xFF:
            raise Refused(
                "AllocateTensors fails. The arena may be too small, or the resolver may lack one "
                "of the model's operators."
            )
        with contextlib.suppress(BoardlessError):  # such as an operator that we cannot compile
            graph = import_tflite(self._file, self.name, stateful=False)
            weights = (x for layer in graph.layers for x in weights_of(layer) if not x.is_float)
            sizes = frozenset(x.size for x in filter(Flash(self.image).holds, weights))
            layers = list(Quantisation.of_layers(graph).values())
            self.contents = Contents(graph.is_quantised, (), sizes, layers)
            model = Ends(graph.inputs, graph.outputs)
        self.inputs = self._buffers(driver, "input", len(model.inputs) if model else 1)
        self.outputs = self._buffers(driver, "output", len(model.outputs) if model else 1)

    def invoke(self, driver: Driver) -> None:
        if driver.call(INVOKE, self._interpreter) & 0xFF:
            raise Refused("The interpreter's Invoke fails.")

    def _has_this_model(self, driver: Driver, interpreter: int) -> bool:
        """By its bytes: a model that is not const has been copied to RAM."""
        (root,) = struct.unpack_from("<I", self._file)
        size = min(len(self._file), 1024)
        return any(
            driver.is_memory(pointer - root, size)
            and driver.read(pointer - root, size) == self._file[:size]
            for pointer in driver.words(interpreter, MODEL_FIELD_WORDS)
        )

    def _buffers(self, driver: Driver, side: str, count: int) -> list[Buffer]:
        if GETTERS[side] not in self.image.symbols:
            raise Unsupported(
                f"The image has no MicroInterpreter::{side}, so the network's {side} cannot be "
                "found. Check it with --function."
            )
        tensors = (driver.call(GETTERS[side], self._interpreter, each) for each in range(count))
        return [read_tensor(driver, address) for address in tensors if address]


def _array_at(image: Image, address: int) -> Symbol | None:
    stored, copy = (image.symbols.get(name) for name in ("_sidata", "_sdata"))
    if stored and copy and address >= stored.address:  # it is not const, so it is copied to RAM
        address += copy.address - stored.address
    return image.symbol_at(address)

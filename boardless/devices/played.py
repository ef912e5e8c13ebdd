"""What a device has done in one boot, and the samples as the firmware saw them."""

import shutil
import tempfile
import weakref
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from boardless.devices.attachments import Attachment
from boardless.util.temporary import swept_prefix
from boardless.util.text import counted
from boardless.values import Array

RATE_TOLERANCE = 0.1  # as in sim/renode/models/devices/Sampler.cs
NANOSECONDS = 1e9


class ScratchFolder:
    """It is deleted once nothing refers to it, which may be long after the chip has closed."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=swept_prefix("devices")))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


@dataclass(frozen=True)
class Played:
    """`samples`, `counts`, `times` and `rows` have one entry for each sample that was read."""

    attachment: Attachment
    log: Path
    folder: ScratchFolder  # of the log

    bus: str = ""  # once the firmware has used it
    address: int = 0
    chip_select: str = ""
    wired: tuple[str, ...] = ()  # such as int1:PD11, or ADC1:5 for a channel
    unwired: tuple[str, ...] = ()  # its pins that the firmware has turned on, and lead nowhere
    will_signal: bool = False  # whether a wired pin is going to change
    hertz: float = 0  # the rate that the firmware has set
    woken: tuple[str, ...] = ()  # its sensors
    read_asleep: tuple[str, ...] = ()

    reads: int = 0
    rows_passed: int = 0
    missed: int = 0
    repeated: int = 0
    clipped: int = 0
    is_exhausted: bool = False
    fresh_at: float = 0  # virtual seconds at which a new row was last read
    longest_gap: float = 0  # virtual seconds between two reads

    def after(self, words: list[str]) -> Self:
        """With the progress that a device's `Describe` reports, as words name=value."""
        progress: dict[str, Any] = {}
        for name, _, text in (word.partition("=") for word in words):
            before = getattr(Played, name)
            if isinstance(before, tuple):
                progress[name] = tuple(filter(None, text.split("+")))
            elif isinstance(before, str):
                progress[name] = text
            else:
                progress[name] = _number(name, text)
        return replace(self, **progress)

    @property
    def name(self) -> str:
        return self.attachment.name

    @property
    def samples(self) -> Array:
        """float64[reads, columns] in the part's units, after its rounding and clipping."""
        return self._columns("samples")

    @property
    def counts(self) -> Array:
        """The same as the whole numbers that the part gave, in int32."""
        return self._columns("counts")

    @property
    def times(self) -> Array:
        """Virtual seconds since the boot."""
        return self._records()["time"]

    @property
    def rows(self) -> Array:
        """Of the file's data, counted from 0; -1 for a part at rest."""
        return self._records()["row"]

    @property
    def rows_left(self) -> int:
        data = self.attachment.data
        return len(data.values) - self.rows_passed if data and not self.is_exhausted else 0

    @property
    def was_used(self) -> bool:
        return bool(self.bus or self.reads)

    @property
    def was_never_woken(self) -> bool:
        part = self.attachment.part
        return self.was_used and bool(part.model.get("sensors")) and not self.woken

    @property
    def doubtful_pin(self) -> str | None:
        """A data-ready pin that the user has not named, if no data has flowed."""
        guessed = (each.partition(":")[0] for each in self.wired)
        pins = (pin for pin in (*self.unwired, *guessed) if pin in self.attachment.part.pins)
        unnamed = [pin for pin in pins if pin not in self.attachment.pins]
        return unnamed[0] if unnamed and self.reads <= 1 and not self.is_exhausted else None

    def repeatable(self) -> Attachment:
        """One that gives another build the same samples, whatever its timing."""
        data = self.attachment.data
        if not data or data.times is None or not self.reads:
            return self.attachment
        rows = np.concatenate([self.rows, np.arange(self.rows_left) + self.rows_passed])
        return replace(self.attachment, data=replace(data, values=data.values[rows], times=None))

    def __str__(self) -> str:
        if not self.was_used:
            return f"The firmware never used the {self.name}."
        return " ".join([f"{self.name} {self._place()}: {self._progress()}.", *self._warnings()])

    def _place(self) -> str:
        if self.attachment.part.kind == "adc":
            return "on " + ", ".join(each.replace(":", " channel ") for each in self.wired)
        place = "on " + self.bus.replace(":", " ")
        if self.attachment.part.kind == "microphone":
            place = place.replace("SPI", "I2S")
        if self.address:
            place += f" at {self.address:#04x}"
        if self.chip_select:
            place += f", selected by {self.chip_select}"
        return ", ".join([place, *(each.replace(":", " on ") for each in self.wired)])

    def _progress(self) -> str:
        data = self.attachment.data
        if self.was_never_woken:
            return "the firmware never woke it, so it gave no data"
        if not self.attachment.part.quantities:
            return "it took what was written"
        if not data:
            return f"at rest, {counted(self.reads, 'sample')} read"
        facts = [f"{self.reads - self.repeated:,} of {counted(len(data.values), 'row')} read"]
        if data.times is not None:
            facts += [f"{self.missed:,} missed", f"{self.repeated:,} read twice"]
        if self.clipped:
            facts.append(f"{self.clipped:,} clipped")
        return ", ".join(facts)

    def _warnings(self) -> list[str]:
        data, warnings = self.attachment.data, []
        if self.woken:
            asleep = (sensor for sensor in self.read_asleep if sensor not in self.woken)
            warnings += [f"Its {sensor} was read, and never woken." for sensor in asleep]
        hertz = self.hertz
        if self.attachment.part.kind == "adc" and self.reads > 1:
            hertz = (self.reads - 1) / max(self.times[-1] - self.times[0], 1 / NANOSECONDS)
        if data and data.rate and hertz and abs(hertz - data.rate) > RATE_TOLERANCE * hertz:
            warnings.append(
                f"The firmware samples at {hertz:,.0f} Hz, and the data is at {data.rate:,.0f} Hz."
            )
        return warnings

    def _columns(self, field: str) -> Array:
        data = self.attachment.data
        return self._records()[field][:, : data.values.shape[1] if data else None]

    def _records(self) -> Array:
        """As Playback.Log writes them."""
        width = (len(self.attachment.at_rest),)
        layout = np.dtype(
            [("time", "<f8"), ("row", "<i4"), ("counts", "<i4", width), ("samples", "<f8", width)]
        )
        if not self.reads:
            return np.zeros(0, layout)
        return np.asarray(np.memmap(self.log, layout, "c", shape=self.reads))


def _number(name: str, text: str) -> float:
    if name in ("fresh_at", "longest_gap"):
        return int(text) / NANOSECONDS
    if name in ("is_exhausted", "will_signal"):
        return text == "1"
    return float(text) if name == "hertz" else int(text)

"""What a compiled model costs, measured on the code as it is exported."""

from collections.abc import Sequence
from dataclasses import dataclass

from boardless.model.layer import Layer
from boardless.model.tensor import Array
from boardless.modelcheck.harness import Harness
from boardless.profiling.profile import Cost
from boardless.profiling.profiler import measure
from boardless.util.errors import Unsupported


class Measured:
    """Gives the figures of `cost`. Cycles are estimates, which a Cortex-M7 lacks."""

    cost: Cost

    @property
    def instructions(self) -> int:
        return self.cost.instructions

    @property
    def cycles(self) -> int:
        return _estimated(self.cost.cycles)

    @property
    def waits(self) -> int:
        """The cycles that are spent waiting for flash."""
        return _estimated(self.cost.waits)


@dataclass(frozen=True)
class LayerCost(Measured):
    layer: Layer
    flash: int  # its constants and its own code
    ram: int  # of the arena, while it runs
    cost: Cost


@dataclass(frozen=True)
class Costs(Measured):
    """Of one inference."""

    layers: tuple[LayerCost, ...]
    flash: int
    arena: int
    stack: int
    cost: Cost
    wait_states: int
    clock_mhz: float


def _estimated(cycles: int | None) -> int:
    if cycles is None:
        raise Unsupported("Boardless estimates no cycles for a Cortex-M7.")
    return cycles


def measure_costs(
    harness: Harness, sample: Sequence[Array], wait_states: int | None = None
) -> Costs:
    compiled, run = harness.compiled, f"{harness.compiled.name}_run"
    profile = measure(
        harness.launch(),
        lambda chip: chip.exchange(harness.request(sample)),
        wait_states=wait_states,
    )
    sizes = profile.memory.flash_symbols

    def flash(function: str) -> int:
        return sum(size for name, size in sizes.items() if f"{name}_".startswith(f"{function}_"))

    layers = tuple(
        LayerCost(
            step.layer,
            flash(step.function),
            step.ram,
            profile.functions[step.function].total,
        )
        for step in compiled.steps
    )
    return Costs(
        layers,
        flash=flash(f"{compiled.name}_layer") + flash("nn_tile") + sizes[run],
        arena=compiled.arena_bytes,
        stack=profile.memory.stack,
        cost=profile.functions[run].total,
        wait_states=profile.wait_states,
        clock_mhz=profile.clock_mhz,
    )

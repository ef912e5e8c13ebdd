"""What the check of an image's network found, as figures and as a report."""

from dataclasses import dataclass

from boardless.hardware.board import Board
from boardless.model.tensor import Array
from boardless.modelcheck.inputs import InputSet
from boardless.modelcheck.result import Scored
from boardless.networks.comparison import Comparison
from boardless.networks.costs import InferenceCost
from boardless.networks.runtimes.base import Network
from boardless.profiling.flash import wait_states_at
from boardless.util.tables import Cell, plain_text, table
from boardless.util.text import counted, printable


@dataclass(frozen=True)
class NetworkResult(Scored):
    """Of a check that passed. One that fails raises `FirmwareError`."""

    network: Network
    board: Board
    model: str
    inputs: InputSet
    outputs: list[Array]  # the chip's: for each of the model's, a row of real values for each input
    comparison: Comparison
    labels: Array | None
    skipped: list[str]  # on the way to the network
    notes: list[str]
    costs: InferenceCost | None = None
    compiled_costs: InferenceCost | None = None  # of the same model, as `model` compiles it

    @property
    def all_real_outputs(self) -> list[Array]:
        return self.outputs

    @property
    def largest_error(self) -> float:
        """Against the model."""
        return float(self.comparison.errors.max())

    @property
    def targets(self) -> Array | None:
        return self.labels if self.labels is not None and self.labels.ndim > 1 else None

    def __str__(self) -> str:
        parts = ["\n".join(self._heading())]
        if self.costs:
            parts.append(self._cost_table(self.costs))
        parts += self._scores()
        if self.warning:
            parts.append(f"WARNING  {self.warning}")
        return printable("\n\n".join([*parts, self._verdict()]))

    def _heading(self) -> list[str]:
        network = self.network
        sides = (network.inputs, network.outputs)
        ends = " to ".join(" and ".join(str(each.tensor) for each in side) for side in sides)
        return [f"{network.image.path.name}: {network}, {ends}", self.inputs.origin]

    def _cost_table(self, costs: InferenceCost) -> str:
        board = self.board
        named = {"this image": costs, "compiled by Boardless": self.compiled_costs}
        headings = ["one inference", "flash", "RAM", "instructions", "cycles", "ms"]
        rows: list[list[Cell]] = []
        for name, each in named.items():
            if each:
                rows.append([name, each.flash, each.arena, each.instructions])
                if board.has_cycle_model:
                    rows[-1] += [each.cycles, f"{each.cycles / board.max_mhz / 1000:.3f}"]
        wait_states = wait_states_at(board.max_mhz, board.family.mhz_per_wait_state)
        method = (
            f"Cycles are estimates, for the {board.name} at {board.max_mhz} MHz with {wait_states} "
            "flash wait states."
            if board.has_cycle_model
            else "Cycles are not estimated for a Cortex-M7."
        )
        return f"{plain_text(table(headings[: len(rows[0])], rows))}\n{method}"

    def _verdict(self) -> str:
        errors = self.comparison.errors
        scope = f"The outputs on {counted(len(errors), 'input')} matched {self.model}"
        if errors.any():
            allowed = self.comparison.tolerance.flat[errors.argmax()]
            worst = f"{errors.max():.3g} at most (tolerance {allowed:.2g})"
            error = f"Error: {worst}, {errors.mean():.3g} on average."
            lines = [f"PASS  {scope}.", error]
        else:
            lines = [f"PASS  {scope} bit for bit."]
        lines += self.notes
        if self.skipped:
            lines += ["Skipped on the way to the network:", *(f"  {x}" for x in self.skipped)]
        lines.append("Not checked: how the firmware prepares the inputs, and uses the outputs.")
        return "\n      ".join(lines)

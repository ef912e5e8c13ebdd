"""What the peripheral models have reported in one boot, at the ends of its slices."""

from boardless.emulators.base import Gap, Reliance, Stop
from boardless.emulators.renode.process import RenodeProcess

POLLS = 50  # reads by one instruction, from which the firmware is taken to wait


class Reports:
    """Some reports only say that there is something to ask the agent for."""

    def __init__(self, agent: RenodeProcess, notes: list[str]) -> None:
        self._agent, self._notes = agent, notes
        self._gaps: list[Gap] = []
        self._has_touches = self._has_other_output = False
        self.has_absences = False  # calls that no device answered
        self.watchdog_reset = ""

    def take(self, words: list[str]) -> Stop | None:
        """Keep the models' doubts and notes, and return the first report that ends the run."""
        for kind, hex_text in zip(words[::2], words[1::2], strict=True):
            text = bytes.fromhex(hex_text).decode()
            if kind == "note":
                self._notes.append(text)
            elif kind == "watchdog_reset":
                self._notes.append(text)
                self.watchdog_reset = text
            elif kind == "doubt":
                self._gaps.append(Gap(Reliance.REFUSED, text))
            elif kind == "lost_output":
                self._gaps.append(Gap(Reliance.TOUCHED, text, may_carry_output=True))
            elif kind == "touched":
                self._has_touches = True
            elif kind == "elsewhere":
                self._has_other_output = True
            elif kind == "absent":
                self.has_absences = True
            elif kind == "ran_out":
                return Stop("ran_out")
            else:
                return Stop("misuse" if kind == "misuse" else "unmodelled", text=text)
        return None

    def gaps(self) -> list[Gap]:
        touches = self._agent.call("describe_gaps") if self._has_touches else []
        return self._gaps + [_gap(*map(int, each.split(","))) for each in touches]

    def other_output(self) -> dict[str, bytes]:
        words = self._agent.call("describe_other_channels") if self._has_other_output else []
        return {name: bytes.fromhex(data) for name, data in (word.split("=") for word in words)}


def _gap(pc: int, address: int, reads: int, guesses: int, instructions_ago: int) -> Gap:
    """From the numbers of a touch in models/Gaps.cs."""
    reliance = Reliance.READ if guesses else Reliance.TOUCHED
    if reads >= POLLS:
        reliance = Reliance.REFUSED
    return Gap(reliance, "", address, pc, instructions_ago if reads else None)

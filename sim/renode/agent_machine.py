"""Builds a machine, and boots it. Every run needs this script."""

from Antmicro.Renode.Peripherals import CPU
from Antmicro.Renode.Peripherals.Miscellaneous.ExternalMmuBase import Privilege
from Antmicro.Renode.PlatformDescription.UserInterface import PlatformDescriptionMachineExtensions

require("agent_models.py")
require("agent_uart.py")
require("agent_running.py")

PRIVILEGES = {
    "r": Privilege.Read,
    "w": Privilege.Write,
    "rw": Privilege.ReadAndWrite,
    "rx": Privilege.Read | Privilege.Execute,
    "rwx": Privilege.All,
}


class Chip:
    """One Renode machine, which serves any number of boots."""

    def __init__(self):
        self.machine = self.cpu = self.bus = None
        self.models = None  # the Chip of models/Chip.cs
        self.reports = []  # theirs, for the host: a kind and a text in hex for each
        self.uart_needs = {}  # by name
        self.has_offer_hook = False

        self.boot_state = {}  # see `this_boot`
        self.vectors = 0
        self.windows = []
        self.booted_at = 0  # virtual nanoseconds

        self.slice_microseconds = 0
        self.is_stopped = self.is_at_breakpoint = False
        self.deferred_request = None  # it ended a stop, and waits for the main thread
        self.abandoned_at = None  # when that was, in virtual nanoseconds


chip = Chip()


def this_boot(kind):
    """The instance of a class that belongs to this boot. State kept there cannot outlive it."""
    if kind not in chip.boot_state:
        chip.boot_state[kind] = kind()
    return chip.boot_state[kind]


def peripheral(name):
    return chip.machine["sysbus." + name]


def virtual_nanoseconds():
    return int(chip.machine.ElapsedVirtualTime.TimeElapsed.Ticks)


@request
def add_platform(path):
    """Not through the Monitor, which takes a quarter of a second to learn a machine's commands."""
    if not chip.machine:
        monitor.Parse("mach create")
        chip.machine = monitor.Machine
    PlatformDescriptionMachineExtensions.LoadPlatformDescription(chip.machine, path)


@request
def adopt_machine(memories):
    """Hooks the new machine, and replies with the file and the offset of each memory."""
    chip.bus, chip.cpu = chip.machine.SystemBus, peripheral("cpu")
    chip.cpu.AddHookOnMmuFault(on_forbidden_access)
    chip.machine.MachineReset += on_reset
    adopt_models()
    files = []
    for name in memories:
        memory = peripheral(name)
        memory.TouchSegment(0)
        files += [memory.GetSegmentPath(0), memory.GetSegmentAlignmentOffset(0)]
    reply(*files)


@request
def add_alias(start, target, size):
    """For DMA and GDB. The CPU has a window of its own, which is quicker."""
    from Antmicro.Renode.Peripherals.Bus import RedirectorExtensions

    RedirectorExtensions.Redirect(chip.bus, start, target, size)


@request
def read_zeros(spans):
    """These addresses, each a start and a size, have no memory. They read 0 and log nothing."""
    from Antmicro.Renode.Core import Range

    for start, size in spans:
        chip.bus.SilenceRange(Range(start, size))


@request
def remove_machine():
    global chip
    require("agent_private.py")
    keep_library_loaded(chip.cpu)
    emulation.RemoveMachine(chip.machine)
    chip = Chip()


@request
def boot(vectors, breakpoints, channel, prefers_uart, seed):
    """Only after `halt`, and once the host has filled the memories."""
    release_uarts()
    chip.vectors, chip.windows, chip.boot_state = vectors, [], {}
    chip.cpu.RemoveAllHooks()
    chip.models.Channels.Listen(terminal, channel, bool(prefers_uart))
    chip.models.PowerOn(seed)
    chip.machine.Reset()
    for address in breakpoints:
        chip.cpu.AddHook(address, on_breakpoint)
    chip.booted_at, chip.reports = virtual_nanoseconds(), []


def on_reset(machine):
    """Firmware and watchdogs reset the machine too."""
    chip.cpu.VectorTableOffset = chip.vectors
    set_windows(chip.windows)
    if chip.windows:  # so not at a boot
        require("agent_private.py")
        cancel_skipped_time(chip.cpu)


@request
def set_windows(windows):
    """Limits the CPU to these parts of memory. With none, it may touch anything."""
    chip.windows, cpu = windows, chip.cpu
    if windows:
        # Before the MPU, whose faults send Renode into a loop if the stack pointer is bad.
        cpu.EnableExternalWindowMmu(CPU.ExternalMmuPosition.BeforeInternal)
        cpu.ResetAllMmuWindows()
    else:
        cpu.EnableExternalWindowMmu(CPU.ExternalMmuPosition(0))
    for start, end, rights, offset in windows:
        window = cpu.AcquireExternalMmuWindow(PRIVILEGES[rights])
        cpu.SetMmuWindowStart(window, start)
        cpu.SetMmuWindowEnd(window, end)
        cpu.SetMmuWindowAddend(window, offset)
        cpu.SetMmuWindowPrivileges(window, PRIVILEGES[rights])


@observation
def read_registers(numbers):
    reply(*[chip.cpu.GetRegister(number).RawValue for number in numbers])


@observation
def read_words(address, count):
    reply(*[chip.models.Peek(address + 4 * i) for i in range(count)])

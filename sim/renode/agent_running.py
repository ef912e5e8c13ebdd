"""Runs the machine in slices of virtual time, and holds it at a stop.

Virtual time stands still while the host looks, because its requests are served on the thread that
would move time on: at a stop that is the CPU's, and after a slice the time source's. To pause the
machine instead would end the CPU's thread, which spins while it waits for that.
"""

import clr

clr.AddReference("System.Threading")
clr.AddReference("System.Threading.Thread")

from Antmicro.Renode.Time import TimeInterval, TimeStamp
from System.Threading import AutoResetEvent, Thread

ACCESSES = {CPU.AccessType.Read: "load", CPU.AccessType.Write: "store"}

time_source = emulation.MasterTimeSource
time_source.AdvanceImmediately = True
# After each breakpoint it spins until the CPU's thread goes on, which may need this very core.
time_source.BlockHook += lambda: Thread.Yield()
has_stopped = AutoResetEvent(False)
# The next synchronisation point, after any reset that waits for it: those have a time of 0.
SLICE_END = TimeStamp(TimeInterval.FromMicroseconds(1), time_source)


@request
def run(microseconds):
    """Replies at a stop or at the end of the slice. Returns once the machine has to be paused."""
    begin_slice(microseconds)
    chip.cpu.TimeHandle.SourceSideActive = True  # or the CPU's thread spins until that has started
    chip.machine.Start()
    time_source.Start()
    has_stopped.WaitOne()
    emulation.PauseAll()


def begin_slice(microseconds):
    chip.slice_microseconds = microseconds
    time_source.Quantum = TimeInterval.FromMicroseconds(microseconds)
    time_source.ExecuteInSyncedState(end_slice, SLICE_END)


def on_slice_end(now):
    if not chip.deferred_request:
        is_dead = chip.cpu.IsHalted or chip.cpu.EmulationState == CPU.EmulationCPUState.Aborted
        reply_to_run("lockup" if is_dead else "time", 0)
        name, arguments = serve_requests(only_observations=True)
        if name == "run":
            begin_slice(*arguments)
            return
        chip.deferred_request = name, arguments
    time_source.Stop()
    has_stopped.Set()


end_slice = System.Action[TimeStamp](on_slice_end)


def reply_to_run(reason, address):
    reports, chip.reports = chip.reports, []
    reply(reason, address, virtual_nanoseconds() - chip.booted_at, *reports)


def stop(reason, address):
    """Holds the CPU until the host lets it go on (True), or abandons the slice (False)."""
    if chip.deferred_request:
        return False
    reply_to_run(reason, address)
    chip.is_stopped = True
    name, arguments = serve_requests()
    chip.is_stopped = False
    if name == "run":
        return True
    chip.deferred_request = name, arguments
    chip.cpu.SyncTime()
    chip.abandoned_at = virtual_nanoseconds()
    # Quicker than IsHalted, which takes effect only a slice later when it is undone.
    chip.cpu.SkipTime(TimeInterval.FromMicroseconds(chip.slice_microseconds))
    return False


@request
def halt():
    """Replies once the last slice has wound down, and can no longer touch memory."""
    if chip.abandoned_at is not None:  # the boot may go on, as if no time had been skipped
        skipped = virtual_nanoseconds() - chip.abandoned_at
        chip.booted_at += skipped
        chip.models.History.Discount(skipped)
        chip.abandoned_at = None
    if chip.slice_microseconds:
        require("agent_private.py")
        cancel_skipped_time(chip.cpu)
    reply()


def on_breakpoint(cpu, address):
    chip.is_at_breakpoint = True
    stop("breakpoint", address)
    chip.is_at_breakpoint = False


def on_forbidden_access(address, access, window, first_try):
    """On the second try NoFault restarts the instruction; Fault would end the CPU's thread."""
    if not first_try or stop(ACCESSES.get(access, "fetch"), address):
        return CPU.ExternalMmuResult.NoFault
    return CPU.ExternalMmuResult.Fault

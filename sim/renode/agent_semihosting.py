"""Hands each semihosting call to the host, in place of Renode's own handler."""

require("agent_private.py")

DO_SEMIHOSTING = NativeCallback("DoSemihosting", "FuncUInt32")


class SemihostingCall:
    def __init__(self):
        self.result = 0
        self.is_answered = AutoResetEvent(False)


def on_semihosting():
    """Returns the new r0. Under GDB, the main thread serves the host, and this one waits."""
    call = this_boot(SemihostingCall)
    chip.cpu.SyncTime()
    if chip.models.Report:
        stop("semihosting", 0)
    else:
        reply_to_run("semihosting", 0)
        call.is_answered.WaitOne()
    return call.result


semihosting_callback = []  # keeps the delegate alive


@request
def hook_semihosting():
    if not semihosting_callback:
        signature = clr.GetPythonType(delegate_type(DO_SEMIHOSTING.signature))
        semihosting_callback.append(signature(on_semihosting))
    DO_SEMIHOSTING.replace(semihosting_callback[0])


@request
def answer_semihosting(result, printed):
    call = this_boot(SemihostingCall)
    chip.models.Channels.SendText("semihosting", printed)
    call.result = System.UInt32(result)
    call.is_answered.Set()

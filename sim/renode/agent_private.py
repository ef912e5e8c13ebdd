"""Every private API of Renode 1.16 that the agent uses. Check this file when Renode changes.

Each is declared as a `PrivateMember` or a `NativeExport`, so that `probe_private_apis` finds it.
None is looked up before its first use.
"""

import clr
from System.Reflection import BindingFlags

PRIVATE_APIS = []


class PrivateMember:
    """A field or a method that is not public."""

    def __init__(self, owner, name):
        self.owner, self.name, self.found = "Antmicro.Renode." + owner, name, None
        PRIVATE_APIS.append(self)

    def find(self):
        if self.found is None:
            owner = clr.GetClrType(CPU.BaseCPU).Assembly.GetType(self.owner, True)
            flags = BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static
            self.found = owner.GetField(self.name, flags) or owner.GetMethod(self.name, flags)
            if self.found is None:
                raise LookupError("%s has no private member %s" % (self.owner, self.name))
        return self.found


class NativeExport:
    """A function of the CPU's native library, tlib. `signature` is in Renode's spelling."""

    def __init__(self, name, signature):
        self.name, self.signature = name, signature
        PRIVATE_APIS.append(self)

    def find(self):
        """As a delegate. Each CPU has its own copy of the library."""
        interop = interop_services()
        library = interop.NativeLibrary.Load(LIBRARY_FILE.find().GetValue(chip.cpu))
        interop.NativeLibrary.Free(library)  # the CPU keeps it loaded
        address = interop.NativeLibrary.GetExport(library, self.name)
        return interop.Marshal.GetDelegateForFunctionPointer(address, delegate_type(self.signature))


class NativeCallback:
    """A function of Renode's that tlib calls, and that one of ours can replace."""

    def __init__(self, name, signature):
        self.name, self.signature = name, signature
        export = "renode_external_attach__%s__%s" % (signature, name)
        self.attach = NativeExport(export, "ActionIntPtr")
        PRIVATE_APIS.append(self)

    def find(self):
        """Renode's own function, as a delegate."""
        for wrapper in DELEGATE_STORE.find().GetValue(BINDER.find().GetValue(chip.cpu)):
            if wrapper.Method.Name == self.name + "Wrapper":
                return wrapper
        raise LookupError("The CPU has no callback " + self.name)

    def replace(self, delegate):
        """The caller keeps `delegate` alive."""
        self.attach.find()(interop_services().Marshal.GetFunctionPointerForDelegate(delegate))


SKIP_INSTRUCTIONS = PrivateMember("Peripherals.CPU.BaseCPU", "skipInstructions")
CLEAN_WFI_STATE = PrivateMember("Peripherals.CPU.TranslationCPU", "TlibCleanWfiProcState")
BINDER = PrivateMember("Peripherals.CPU.TranslationCPU", "binder")
LIBRARY_FILE = PrivateMember("Peripherals.CPU.TranslationCPU", "libraryFile")
ON_CPU_THREAD = PrivateMember("Peripherals.CPU.TranslationCPU", "InvokeInCpuThreadSafely")
BREAKPOINTS = PrivateMember("Peripherals.CPU.TranslationCPU", "hooks")
BLOCK_BEGIN_HOOK = PrivateMember("Peripherals.CPU.TranslationCPU", "blockBeginUserHook")
DELEGATE_MODULE = PrivateMember("Utilities.Binding.NativeBinder", "moduleBuilder")
DELEGATE_STORE = PrivateMember("Utilities.Binding.NativeBinder", "delegateStore")
SERVER_SOCKET = PrivateMember("Utilities.SocketServerProvider", "server")
SERVER_LOOP = PrivateMember("Utilities.SocketServerProvider", "ListenerThreadBody")

READ_REGISTER = NativeExport("tlib_get_register_value_32", "FuncUInt32Int32")
COUNT_INSTRUCTIONS = NativeExport("tlib_get_total_executed_instructions", "FuncUInt64")
REPORT_ACCESSES = NativeExport("tlib_on_memory_access_event_enabled", "ActionInt32")
USE_FAST_PATH = NativeExport("tcg_context_use_tlb", "ActionInt32")
REPORT_TRANSLATIONS = NativeExport("tlib_set_on_block_translation_enabled", "ActionInt32")
DROP_TRANSLATIONS = NativeExport("tlib_invalidate_translation_cache", "Action")
TRACE_SWITCHES = [
    REPORT_ACCESSES,
    NativeExport("tlib_set_block_begin_hook_present", "ActionUInt32"),
    NativeExport("tlib_set_interrupt_begin_hook_present", "ActionUInt32"),
    NativeExport("tlib_set_interrupt_end_hook_present", "ActionUInt32"),
]

ON_BLOCK_BEGIN = NativeCallback("OnBlockBegin", "FuncUInt32UInt64UInt32")
ON_TRANSLATION = NativeCallback("LogDisassembly", "ActionUInt64UInt32UInt32")
ON_MEMORY_ACCESS = NativeCallback("OnMemoryAccess", "ActionUInt64UInt32UInt64UInt32UInt64")
ON_INTERRUPT_BEGIN = NativeCallback("OnInterruptBegin", "ActionUInt64")
ON_INTERRUPT_END = NativeCallback("OnInterruptEnd", "ActionUInt64")
TLIB_MEMORY_READ, TLIB_INTERRUPT = 2, 5  # an operation, and a cause, that those are given


@request
def probe_private_apis():
    """Replies with name=found or name=missing for each."""

    def probe(api):
        try:
            api.find()
        except Exception:
            return api.name + "=missing"
        return api.name + "=found"

    reply(*map(probe, PRIVATE_APIS))


def interop_services():
    clr.AddReference("System.Runtime.InteropServices")
    from System.Runtime import InteropServices

    return InteropServices


def delegate_type(signature):
    return DELEGATE_MODULE.find().GetValue(None).GetType("NativeBinder.Delegates." + signature)


def keep_library_loaded(cpu):
    """Renode unloads it with the machine, when the CPU's thread may yet return through it."""
    interop_services().NativeLibrary.Load(LIBRARY_FILE.find().GetValue(cpu))


def cancel_skipped_time(cpu):
    """Drops what is left of the time that was given to SkipTime."""
    SKIP_INSTRUCTIONS.find().SetValue(cpu, System.UInt64(0))


def between_blocks(cpu, action):
    """Has the CPU do this once its current block of code is over, when its PC may be changed."""
    ON_CPU_THREAD.find().Invoke(cpu, System.Array[object]([System.Action(action)]))
    cpu.RequestReturn()


def wake(cpu):
    CLEAN_WFI_STATE.find().GetValue(cpu)()


def use_socket(provider, socket):
    """Has a SocketServerProvider serve `socket`. Returns the function that accepts connections."""
    SERVER_SOCKET.find().SetValue(provider, socket)
    loop = SERVER_LOOP.find()
    return lambda: loop.Invoke(provider, None)


def stepped_over_breakpoint(cpu):
    """An object, and its property that is true while a breakpoint waits to be put back."""
    return BREAKPOINTS.find().GetValue(cpu), "IsAnyInactive"


def switch_trace_callbacks(cpu, is_on):
    # With no hook of its own, Renode would turn the block callback off after a breakpoint.
    nothing = System.Action[System.UInt64, System.UInt32](lambda address, size: None)
    BLOCK_BEGIN_HOOK.find().SetValue(cpu, nothing if is_on else None)
    for switch in TRACE_SWITCHES:
        switch.find()(int(is_on))

"""Writes the records of boardless/profiling/trace.py to a pipe.

There are millions, so no Python runs for one: each hook is an expression tree that .NET compiles.
The hooks replace Renode's own callbacks in the CPU's native library, because the public hooks take
four times as long.
"""

import clr

clr.AddReference("System.Linq.Expressions")

from System.IO import BinaryWriter, FileAccess, FileMode, FileShare, FileStream
from System.Linq.Expressions import Expression
from System.Runtime.CompilerServices import StrongBox

require("agent_private.py")

BLOCK, ENTER, LEAVE, READ = range(4)  # the kinds of record
FLASH_END = 0x10000000
FLASH_LINE_BITS = 4  # flash is read 16 bytes at a time
SP_REGISTER, PC_REGISTER = 13, 15
TRACE_BUFFER_BYTES = 1 << 16
UINT64 = clr.GetClrType(System.UInt64)


def constant(number, kind=System.UInt64):
    return Expression.Constant(kind(number))


def contents_of(box):
    return Expression.Field(Expression.Constant(box), "Value")


def call_of(delegate, *arguments):
    return Expression.Invoke(Expression.Constant(delegate), *arguments)


def register_value(number):
    return Expression.Convert(call_of(READ_REGISTER.find(), constant(number, int)), UINT64)


ZERO = constant(0)


class Tracer:
    """The hooks for one CPU, compiled once.

    Each on_* method builds the body of one. `original` is the call of Renode's own callback, and
    the other arguments stand for the callback's parameters.
    """

    current = None

    def __init__(self, cpu):
        self.cpu = cpu
        self.writer = StrongBox[BinaryWriter]()
        self.last_flash_line = StrongBox[System.UInt64]()
        bodies = {
            ON_BLOCK_BEGIN: self.on_block_begin,
            ON_MEMORY_ACCESS: self.on_memory_access,
            ON_INTERRUPT_BEGIN: self.on_interrupt_begin,
            ON_INTERRUPT_END: self.on_interrupt_end,
        }
        self.hooks = {callback: self.compile(callback, bodies[callback]) for callback in bodies}

    def compile(self, callback, build_body):
        kind = delegate_type(callback.signature)
        declared = kind.GetMethod("Invoke").GetParameters()
        parameters = [Expression.Parameter(each.ParameterType) for each in declared]
        body = build_body(call_of(callback.find(), *parameters), *parameters)
        return Expression.Lambda(kind, body, *parameters).Compile()

    def record(self, kind, address, sp=ZERO, executed=ZERO):
        writer = contents_of(self.writer)
        write = writer.Type.GetMethod("Write", System.Array[System.Type]([UINT64]))

        def write_pair(low, high):
            words = Expression.Or(low, Expression.LeftShift(high, constant(32, int)))
            return Expression.Call(writer, write, words)

        return Expression.Block(write_pair(constant(kind), address), write_pair(sp, executed))

    def on_block_begin(self, original, address, size):
        executed = call_of(COUNT_INSTRUCTIONS.find())
        record = self.record(BLOCK, address, register_value(SP_REGISTER), executed)
        # Renode's own callback puts back a breakpoint that it has just stepped over.
        owner, name = stepped_over_breakpoint(self.cpu)
        needs_original = Expression.Property(Expression.Constant(owner), name)
        keep_running = constant(1, System.UInt32)
        result = Expression.Condition(needs_original, original, keep_running)
        return Expression.Block(record, result)

    def on_memory_access(self, original, pc, operation, address, width, value):
        last_line = contents_of(self.last_flash_line)
        line = Expression.RightShift(address, constant(FLASH_LINE_BITS, int))
        is_read = Expression.Equal(operation, constant(TLIB_MEMORY_READ, System.UInt32))
        reads_flash = Expression.AndAlso(Expression.LessThan(address, constant(FLASH_END)), is_read)
        reads_new_line = Expression.AndAlso(reads_flash, Expression.NotEqual(line, last_line))
        record = Expression.Block(Expression.Assign(last_line, line), self.record(READ, address))
        return Expression.IfThen(reads_new_line, record)

    def on_interrupt_begin(self, original, cause):
        # A fault or SVC only makes its exception pending; that then comes as an interrupt.
        is_taken = Expression.Equal(cause, constant(TLIB_INTERRUPT))
        record = self.record(ENTER, register_value(PC_REGISTER), register_value(SP_REGISTER))
        return Expression.Block(Expression.IfThen(is_taken, record), original)

    def on_interrupt_end(self, original, cause):
        return Expression.Block(self.record(LEAVE, ZERO, register_value(SP_REGISTER)), original)


@request
def start_trace(path):
    if not Tracer.current or Tracer.current.cpu is not chip.cpu:
        Tracer.current = Tracer(chip.cpu)
    tracer = Tracer.current
    pipe = FileStream(
        path, FileMode.Open, FileAccess.Write, FileShare.ReadWrite, TRACE_BUFFER_BYTES
    )
    tracer.writer.Value = BinaryWriter(pipe)
    tracer.last_flash_line.Value = System.UInt64(FLASH_END)  # no line has this number
    for callback, hook in tracer.hooks.items():
        callback.replace(hook)
    switch_trace_callbacks(chip.cpu, True)
    chip.cpu.ClearTranslationCache()  # of code that was translated without the hooks
    reply()


@request
def stop_trace():
    tracer, cpu = Tracer.current, chip.cpu
    for callback in tracer.hooks:
        callback.replace(callback.find())
    switch_trace_callbacks(cpu, False)
    # What was translated for the trace runs several times slower.
    if chip.is_stopped and not chip.is_at_breakpoint:  # in an access, Renode may not pause for it
        drop = DROP_TRANSLATIONS.find()
        between_blocks(cpu, lambda: drop())
    else:
        cpu.ClearTranslationCache()
    for word in (BLOCK, cpu.PC.RawValue, cpu.SP.RawValue, cpu.ExecutedInstructions):
        tracer.writer.Value.Write(System.UInt32(word % (1 << 32)))
    tracer.writer.Value.Close()
    reply()

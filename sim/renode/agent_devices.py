"""Attaches the devices of models/devices/ for one boot, and tells the host how far they are."""

DEVICES_TYPE = "Antmicro.Renode.Peripherals.Boardless.Devices"
THUMB = 1
devices_of = clr.GetPythonType(TypeManager.Instance.GetTypeByName(DEVICES_TYPE)).Of


@request
def attach_devices(file):
    """Replies once the file and those that it names have been opened."""
    devices_of(chip.models).Attach(file.decode("utf-8"))
    reply()


@observation
def describe_devices():
    reply(devices_of(chip.models).Describe())


@observation
def describe_absences():
    reply(devices_of(chip.models).Absences.Describe())


@request
def divert_task(function, argument):
    """At a stop: the task that is running calls a function, and is never to come back."""
    require("agent_private.py")

    def call():
        if devices_of(chip.models).IsInTask:
            chip.cpu.SetRegister(0, CPU.RegisterValue.Create(System.UInt64(argument), 32))
            chip.cpu.PC = CPU.RegisterValue.Create(System.UInt64(function | THUMB), 32)

    between_blocks(chip.cpu, call)

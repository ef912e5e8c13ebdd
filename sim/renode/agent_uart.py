"""Connects the UARTs to models/Channels.cs, and sends them input.

No Python runs for a UART's bytes, once it has sent one that a real chip, too, would send.
"""


class UartOutput:
    def __init__(self):
        self.handlers = {}  # of its bytes, for each UART's name


@request
def describe_uart(name, needs):
    """With its `transmit_needs`, from boardless.hardware.uart."""
    chip.uart_needs[name] = needs


@request
def watch_uarts(names):
    for name in names:
        if name not in this_boot(UartOutput).handlers:
            handle_bytes(name, first_byte_handler(name))


def first_byte_handler(name):
    def on_byte(byte):
        if can_transmit(name):
            channels = chip.models.Channels
            handle_bytes(name, channels.WriterFor(name))
            channels.Send(name, byte)

    return System.Action[System.Byte](on_byte)


def can_transmit(name):
    """Every need is met in one of its ways. Plain loops, since this runs in every boot."""
    for ways in chip.uart_needs[name]:
        for tests in ways:
            if passes_all(tests):
                break
        else:
            return False
    return True


def passes_all(tests):
    for address, mask, value in tests:  # noqa: SIM110
        if chip.bus.ReadDoubleWord(address) & mask != value:
            return False
    return True


def handle_bytes(name, handler):
    handlers = this_boot(UartOutput).handlers
    if name in handlers:
        peripheral(name).CharReceived -= handlers[name]
    peripheral(name).CharReceived += handler
    handlers[name] = handler


def release_uarts():
    for name, handler in this_boot(UartOutput).handlers.items():
        peripheral(name).CharReceived -= handler


@observation
def describe_other_channels():
    reply(chip.models.Channels.DescribeOthers())


@request
def send_to_uart(data):
    chip.models.UartInput.Send(data)


@observation
def is_sending():
    reply(int(chip.models.UartInput.IsBusy))

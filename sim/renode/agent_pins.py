"""Drives pins for a test, and tells the host what the pins have done."""

require("agent_private.py")


@request
def drive_pin(port, number, levels):
    """With no level, the pin is let go."""
    cancel_skipped_time(chip.cpu)  # or a loop that polls the pin would see it late
    peripheral(port).Drive(number, bool(levels[0]) if levels else None)


@observation
def take_history():
    reply(chip.models.History.Take())

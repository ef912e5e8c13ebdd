using System.Collections.Generic;
using System.Linq;

namespace Antmicro.Renode.Peripherals.Boardless
{
    /// <summary>One of the chip's pins.</summary>
    public sealed class Wire
    {
        public Wire(Gpio port, int number) =>
            (this.port, this.number, Name) = (port, number, port.NameOf(number));

        /// <summary>Such as PE3.</summary>
        public string Name { get; }

        public bool IsHigh => port.LevelOf(number);
        public bool IsOutput => port.ModeOf(number) == Gpio.Mode.Output;

        /// <summary>Whether the firmware could see a device pull it low.</summary>
        public bool CanBePulled => !IsOutput || port.IsOpenDrain(number);

        public void Drive(bool level) => port.Drive(number, level);

        private readonly Gpio port;
        private readonly int number;
    }

    /// <summary>The chip's pins as the devices see them.</summary>
    public sealed class Wires
    {
        public Wires(Chip chip) => this.chip = chip;

        /// <summary>Those that a part's data-ready pin leads to.</summary>
        public HashSet<Wire> Taken { get; } = new();

        public Wire At(Gpio port, int number) =>
            wires.GetValueOrDefault((port, number)) ?? (wires[(port, number)] = new(port, number));

        public Wire Named(string name) => named.GetValueOrDefault(name)
            ?? (named[name] = At(Port(name[1] - 'A'), int.Parse(name.Substring(2))));

        /// <summary>The free pins on which this edge raises an interrupt.</summary>
        public IEnumerable<Wire> Interrupting(bool onRise) => Enumerable.Range(0, Gpio.PinCount)
            .Where(line => chip.Find<Exti>().Interrupts(line, onRise ? Edge.Rising : Edge.Falling))
            .Select(line => (Port: Port((int)chip.Find<Syscfg>().PortOf(line)), Line: line))
            .Where(pin => pin.Port != null)
            .Select(pin => At(pin.Port, pin.Line))
            .Except(Taken);

        private Gpio Port(int index) =>
            chip.Models.OfType<Gpio>().FirstOrDefault(port => port.Index == index);

        private readonly Chip chip;
        private readonly Dictionary<(Gpio, int), Wire> wires = new();
        private readonly Dictionary<string, Wire> named = new();
    }
}

using System;
using System.Linq;
using System.Text.Json;

namespace Antmicro.Renode.Peripherals.Boardless
{
    /// <summary>The three axes of an accelerometer or a gyroscope, in a part's registers.</summary>
    public sealed class Sensor
    {
        public const int Axes = 3, OutputBytes = 2 * Axes;

        public Sensor(JsonElement setup, byte[] registers, int index)
        {
            Formula Read(string key) => new(setup.GetProperty(key), registers);

            (this.registers, firstColumn) = (registers, Axes * index);
            (Name, Output) = (setup.Text("name"), setup.Number("output"));
            (hertz, perCount, bits) = (Read("hertz"), Read("per_count"), Read("bits"));
            (leftJustified, bigEndian) = (Read("left_justified"), Read("big_endian"));
            axes = setup.List("axes").Select(axis => new Formula(axis, registers)).ToArray();
            ready = PartField.AllOf(setup.GetProperty("ready"));
            overrun = PartField.AllOf(setup.GetProperty("overrun"));
        }

        public string Name { get; }
        public int Output { get; }

        /// <summary>It is 0 while the sensor is off.</summary>
        public double Hertz { get; private set; }

        public bool IsAwake => Hertz > 0;
        public bool WasWoken { get; private set; }
        public bool WasRead { get; set; }
        public bool WasReadAsleep { get; set; }
        public bool IsReady => ready.Any(flag => flag.In(registers) != 0);

        /// <summary>Whether the firmware has read any of the current sample.</summary>
        public bool IsTaken { get; set; }

        public bool ShowsReadyIn(int address) =>
            Array.Exists(ready, flag => flag.Address == address);

        /// <summary>After a register was written. Returns whether that woke it.</summary>
        public bool FollowSettings()
        {
            var wasAwake = IsAwake;
            Hertz = Math.Min(hertz.Value, HighestRate);
            WasWoken |= IsAwake;
            return IsAwake && !wasAwake;
        }

        public void Announce(bool mayOverrun)
        {
            Fill(overrun, mayOverrun && IsReady);
            Fill(ready, true);
        }

        public void ClearFlags()
        {
            Fill(overrun, false);
            Fill(ready, false);
        }

        /// <summary>Puts the current row into the output registers. An axis that is off keeps its
        /// last.</summary>
        public void Convert(Playback playback)
        {
            var width = (int)Math.Clamp(bits.Value, 2, 16);
            var (size, limit, high) = (perCount.Value, 1 << width - 1, bigEndian.IsTrue ? 0 : 1);
            for (var axis = 0; axis < Axes; axis++)
            {
                if (!IsAwake || !axes[axis].IsTrue)
                {
                    playback.Withhold(firstColumn + axis);
                    continue;
                }
                var count = playback.Digitise(firstColumn + axis, size, -limit, limit - 1);
                var word = leftJustified.IsTrue ? count << 16 - width : count;
                registers[Output + 2 * axis + high] = (byte)(word >> 8);
                registers[Output + 2 * axis + 1 - high] = (byte)word;
            }
        }

        private void Fill(PartField[] flags, bool withOnes)
        {
            foreach (var flag in flags)
            {
                flag.Fill(registers, withOnes);
            }
        }

        private const double HighestRate = 100_000;
        private readonly byte[] registers;
        private readonly int firstColumn;
        private readonly Formula hertz, perCount, bits, leftJustified, bigEndian;
        private readonly Formula[] axes;
        private readonly PartField[] ready, overrun;
    }
}

using System;
using Antmicro.Renode.Core;
using Antmicro.Renode.Peripherals.Memory;

namespace Antmicro.Renode.Peripherals.Boardless
{
    /// <summary>A watchdog's reset may be meant. It is a fault only when it finds the chip awake
    /// and just as the last one did, since then the resets will never end.</summary>
    public abstract class Watchdog : Model
    {
        public override void PowerOn() => stateAtLastBite = null;

        protected Watchdog(IMachine machine, string kind, ResetCause cause) : base(machine) =>
            (this.kind, this.cause) = (kind, cause);

        protected void Bite(string why)
        {
            if (Chip.ResetCause == cause)
            {
                return;
            }
            var state = StateOfMemories();
            if (state == stateAtLastBite && !Chip.Nvic.DeepSleepEnabled)
            {
                Chip.Fault($"the {kind} watchdog {why} and resets the chip again and again");
            }
            stateAtLastBite = state;
            Chip.NoteWatchdogReset($"The {kind} watchdog {why}, and reset the chip.");
            Chip.RequestReset(cause);
        }

        private int StateOfMemories()
        {
            var hash = new HashCode();
            foreach (var memory in Chip.Machine.GetPeripheralsOfType<MappedMemory>())
            {
                hash.AddBytes(memory.ReadBytes(0, (int)memory.Size));
            }
            hash.Add(Chip.Find<Rtc>().Fingerprint);
            hash.Add(Chip.Find<BackupSram>()?.Fingerprint);
            return hash.ToHashCode();
        }

        private readonly string kind;
        private readonly ResetCause cause;
        private int? stateAtLastBite;
    }
}

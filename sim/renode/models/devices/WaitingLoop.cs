using System;

namespace Antmicro.Renode.Peripherals.Boardless
{
    /// <summary>Notices firmware that does nothing but ask whether a sample is ready, and lets
    /// virtual time pass. Each question is a whole bus transfer, which is slow to
    /// emulate.</summary>
    public sealed class WaitingLoop
    {
        /// <summary>How many polls in a row have come with the same few instructions between them.
        /// </summary>
        public int Polls { get; private set; }

        /// <summary>A new wait begins. Most likely it is in the loop of the last one.</summary>
        public void OnFirstPoll(Chip chip) =>
            (lastPollAt, Polls) = ((long)chip.Cpu.ExecutedInstructions, 0);

        /// <summary>The answer was no, and stays so until the time `readyAt`, if there is
        /// one.</summary>
        public void OnPoll(Chip chip, ulong? readyAt)
        {
            var executed = (long)chip.Cpu.ExecutedInstructions;
            var gap = executed - lastPollAt;
            var isSameLoop = gap <= LongestLoop && Math.Abs(gap - lastGap) <= TickHandler;
            (lastPollAt, lastGap, Polls) = (executed, gap, isSameLoop ? Polls + 1 : 0);
            if (isSameLoop && readyAt is ulong time && chip.Cpu.OnPossessedThread)
            {
                chip.Polling.SkipUntil(time);
            }
        }

        // In instructions. An unoptimised read of one register through ST's HAL takes about 1,000.
        private const long LongestLoop = 3000, TickHandler = 100;
        private long lastPollAt, lastGap;
    }
}

using System;
using System.Linq;

namespace Antmicro.Renode.Peripherals.Boardless
{
    /// <summary>When a part's sensors have a sample ready, and which row that is.</summary>
    public sealed class Sampler
    {
        public Sampler(Devices devices, Playback playback, Sensor[] sensors, ReadyPin[] pins)
        {
            (this.devices, chip, this.playback) = (devices, devices.Chip, playback);
            (this.sensors, this.pins) = (sensors, pins);
            alarm = new Alarm(chip, CatchUp);
        }

        /// <summary>That of its fastest sensor.</summary>
        public double Hertz { get; private set; }

        public bool IsReadBlindly { get; private set; }
        public bool WillSignal => alarm.IsSet && pins.Any(pin => pin.MaySignal);

        /// <summary>After a register was written.</summary>
        public void FollowSettings(byte[] registers)
        {
            var now = chip.Timeline.Now;
            foreach (var sensor in sensors.Where(sensor => sensor.FollowSettings()))
            {
                // Some firmware looks at the flag once, just after it has woken the part.
                sensor.Announce(mayOverrun: false);
                pattern.Restart();
            }
            var hertz = sensors.Select(sensor => sensor.Hertz).DefaultIfEmpty().Max();
            if (hertz != Hertz)
            {
                hasSampled &= Hertz > 0;
                Hertz = hertz;
                nextAt = hertz > 0 ? now + Period : 0;
            }
            FindRouting(registers);
            UpdatePins();
        }

        /// <summary>Sets the flags of a sample that has come due.</summary>
        public void CatchUp()
        {
            var now = chip.Timeline.Now;
            if (Hertz == 0 || now < nextAt)
            {
                return;
            }
            nextAt += ((now - nextAt) / Period + 1) * Period;
            if (playback.HasMore(now))
            {
                foreach (var sensor in sensors.Where(sensor => sensor.IsAwake))
                {
                    sensor.Announce(mayOverrun: playback.IsTimed);
                }
                (hasSampled, hasPolled) = (true, false);
                Array.ForEach(pins, pin => pin.OnSample());
            }
            UpdatePins();
        }

        /// <summary>Before a register with a ready flag is read.</summary>
        public void OnStatusRead()
        {
            CatchUp();
            wasAsked = true;
            if (hasPolled && Hertz > 0)
            {
                var hasMore = playback.HasMore(chip.Timeline.Now);
                waiting.OnPoll(chip, hasMore && !HasUnreadSample ? nextAt : null);
                if (!hasMore && waiting.Polls > PollsAtTheEnd && devices.IsInMainLoop)
                {
                    devices.EndRun();
                }
            }
            else
            {
                waiting.OnFirstPoll(chip);
            }
            hasPolled = true;
        }

        /// <summary>Before a byte of a sensor's output is read.</summary>
        public void OnOutputRead(int index, int offset)
        {
            var sensor = sensors[index];
            hasPolled = false;
            sensor.WasReadAsleep |= !sensor.IsAwake;
            if (!sensor.IsAwake)
            {
                return;
            }
            sensor.WasRead = true;
            if (pattern.BeginsSample(index * Sensor.OutputBytes + offset))
            {
                TakeSample(sensor);
            }
            if (!sensor.IsTaken)
            {
                sensor.IsTaken = true;
                sensor.ClearFlags();
                UpdatePins();
            }
        }

        public void UpdatePins()
        {
            var isNeeded = false;
            foreach (var pin in pins)
            {
                pin.Update(hasSampled);
                isNeeded |= pin.IsRouted;
            }
            if (!isNeeded || Hertz == 0 || playback.IsAtLastRow || playback.HasRunOut)
            {
                alarm.Cancel();
            }
            else if (!alarm.IsSet || alarm.Time != nextAt)
            {
                alarm.SetAt(nextAt);
            }
        }

        private ulong Period => (ulong)(Timeline.Second / Hertz);

        // The flag of a sensor that the firmware has no use for stays set, and ends no wait.
        private bool HasUnreadSample => sensors.Any(
            sensor => sensor.IsReady && (sensor.WasRead || !sensors.Any(each => each.WasRead)));

        // A recording is seldom at exactly the part's rate, and that is no fault of the firmware.
        private bool FollowsRows =>
            playback.IsTimed && Math.Abs(Hertz - playback.Rate.Value) <= RateTolerance * Hertz;

        private void TakeSample(Sensor first)
        {
            CatchUp();
            if (!playback.Advance(chip.Timeline.Now))
            {
                return;
            }
            foreach (var sensor in sensors)
            {
                sensor.Convert(playback);
                sensor.IsTaken = false;
                if (sensor != first && sensor.IsAwake)
                {
                    sensor.Announce(mayOverrun: false);
                }
            }
            playback.Log();
            nextAt = FollowsRows ? playback.NextRowAt : nextAt;
            IsReadBlindly = !wasAsked && pins.All(pin => pin.WiredTo == null);
            wasAsked = false;
        }

        private void FindRouting(byte[] registers)
        {
            var kept = (byte[])registers.Clone();
            foreach (var sensor in sensors.Where(sensor => sensor.IsAwake))
            {
                sensor.Announce(mayOverrun: false);
            }
            Array.ForEach(pins, pin => pin.FindRouting());
            kept.CopyTo(registers, 0);
        }

        private const double RateTolerance = 0.1;  // as in boardless/devices/played.py
        private const int PollsAtTheEnd = 50;  // a main loop may need a few more rounds for its work
        private readonly Devices devices;
        private readonly Chip chip;
        private readonly Playback playback;
        private readonly Sensor[] sensors;
        private readonly ReadyPin[] pins;
        private readonly Alarm alarm;
        private readonly ReadPattern pattern = new();
        private readonly WaitingLoop waiting = new();
        private ulong nextAt;
        private bool hasSampled, hasPolled, wasAsked;
    }
}

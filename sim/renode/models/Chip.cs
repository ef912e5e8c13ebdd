using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using Antmicro.Renode.Core;
using Antmicro.Renode.Peripherals.CPU;
using Antmicro.Renode.Peripherals.IRQControllers;
using Antmicro.Renode.Time;

// Renode looks for types only under its own namespace. A platform file says Boardless.Name.
namespace Antmicro.Renode.Peripherals.Boardless
{
    public enum ResetCause { PowerOn, Software, IndependentWatchdog, WindowWatchdog, Standby }

    /// <summary>What the models of one machine share, and their way to the host.</summary>
    public sealed class Chip
    {
        public static Chip Of(IMachine machine) => chips.GetValue(machine, _ => new Chip(machine));

        /// <summary>The port, the pin's number and its new level.</summary>
        public event Action<Gpio, int, bool> PinChanged;

        public IMachine Machine { get; }
        public Clocks Clocks { get; } = new Clocks();
        public Timeline Timeline { get; }
        public DmaArbiter Dma { get; }
        public Gaps Gaps { get; }
        public PollSkipper Polling { get; }
        public UartInput UartInput { get; }
        public Channels Channels { get; }
        public History History { get; }
        public List<Model> Models { get; } = new List<Model>();
        public IAnalogSource AnalogSource { get; set; }
        public TranslationCPU Cpu => cpu ??= (TranslationCPU)Machine.SystemBus.GetCPUs().Single();
        public NVIC Nvic => nvic ??= Machine.GetPeripheralsOfType<NVIC>().Single();

        /// <summary>Of this boot's random numbers.</summary>
        public int Seed { get; private set; }

        /// <summary>Of the next reset, or the one in progress.</summary>
        public ResetCause ResetCause { get; private set; }

        /// <summary>The agent's function for (kind, text). Under GDB there is none.</summary>
        public Action<string, string> Report { get; set; }

        /// <summary>While the host inspects registers, reading them changes nothing.</summary>
        public bool IsPeeking { get; private set; }

        public bool IsInAccess => accessDepth > 0;

        /// <summary>Ends the run: the firmware is wrong (exit status 1). The host adds the place to
        /// the first line; further lines are advice. Afterwards, do what silicon would.</summary>
        public void Fault(string text) => Report?.Invoke("misuse", text);

        /// <summary>Ends the run: we lack what it needs (exit status 2). Worded as for
        /// Fault.</summary>
        public void NotModelled(string text) => Report?.Invoke("unmodelled", text);

        /// <summary>The run goes on, but a gap in the models may mislead the firmware. If it then
        /// fails or falls silent, the verdict is this text, with exit status 2.</summary>
        public void Doubt(string text) => ReportOnce("doubt", text);

        /// <summary>Like Doubt, for an output that goes nowhere: it explains only silence.
        /// </summary>
        public void LoseOutput(string text) => ReportOnce("lost_output", text);

        /// <summary>A sentence for the user, which changes no verdict.</summary>
        public void Note(string text) => ReportOnce("note", text);

        /// <summary>Like Note. It also explains why a call of the host's does not return.</summary>
        public void NoteWatchdogReset(string text) => ReportOnce("watchdog_reset", text);

        /// <summary>Before each boot, and so before its reset.</summary>
        public void PowerOn(int seed)
        {
            coreFixes ??= new CoreFixes(this);
            (Seed, ResetCause) = (seed, ResetCause.PowerOn);
            Polling.Forget();
            UartInput.Clear();
            History.PowerOn();
            reported.Clear();
            Gaps.PowerOn();
            AnalogSource = null;
            Timeline.CancelAll();
            Models.ForEach(model => model.PowerOn());
        }

        /// <summary>Renode resets a machine only when its slice of time is over, so the CPU skips
        /// the rest of that.</summary>
        public void RequestReset(ResetCause cause)
        {
            if (ResetCause == ResetCause.Software)
            {
                ResetCause = cause;
                Machine.RequestReset();
                Cpu.SkipTime(TimeInterval.FromSeconds(1));
            }
        }

        /// <summary>The first model of this type, or null.</summary>
        public T Find<T>() where T : Model => (T)Models.Find(model => model is T);

        public Trigger Trigger(string name) =>
            triggers.TryGetValue(name, out var trigger) ? trigger : triggers[name] = new Trigger();

        public void AnnouncePin(Gpio port, int pin, bool level) =>
            PinChanged?.Invoke(port, pin, level);

        public uint Peek(ulong address)
        {
            IsPeeking = true;
            var value = Machine.SystemBus.ReadDoubleWord(address, Cpu);
            IsPeeking = false;
            return value;
        }

        /// <summary>For the host: the word address=activity for each model.</summary>
        public string DescribeActivity() => string.Join(
            " ", Models.Select(model => $"{model.Address}={model.Activity.ToString().ToLower()}"));

        public void BeginAccess() => accessDepth++;

        /// <summary>Alarms and DMA wait for this, so that no model is entered twice.</summary>
        public void EndAccess()
        {
            if (--accessDepth == 0)
            {
                Dma.Serve();
                Timeline.RingOverdue();
            }
        }

        private Chip(IMachine machine)
        {
            Machine = machine;
            Timeline = new Timeline(this);
            Dma = new DmaArbiter(this);
            Polling = new PollSkipper(this);
            UartInput = new UartInput(this);
            Channels = new Channels(this);
            History = new History(this);
            machine.MachineReset += AfterReset;
            Gaps = new Gaps(this);
        }

        private void AfterReset(IMachine machine)
        {
            ResetCause = ResetCause.Software;  // unless a model asks for the next one
            Models.ForEach(model => model.HasLostStart = false);
        }

        private void ReportOnce(string kind, string text)
        {
            if (reported.Add(text))
            {
                Report?.Invoke(kind, text);
            }
        }

        private static readonly ConditionalWeakTable<IMachine, Chip> chips = new();
        private readonly HashSet<string> reported = new();
        private readonly Dictionary<string, Trigger> triggers = new();
        private TranslationCPU cpu;
        private NVIC nvic;
        private CoreFixes coreFixes;
        private int accessDepth;
    }
}

"""Compiles and loads the C# models of models/, and passes on what they report."""

import clr
from Antmicro.Renode.Utilities import TypeManager

CHIP_TYPE = "Antmicro.Renode.Peripherals.Boardless.Chip"
ENDING_REPORTS = ("misuse", "unmodelled", "ran_out")


@request
def compile_models(sources):
    """Replies with whether it worked, and in hex with the library's path or the errors."""
    from Antmicro.Renode.Exceptions import RecoverableException
    from Antmicro.Renode.Utilities import AdHocCompiler

    try:
        worked, text = True, AdHocCompiler().Compile(System.Array[str](sources))
    except RecoverableException as error:
        worked, text = False, error.Message
    reply(int(worked), text.encode("utf-8").encode("hex"))


@request
def load_models(library):
    """Once in each Renode. Platform files can then name the models."""
    TypeManager.Instance.ScanFile(System.IO.Path.GetFullPath(library))


def adopt_models():
    chip.models = clr.GetPythonType(TypeManager.Instance.GetTypeByName(CHIP_TYPE)).Of(chip.machine)
    chip.models.Report = System.Action[str, str](on_report)


def on_report(kind, text):
    """It goes with the next reply to `run`. One that ends the run has that reply sent now."""
    chip.reports += [kind, text.encode("utf-8").encode("hex")]
    if kind in ENDING_REPORTS and chip.cpu.OnPossessedThread and not chip.is_stopped:
        stop("report", 0)


@observation
def describe_activity():
    reply(chip.models.DescribeActivity())


@observation
def describe_gaps():
    reply(chip.models.Gaps.Describe())

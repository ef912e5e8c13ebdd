"""Renode's first command. It starts agent.py in a scope that Monitor commands cannot reach."""

import System


def start_second_jit_profile():
    """One holds 16,384 methods, and Renode's start has used most of the first."""
    context = System.Runtime.Loader.AssemblyLoadContext.Default
    context.StartProfileOptimization(System.IO.Path.GetFullPath("jit/agent"))


def start_agent():
    scope = {"monitor": monitor, "emulation": emulationManager.CurrentEmulation}
    exec(System.IO.File.ReadAllText("scripts/agent.py"), scope)


start_second_jit_profile()
start_agent()

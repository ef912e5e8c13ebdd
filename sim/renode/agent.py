"""The agent: it runs inside Renode, in IronPython 2.7, and serves boardless/emulators/renode/.

A request is a line on a pipe: the name of a function marked `@request`, then its arguments.
A reply is a line of words on another pipe. Only the requests that call `reply` have one.

The agent_*.py scripts add requests. They share this script's scope, and `require` loads each at
its first need, because every .NET member costs milliseconds at its first use.
"""

import sys

import System
from Microsoft.Win32.SafeHandles import SafeFileHandle

REQUESTS = {}
OBSERVATIONS = set()
ENDS_A_STOP = ("run", "halt", "remove_machine", "quit")
loaded_scripts = set()


def inherited_stream(variable, access):
    handle = System.IntPtr(int(System.Environment.GetEnvironmentVariable(variable)))
    return System.IO.FileStream(SafeFileHandle(handle, False), access)


request_pipe = System.IO.StreamReader(inherited_stream("REQUEST_FD", System.IO.FileAccess.Read))
reply_pipe = System.IO.StreamWriter(inherited_stream("REPLY_FD", System.IO.FileAccess.Write))
terminal = inherited_stream("UART_FD", System.IO.FileAccess.Write)


def request(function):
    """Lets the host call a function by its name."""
    REQUESTS[function.__name__] = function
    return function


def observation(function):
    """A request that changes nothing, so the machine need not be paused for it."""
    OBSERVATIONS.add(function.__name__)
    return request(function)


def reply(*words):
    terminal.Flush()
    reply_pipe.Write(" ".join(map(str, words)) + "\n")
    reply_pipe.Flush()


def parse_arguments(words):
    """A word is a number, or x and text in hex, or a bracket around a list of such."""
    open_lists = [[]]
    for word in words:
        if word == "[":
            open_lists.append([])
        elif word == "]":
            finished = open_lists.pop()
            open_lists[-1].append(finished)
        else:
            open_lists[-1].append(word[1:].decode("hex") if word[0] == "x" else int(word))
    return open_lists[0]


def serve_requests(only_observations=False):
    """Serves them up to one that this thread cannot serve, and returns its name and arguments."""
    while True:
        words = request_pipe.ReadLine().split(" ")
        name, arguments = words[0], parse_arguments(words[1:])
        if name in ENDS_A_STOP or (only_observations and name not in OBSERVATIONS):
            return name, arguments
        REQUESTS[name](*arguments)


@request
def require(script):
    """Loads another script of this folder, once."""
    if script not in loaded_scripts:
        loaded_scripts.add(script)
        exec(System.IO.File.ReadAllText("scripts/" + script), globals())


@request
def quit():
    System.Environment.Exit(0)


def main():
    try:
        require("agent_machine.py")
        while True:
            name, arguments = chip.deferred_request or serve_requests()
            chip.deferred_request = None
            REQUESTS[name](*arguments)
    except Exception:
        System.Console.Error.WriteLine("Fatal error: " + str(sys.exc_info()[1].clsException))
        System.Environment.Exit(1)


main()

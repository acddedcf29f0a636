"""Runs a verb as someone at a terminal would."""

import contextlib
import os
import pty
import termios


def on_terminal(task, verb, *arguments, typed="", expect=0):
    """Returns what the terminal was sent."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (40, 120))
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    process = task.spawn(verb, *arguments, env={"TERM": "xterm"}, **streams)
    os.close(theirs)
    os.write(ours, typed.encode())
    screen = b""
    with contextlib.suppress(OSError):  # Reading fails once the process has gone.
        while received := os.read(ours, 4096):
            screen += received
    os.close(ours)
    process.finish(expect=None)
    text = screen.decode().replace("\r\n", "\n")
    assert process.code == expect, text
    return text

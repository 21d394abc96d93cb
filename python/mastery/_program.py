"""Running the program, and hearing what it says."""

import re
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from ._errors import Interrupted, MasteryError, UsageError

Listener = Callable[[str], object]

#: The folder of the programs train and mastery.
PROGRAMS = Path(__file__).parent / "bin"

if sys.platform == "win32":
    # Windows can send only Ctrl-Break, and only to a whole group of processes. Go takes it for an interrupt.
    INTERRUPT, CREATION_FLAGS, SUFFIX = signal.CTRL_BREAK_EVENT, subprocess.CREATE_NEW_PROCESS_GROUP, ".exe"
else:
    INTERRUPT, CREATION_FLAGS, SUFFIX = signal.SIGINT, 0, ""

WRONG_CALL = 2
SAVED = re.compile(r"the run is saved, and goes on if you add --out (.*) --resume")


def execute(
    arguments: Sequence[str], output: Path, show: Listener, warn: Listener, reword: Callable[[str], str]
) -> list[str]:
    """Run a command of mastery into the file output, and return the lines of progress that it showed.

    Every message passes through reword. If Python is interrupted, the program is too, and has time to save.
    """
    program = "train" if arguments[0] == "train" else "mastery"  # as its errors begin
    shown: list[str] = []
    failure: list[str] = []

    def hear(line: str) -> None:
        line = reword(line.rstrip("\n"))
        if failure or line.startswith((f"{program}: ", "panic: ", "fatal error: ")):
            failure.append(line)
        elif line.startswith(("warning: ", "no GPU is used")):
            warn(line.removeprefix("warning: "))
        else:
            shown.append(line)
            show(line)

    with (
        output.open("wb") as stdout,
        subprocess.Popen(
            [PROGRAMS / f"mastery{SUFFIX}", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            creationflags=CREATION_FLAGS,
        ) as process,
    ):
        try:
            for line in process.stderr or ():
                hear(line)
            process.wait()
        except KeyboardInterrupt:
            _raise_if_saved(_message(program, [*failure, *_stop(process)]))
            raise
        except BaseException:  # such as a warning that the caller has made an error
            _stop(process)
            raise
    if process.returncode == 0:
        return shown
    message = _message(program, failure) or "\n".join([f"{program} {_ending(process.returncode)}", *failure])
    if process.returncode == 128 + signal.SIGINT:
        _raise_if_saved(message)
    raise (UsageError if process.returncode == WRONG_CALL and _message(program, failure) else MasteryError)(message)


def _stop(process: subprocess.Popen[str]) -> list[str]:
    """Ask a program to stop, and return its last words. A second interrupt does not wait for them."""
    try:
        process.send_signal(INTERRUPT)
        return process.stderr.read().splitlines() if process.stderr else []
    except KeyboardInterrupt:
        process.kill()
        raise
    finally:
        process.wait()


def _message(program: str, lines: Sequence[str]) -> str:
    """Return the error that a program ended with, or "" if it gave none."""
    return "\n".join(["", *lines]).partition(f"\n{program}: ")[2]


def _raise_if_saved(message: str) -> None:
    if saved := SAVED.search(message):
        raise Interrupted(message, Path(saved[1]).absolute()) from None


def _ending(code: int) -> str:
    return f"was ended by signal {-code}, as when memory runs out" if code < 0 else f"ended with the exit code {code}"

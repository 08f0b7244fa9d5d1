"""A local command: the task on its standard input, the reply on its standard output."""

import asyncio
import os
import shlex
import shutil
import signal
import sys
from contextlib import suppress
from tempfile import TemporaryFile

from glossogen.gym.bus.client import TOKEN_VARIABLE
from glossogen.gym.targets.target import MAX_REPLY_CHARS, CutShort, NoReply, Target
from glossogen.gym.trial import Profile
from glossogen.models.values import Bill
from glossogen.support.errors import InputError, NoVerdictError


class CommandTarget(Target):
    def __init__(self, name: str, command: str) -> None:
        try:
            self._words = shlex.split(command)
        except ValueError as error:
            raise InputError(f"cmd:{command}: {str(error).lower()}.") from error
        if not (self._words and shutil.which(self._words[0])):
            raise InputError(f"cmd:{command}: no such program, or it is not executable.")
        profile = Profile(kind="command", description=command, context="a new process for each trial")
        super().__init__(name, profile)

    async def ask(self, subject: str, text: str, wait: float, charges: list[Bill]) -> str:
        with TemporaryFile() as task, TemporaryFile() as complaints:
            task.write(text.encode() + b"\n")
            task.seek(0)
            try:
                process = await asyncio.create_subprocess_exec(
                    *self._words,
                    stdin=task,
                    stdout=asyncio.subprocess.PIPE,
                    stderr=complaints,
                    env={name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE},
                    start_new_session=True,
                )
            except OSError as error:
                raise NoVerdictError(f"{self._words[0]} cannot be started: {error.strerror}") from error
            try:
                async with asyncio.timeout(wait):
                    reply = await _output_of(process)
            except BaseException as error:
                await _end(process)
                raise NoReply(wait) if isinstance(error, TimeoutError) else error from None
            if process.returncode:
                complaints.seek(max(complaints.seek(0, os.SEEK_END) - 300, 0))
                said = " ".join(complaints.read().decode(errors="replace").split())
                raise CutShort(f"the command exited with {process.returncode}. {said}".strip(), reply)
            return reply


async def _output_of(process: asyncio.subprocess.Process) -> str:
    assert process.stdout
    try:
        output = await process.stdout.readexactly(MAX_REPLY_CHARS + 1)
    except asyncio.IncompleteReadError as ended:
        await process.wait()
        return ended.partial.decode(errors="replace")
    raise CutShort(f"the command wrote more than {MAX_REPLY_CHARS:,} bytes", output.decode(errors="replace"))


async def _end(process: asyncio.subprocess.Process) -> None:
    """Kills the process, and any that it started."""
    with suppress(ProcessLookupError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    with suppress(TimeoutError):  # A child that left the group may hold the pipe open.
        await asyncio.wait_for(process.communicate(), 1.0)

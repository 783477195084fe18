"""A single-threaded interpreter that calls functions which fork, for a caller that must not fork itself.

Unlike multiprocessing's `forkserver` and `spawn`, it never imports the caller's `__main__`, so a script needs no guard.
"""

import atexit
import os
import pickle
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from struclick.fork_safety import SINGLE_THREAD_ENVIRONMENT
from struclick_shared.errors import StruclickError

# Ctrl+C reaches the whole process group. The caller handles it, and then closes the server.
_BOOTSTRAP = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[1:]; "
    f"from {__name__} import serve_requests; serve_requests()"
)


class ForkServer:
    """The caller's handle on a server process, which executes one call at a time."""

    def __init__(self, process_group: int | None = None) -> None:
        module_paths = [str(Path(path).absolute()) for path in sys.path]
        self.stderr_id = _get_stderr_id()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-X", f"utf8={sys.flags.utf8_mode}", "-c", _BOOTSTRAP, *module_paths],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | SINGLE_THREAD_ENVIRONMENT,
            process_group=process_group,
        )

    def call[T](self, function: Callable[..., T], *arguments: object, callback: Callable[..., None]) -> T:
        """Return `function(*arguments, callback)`, evaluated in the caller's current directory and environment.

        `function` must call `callback` regularly: in the server, that call raises once the caller has gone.
        Any exception closes the server.
        """
        assert self.process.stdin and self.process.stdout
        try:
            with suppress(BrokenPipeError):
                _send_message(
                    self.process.stdin, (Path.cwd(), os.environ | SINGLE_THREAD_ENVIRONMENT, function, arguments)
                )
            while True:
                try:
                    kind, value = pickle.load(self.process.stdout)
                except EOFError:
                    exit_code = self.process.wait()
                    raise StruclickError(f"the task scheduler's process died with exit code {exit_code}") from None
                if kind == "raise":
                    raise value
                if kind == "return":
                    result: T = value
                    return result
                callback(*value)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Close the pipes, and wait until the server has stopped its child processes and exited."""
        with suppress(BrokenPipeError), self.process:
            pass


_idle_servers: list[ForkServer] = []


def call_in_fork_server[T](function: Callable[..., T], *arguments: object, callback: Callable[..., None]) -> T:
    """Like `ForkServer.call`, on a server that is kept for later calls, so that its imports are paid for once."""
    server = _acquire_server()
    result = server.call(function, *arguments, callback=callback)
    _idle_servers.append(server)
    return result


def _acquire_server() -> ForkServer:
    with suppress(IndexError):
        while server := _idle_servers.pop():
            # In a forked copy of the caller, `poll` reports the parent's servers as exited.
            if server.process.poll() is None and server.stderr_id == _get_stderr_id():
                return server
            server.close()
    return ForkServer()


@atexit.register
def _close_idle_servers() -> None:
    while _idle_servers:
        # A forked copy of the caller may hold the pipes open, so closing them is not enough.
        _idle_servers[-1].process.kill()
        _idle_servers.pop().close()


def _get_stderr_id() -> tuple[int, int] | None:
    try:
        status = os.fstat(2)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def serve_requests() -> None:
    """Execute the calls that arrive on standard input, until the caller closes it or exits."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    with suppress(EOFError, BrokenPipeError):
        while True:
            directory, environment, function, arguments = pickle.load(sys.stdin.buffer)
            try:
                os.chdir(directory)
                os.environ.clear()
                os.environ.update(environment)
                tempfile.tempdir = None  # Cached from the previous TMPDIR.
                reply = "return", function(*arguments, lambda *values: _send_message(replies, ("callback", values)))
            except Exception as error:
                if not isinstance(error, StruclickError | OSError):
                    error.add_note(traceback.format_exc())
                reply = "raise", error
            os.chdir(os.sep)
            _send_message(replies, reply)
    os._exit(0)


def _send_message(pipe: IO[bytes], message: Any) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()

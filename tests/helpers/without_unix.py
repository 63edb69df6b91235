"""Importing this makes the process lack what Windows lacks, and refuse what Windows refuses.

It cannot be undone, so only a script in a subprocess may import it, before any of mlregret.
"""

import importlib
import os
import signal
import sys
import tempfile
import traceback
import warnings

# These choose their Unix code by the platform's name, which stays Linux, so they come first.
import joblib  # noqa: F401
import psutil

_MODULES = "fcntl grp posix pty pwd readline resource syslog termios tty"
_IN_OS = """
    O_ASYNC O_CLOEXEC O_DIRECTORY O_NOFOLLOW O_TMPFILE chown fchmod fchown fork getegid
    geteuid getgid getloadavg getpgid getsid getuid killpg mkfifo nice register_at_fork
    sched_getaffinity setsid statvfs sysconf
"""
_IN_SIGNAL = "SIGALRM SIGCHLD SIGHUP SIGIO SIGKILL SIGPIPE SIGUSR1 alarm pthread_sigmask"


def _is_in_unix_code():
    """Tell whether the caller is a library that removes open files only where Unix allows it."""
    modules = (
        frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(sys._getframe())
    )
    return any(module.startswith(("tempfile", "filelock")) for module in modules)


def _refuse(event, arguments):
    if event == "subprocess.Popen" and str(arguments[0]).startswith("/bin/"):
        raise FileNotFoundError(2, "No such file or directory", arguments[0])
    if event in ("os.rename", "os.remove") and not _is_in_unix_code():
        still_open = {file.path for file in psutil.Process().open_files()}
        for path in arguments[:2]:
            if not isinstance(path, int) and os.path.realpath(path) in still_open:
                raise PermissionError(13, "The file is being used by another process", path)


sys.modules.update(dict.fromkeys(_MODULES.split()))  # None makes an import fail
for module, names in ((os, _IN_OS), (signal, _IN_SIGNAL)):
    for name in names.split():
        vars(module).pop(name, None)
importlib.reload(tempfile)  # which has noted that there is O_TMPFILE
sys.addaudithook(_refuse)
# Under -X warn_default_encoding: on Windows the default is not UTF-8.
warnings.filterwarnings("error", category=EncodingWarning, module="mlregret")

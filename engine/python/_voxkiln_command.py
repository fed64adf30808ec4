"""The `voxkiln` command. It is outside the package, so that it need not wait for that to load."""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "voxkiln", "bin", "voxkiln")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that would be inherited
    os.execv(program, [program, *sys.argv[1:]])

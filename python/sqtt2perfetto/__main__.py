"""The `sqtt2perfetto` command."""

import signal
import sys

from . import _native


def main() -> int:
    """Runs the command on this process's arguments, and gives its exit status."""
    # The command expects the signals as its caller left them, and Python has changed these two.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform != "win32":
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    return _native.main(["sqtt2perfetto", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())

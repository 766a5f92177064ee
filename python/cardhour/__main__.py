"""The `cardhour` command."""

import signal
import sys

from . import _core


def main() -> int:
    # Python's own handler would wait for the command to end.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _core.command(["cardhour", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())

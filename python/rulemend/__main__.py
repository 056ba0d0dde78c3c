"""The `rulemend` command, which `python -m rulemend` runs too."""

import signal
import sys

from ._native import run_command


def main() -> None:
    # Python's own handler would only note a Ctrl-C, and act on it after the command had ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(run_command(["rulemend", *sys.argv[1:]]))


if __name__ == "__main__":
    main()

"""The `rulemend` command. It stands outside the package, whose import would double its start-up time."""

import signal
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec


def main() -> None:
    # Python's own handler would only note a Ctrl-C, and act on it after the command had ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    package = find_spec("rulemend")
    spec = package and PathFinder.find_spec("rulemend._native", package.submodule_search_locations)
    if not spec or not spec.loader:
        sys.exit("error: rulemend's native module is missing; install the package again")
    native = module_from_spec(spec)
    spec.loader.exec_module(native)
    sys.exit(native.run_command(["rulemend", *sys.argv[1:]]))

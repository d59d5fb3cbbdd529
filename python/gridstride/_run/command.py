"""python -m gridstride run, which does all that `python` does with a script or a module."""

import atexit
import builtins
import importlib.machinery
import os
import runpy
import sys
from types import ModuleType, TracebackType
from typing import Any, NamedTuple

from .._runtime.settings import fuse_mode
from . import imports, owners, script

USAGE = """\
usage: python -m gridstride run [--report] [--include PACKAGE]... (SCRIPT | -m MODULE) [ARGUMENT]...

Runs a program as python does, with its large work on NumPy's arrays done on the GPU.

  --report           print what each line has done, at the end
  --include PACKAGE  also speed up an installed package, as if it were your own code"""

_PACKAGE_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep


class Command(NamedTuple):
    target: str
    is_module: bool
    arguments: list[str]
    reports: bool
    included: list[str]


def _fail(message: str) -> SystemExit:
    print(message, file=sys.stderr)
    return SystemExit(2)


def _parse(words: list[str]) -> Command:
    """Everything after the script is the script's, which argparse cannot be made to respect."""
    reports, included = False, []
    while True:
        match words:
            case ["-h" | "--help", *_]:
                print(USAGE)
                sys.exit()
            case ["--report", *words]:
                reports = True
            case ["--include", package, *words]:
                included.append(package)
            case [option, *words] if option.startswith("--include="):
                included.append(option.removeprefix("--include="))
            case ["-m", module, *arguments]:
                return Command(module, True, arguments, reports, included)
            case [path, *arguments] if not path.startswith("-"):
                return Command(path, False, arguments, reports, included)
            case _:
                raise _fail(USAGE)


def _report_at_exit() -> None:
    profile = imports.import_package().profile().__enter__()
    process = os.getpid()
    atexit.register(lambda: os.getpid() == process and print(profile, file=sys.stderr))


def _new_main() -> dict[str, Any]:
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(__annotations__={}, __builtins__=builtins)
    return vars(main)


def _run_file(path: str, variables: dict[str, Any]) -> None:
    path = os.path.join(os.getcwd(), path)
    loader = importlib.machinery.SourceFileLoader("__main__", path)
    try:
        source = loader.get_data(path)
    except OSError as error:
        reason = f"[Errno {error.errno}] {error.strerror}"
        raise _fail(f"{sys.orig_argv[0]}: can't open file {path!r}: {reason}") from None
    variables.update(__file__=path, __cached__=None, __loader__=loader)
    code = compile(source, path, "exec", dont_inherit=True)
    if fuse_mode() != "off":
        code = imports.compile_script(imports.parse_again(source, path), path, code)
    exec(code, variables)


def _run(command: Command) -> None:
    """runpy has no public way to run a module in `__main__` itself, as `python -m` does."""
    as_main = runpy._run_module_as_main  # type: ignore[attr-defined]
    target, variables = command.target, _new_main()
    sys.argv[:] = ["-m" if command.is_module else target, *command.arguments]
    own_entries = 0 if sys.flags.safe_path else 1  # that `python -m gridstride` has put on the path
    if command.is_module:
        if target == "pytest" and fuse_mode() != "off":
            imports.rewrite_for_pytest()
        as_main(target)
    elif os.path.isdir(target) or target.endswith((".zip", ".pyz")):
        sys.path[:own_entries] = [os.path.abspath(target)]
        as_main("__main__", alter_argv=False)
    else:
        sys.path[:own_entries] = [os.path.dirname(os.path.realpath(target))] * own_entries
        _run_file(target, variables)


def _without_our_frames(traceback: TracebackType | None) -> TracebackType | None:
    kept = []
    while traceback:
        if not traceback.tb_frame.f_code.co_filename.startswith(_PACKAGE_FOLDER):
            kept.append(traceback)
        traceback = traceback.tb_next
    for entry in reversed(kept):
        traceback = TracebackType(traceback, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return traceback


def _hide_our_frames(error: BaseException) -> None:
    """Python itself reports the exception and chooses the exit status, but from the script down."""
    hook, traceback = sys.excepthook, _without_our_frames(error.__traceback__)

    def report(kind: type[BaseException], error: BaseException, _: object) -> None:
        sys.excepthook = hook
        hook(kind, error.with_traceback(traceback), traceback)

    sys.excepthook = report


def run(words: list[str]) -> None:
    command = _parse(words)
    owners.included += command.included
    if not hasattr(sys.modules["gridstride"], "fuse"):
        del sys.modules["gridstride"]  # It is empty so far, and is imported again when needed.
    if command.reports:
        _report_at_exit()
    if fuse_mode() != "off":
        script.start()  # It is never stopped, so that values which nobody needs are not computed.
    try:
        _run(command)
    except SystemExit:
        raise
    except BaseException as error:
        _hide_our_frames(error)
        raise

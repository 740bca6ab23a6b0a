"""The report that belongs with a bug or a timing."""

import platform

from tsrust._native import runtime
from tsrust._runtime.threads import count_threads


def show_config() -> None:
    """Print the versions, the instruction set and the number of threads in use.

    Examples
    --------
    >>> import tsrust
    >>> tsrust.show_config()
    tsrust: ...
    instruction set: ...
    threads: ...
    """
    from importlib.metadata import version

    supported = ", ".join(runtime.supported_instruction_sets())
    print(f"tsrust: {runtime.VERSION}")
    print(f"python: {platform.python_version()} on {platform.system()} {platform.machine()}")
    for package in ["numpy", "scikit-learn", "joblib"]:
        print(f"{package}: {version(package)}")
    print(f"instruction set: {runtime.instruction_set()} (this CPU has {supported})")
    print(f"threads: {count_threads(None)}")

"""Python under strace, which sees the connections of native libraries and children too."""

import re
import shutil
import sys

HAS_STRACE = shutil.which("strace") is not None


def traced(folder, *python_arguments):
    trace = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=network"]
    return [*trace, "-o", folder / "calls.log", sys.executable, *python_arguments]


def connections(folder):
    calls = (folder / "calls.log").read_text().splitlines()
    return [line for line in calls if re.search(r"(connect|send\w+)\(.*AF_INET", line)]

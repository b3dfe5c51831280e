"""Settings for a whole process: only for the command line and our workers, never a caller's."""

import atexit
import gc
import logging
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module

_TALKATIVE = ("pydicom", "highdicom", "dicomweb_client", "nibabel.global")
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_HEAP = {-1: 1 << 30, -3: 1 << 30, -8: 1}
"""M_TRIM_THRESHOLD, M_MMAP_THRESHOLD and M_ARENA_MAX: one heap, which holds large arrays too."""


def silence_libraries() -> None:
    """Stop the DICOM and NIfTI libraries from printing. They quote values, names included."""
    for logger in map(logging.getLogger, _TALKATIVE):
        # Not by level, which pydicom sets anew when it is imported.
        logger.disabled, logger.propagate = True, False
        logger.addHandler(logging.NullHandler())
    warnings.filterwarnings("ignore", module=r"pydicom|highdicom|wetread\.\w+\.dicom\.")
    # loky replaces a worker whose memory has grown, which is no cause for alarm.
    warnings.filterwarnings("ignore", "A worker (was restarted|stopped)", module="loky")


def collect_garbage_rarely() -> None:
    """The libraries' many objects are no garbage, yet searching them slows both start and exit."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def reuse_freed_memory() -> None:
    """glibc hands each freed scan back, and pays for fresh pages for the next. For short jobs."""
    import ctypes

    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for option, value in _HEAP.items():
            mallopt(option, value)


def import_nibabel_alone() -> None:
    """It would load pydicom, which takes longer than itself, for NIfTI extensions that we skip."""
    if "pydicom" not in sys.modules:
        sys.modules["pydicom"] = None  # type: ignore[assignment]  # importing it now fails
        try:
            import_module("nibabel")
        finally:
            del sys.modules["pydicom"]


def exit_cleanly(number: int) -> None:
    """Unwind as on Ctrl+C, so that temporary files go. A second signal must not cut that short."""
    for each in _STOP_SIGNALS:
        if signal.getsignal(each) != signal.SIG_IGN:
            signal.signal(each, lambda *_: None)
    raise SystemExit(128 + number)


@contextmanager
def on_stop_signals(stop: Callable[[int], object]) -> Iterator[None]:
    """Call `stop` on SIGTERM and SIGHUP, unless they are ignored, as under nohup."""
    before = {}
    if threading.current_thread() is threading.main_thread():
        for each in _STOP_SIGNALS:
            if signal.getsignal(each) not in (signal.SIG_IGN, None):
                before[each] = signal.signal(each, lambda number, _: stop(number))
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)

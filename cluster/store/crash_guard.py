"""Turns a crash inside LMDB into a message.

LMDB trusts its own pages: a damaged one, or a file cut short while it is mapped, raises a fatal signal. Checking every
page first would make opening a store take time in proportion to its size. Python's `signal` module cannot take these
signals, since it runs handlers only after the faulting call returns, so the handler is given to the C library.
"""

import ctypes
import os
import signal
import traceback

from sprouts.cluster.store.environment import Store

_Handler = ctypes.CFUNCTYPE(None, ctypes.c_int)
_libc = ctypes.CDLL(None)


def install() -> None:
    """For a whole program only: a crash in a store ends the process with status 1."""
    for number in (signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGFPE):
        _libc.signal(number, _on_crash)


def _report(number: int) -> None:
    # The handler runs on the faulting thread, on top of the frames that called LMDB.
    for frame, _ in traceback.walk_stack(None):
        if isinstance(store := frame.f_locals.get("self"), Store):
            os.write(2, os.fsencode(f"sprouts: the store {store.path} is damaged: a page cannot be read\n"))
            os._exit(1)
    _libc.signal(number, None)
    signal.raise_signal(number)


_on_crash = _Handler(_report)

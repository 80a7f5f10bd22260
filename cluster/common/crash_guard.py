"""Turns a crash inside LMDB into a message.

LMDB trusts its own pages: a damaged one, or a file cut short while it is mapped, raises a fatal signal. Checking every
page first would make opening a store take time in proportion to its size. No Python may run after such a signal, so the
message is prepared beforehand, and the handler in crash_guard.cpp prints it.
"""

import ctypes
import os
import threading

from sprouts.cluster.common.processes import library_path

_handler = ctypes.PyDLL(library_path("crash_guard"))
# Keeps alive the text that the handler points to.
_thread = threading.local()


def install() -> None:
    """For a whole program only, since it replaces the handlers of the fatal signals."""
    _handler.install()


def last_words(message: str) -> bytes:
    return os.fsencode(f"sprouts: {message}\n")


def swap_last_words(text: bytes | None) -> bytes | None:
    """If this thread crashes from now on, print the text and end the process with status 1. Returns the text before."""
    before: bytes | None = getattr(_thread, "last_words", None)
    _handler.set_last_words(text)
    _thread.last_words = text
    return before

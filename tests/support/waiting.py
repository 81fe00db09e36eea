"""Waiting for a condition, never for a fixed time."""

import time

import psutil

LONGEST_INTERVAL = 0.25


def wait_for(condition, what=None, timeout=30, interval=0.05):
    """The first true value that `condition()` gives. An AssertionError from it counts as false."""
    started = time.monotonic()
    while True:
        failure = None
        try:
            if value := condition():
                return value
        except AssertionError as error:
            failure = error
        if (waited := time.monotonic() - started) > timeout:
            raise AssertionError(f"Waited {timeout} s for {what or condition.__qualname__}") from failure
        # Asking often would take the CPU from the work that a long wait is for.
        time.sleep(max(interval, min(waited / 10, LONGEST_INTERVAL)))


def wait_for_pid(pid_file):
    """Return the process id in a file, once it has been written."""
    return int(wait_for(lambda: pid_file.exists() and pid_file.read_text(), pid_file))


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True

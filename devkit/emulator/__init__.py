"""A stand-in for Content Safety and Speech. It passes all but test cards, and hears only test sounds."""

from devkit.emulator.app import create_app
from devkit.emulator.control import EmulatorControl

__all__ = ["EmulatorControl", "create_app"]

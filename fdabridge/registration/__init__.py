"""Registration: separating the timing of curves (phase) from their heights (amplitude)."""

from fdabridge.registration.fit import register
from fdabridge.registration.result import RegistrationResult
from fdabridge.registration.warps import Warps

__all__ = ["RegistrationResult", "Warps", "register"]

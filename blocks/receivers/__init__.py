"""What a digital receiver has around its equalizer."""

from .carrier_loop import CarrierLoop
from .decorrelator import Decorrelator
from .error_counter import ErrorCounter
from .gain_loop import GainLoop
from .lock_detector import LockDetector
from .running_mean import RunningMean
from .squelch import Squelch

__all__ = [
    "CarrierLoop",
    "Decorrelator",
    "ErrorCounter",
    "GainLoop",
    "LockDetector",
    "RunningMean",
    "Squelch",
]

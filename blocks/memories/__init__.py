"""Delays, buffers, changes of rate and fixed filters."""

from .audio_dc_blocker import AudioDCBlocker
from .automatic_gain import AutomaticGain
from .band_guard import BandGuard
from .buffers import Buffer, Unbuffer
from .buzz import BuzzTracker
from .changing_plant import DriftingPlant, SwitchingPlant
from .click_blanker import ClickBlanker
from .click_finder import ClickFinder
from .click_limiter import ClickLimiter
from .covariance_whitener import CovarianceWhitener
from .decorrelation import DecorrelationDelay
from .delay import Delay, UnitDelay
from .drift_detector import DriftDetector
from .drive_guard import DriveGuard, DriveTrim
from .eye_monitor import EyeMonitor
from .fir import FIRFilter
from .fir_bank import FIRBank
from .gamma import GammaMemory
from .guard import EstimateGuard
from .hum_gate import HumGate
from .idle import IdleDetector, IdleSelector
from .iir import IIRFilter
from .jumps import JumpDetector
from .knocks import KnockDetector
from .laguerre import LaguerreMemory
from .mains_tracker import MainsTracker
from .notch import AdaptiveNotch
from .offsets import DCBlocker, OffsetRemover, StartingLevel
from .paired_offsets import PairedOffsetRemover
from .pops import PopBlocker, SurgeDetector
from .rates import Downsample, Upsample
from .rehearsal import Rehearsal
from .selector import EstimateSelector
from .short_time import InverseShortTimeFFT, ShortTimeFFT
from .silence import SilenceMask
from .spectrum_whitener import SpectrumWhitener
from .standardizer import Standardizer
from .tap_delay import TapDelay

__all__ = [
    "AdaptiveNotch",
    "AudioDCBlocker",
    "AutomaticGain",
    "BandGuard",
    "Buffer",
    "BuzzTracker",
    "ClickBlanker",
    "ClickFinder",
    "ClickLimiter",
    "CovarianceWhitener",
    "DCBlocker",
    "DecorrelationDelay",
    "Delay",
    "Downsample",
    "DriftDetector",
    "DriftingPlant",
    "DriveGuard",
    "DriveTrim",
    "EstimateGuard",
    "EstimateSelector",
    "EyeMonitor",
    "FIRBank",
    "FIRFilter",
    "GammaMemory",
    "HumGate",
    "IIRFilter",
    "IdleDetector",
    "IdleSelector",
    "InverseShortTimeFFT",
    "JumpDetector",
    "KnockDetector",
    "LaguerreMemory",
    "MainsTracker",
    "OffsetRemover",
    "PairedOffsetRemover",
    "PopBlocker",
    "Rehearsal",
    "ShortTimeFFT",
    "SilenceMask",
    "SpectrumWhitener",
    "Standardizer",
    "StartingLevel",
    "SurgeDetector",
    "SwitchingPlant",
    "TapDelay",
    "Unbuffer",
    "UnitDelay",
    "Upsample",
]

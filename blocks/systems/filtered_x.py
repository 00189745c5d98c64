from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from adaflow.kit import (
    Adaptor,
    Array,
    Breadboard,
    Criterion,
    DivergenceError,
    ParameterError,
    Problem,
    Result,
    System,
    SystemResult,
    option,
    parameter,
    size,
)

from ..adaptors.kalman_step import KalmanStepAdaptor
from ..adaptors.nlms import NLMSAdaptor
from ..backpropagation.error_scanner import ErrorScanner
from ..backpropagation.multiple_error import MultipleError
from ..memories.covariance_whitener import CovarianceWhitener
from ..memories.drive_guard import SETTLING, DriveGuard, DriveTrim
from ..memories.fir import FIRFilter
from ..memories.fir_bank import FIRBank
from ..memories.offsets import DCBlocker, OffsetRemover
from ..memories.tap_delay import TapDelay
from ..operators.difference import Difference
from ..operators.gain import Gain
from ..operators.matrix_product import MatrixProduct
from ..operators.sum import Sum
from ..sources.constant import Constant
from ..sources.ports import Input, Output
from ..synapses.linear import LinearSynapse
from .batch_fit import energy, lagged
from .boards import filter_board, insert, supervised, whiten

TRIPS = 4  # of sound along the path, which a new level takes longer to count
HOLD = 0.5  # of the error's power, through a pause in the noise
FEWEST_JUDGED, MOST_JUDGED, MOST_JUDGED_WEIGHTS = 256, 4096, 256  # samples at the end of a run, and weights
STALLED_SHARES = 0.25, 1.25  # of the noise's power: above these a run does harm, which is reported anyway
BETTER_RATIO = 0.1  # of the error's power
LOADING = 1e-6  # of the regressor's power, so that a fixed filter needs no absurd drive


class Controlled(SystemResult):
    """What `FilteredX` gives."""

    @property
    def drive(self) -> Array:
        """What the speakers are sent. They play it with the opposite sign."""
        return self["drive"]


class FilteredX(System[Controlled]):
    """Active noise control: error = d - secondary_path * drive, where drive = w^T [x(n), ..., x(n - taps + 1)].

    `error` is the noise that is left at the microphones, and `output` is the drive as it arrives there. The adaptor
    sees x through `estimate`, and converges if that is within 90 degrees of the true path wherever x has power.
    It costs about 4 taps + 3 path lengths products for each reference, microphone and speaker.
    Widrow, Shur and Shaffer, "On adaptive inverse control", 1981.

    taps: for each reference in x, and each speaker.
    secondary_path: the true impulse response from speaker to microphone; or (microphones, speakers, length).
    estimate: the controller's model of it, of any length; by default a perfect one.
    adaptor, criterion: by default it learns from the error that the present weights would have left, so the path's
        delay does not limit its step. It starts softly, withholds a wild drive, and turns the drive down if the true
        path proves louder than `estimate`. Naming either gives textbook filtered-x.
    whiten: whether the default takes Newton steps, which also cancel close tones behind a long delay. Their cost
        grows as the square of the weights.

    >>> x = np.random.default_rng(0).standard_normal(3000)
    >>> FilteredX(2, secondary_path=[0, 0.5]).run(x, np.convolve(x, [0, 1, 2])[:3000]).weights.round(2)
    array([2., 4.])
    """

    result_type = Controlled
    derived_ports: ClassVar[dict[str, str]] = {"secondary_path": "true_path.value", "estimate": "model.value"}
    taps: int = size()
    secondary_path: Any = parameter(shape=("speakers", "length"))
    estimate: Any = parameter(default=None, shape=("speakers", "length"))
    adaptor: Adaptor | None = option(default=None, kind=Adaptor)
    criterion: Criterion = supervised()
    whiten: bool = option(default=False, choices=(False, True), kw_only=True)

    def check(self) -> None:
        super().check()
        true, estimate = self._paths("secondary_path"), self._paths("estimate")
        if true.shape[:2] != estimate.shape[:2]:
            raise ParameterError(
                f"FilteredX.secondary_path has (microphones, speakers) = {true.shape[:2]}, and estimate has "
                f"{estimate.shape[:2]}. Estimate every path."
            )
        if self.whiten and not self._is_default:
            raise ParameterError("FilteredX.whiten is for the default rule. Leave out the adaptor and the criterion.")
        if not estimate.any():
            raise ParameterError("FilteredX.estimate is all zeros, so nothing would be learned. Give it the path.")

    def run(self, x: Any = None, d: Any = None, **options: Any) -> Controlled:
        try:
            return super().run(x, d, **options)
        except DivergenceError as error:
            if share := self.share_out_of_phase():
                error.args = (
                    f"{error} But the estimate is more than 90 degrees from the true path at {100 * share:.3g}% "
                    "of all frequencies, where no step is small enough. Measure the path again.",
                )
            raise

    @property
    def lags(self) -> range:
        return range(self.taps + self._paths("secondary_path").shape[-1] - 1)

    def share_out_of_phase(self) -> float:
        """The share of frequencies at which the estimate would drive the weights the wrong way."""
        paths = self._paths("secondary_path"), self._paths("estimate")
        count = max(512, 4 * max(path.shape[-1] for path in paths))
        true, estimate = (np.fft.fft(path, count).transpose(2, 0, 1) for path in paths)
        rates = np.linalg.eigvals(estimate.conj().mT @ true)
        return float(np.mean(rates.real.min(axis=1) < -1e-9 * np.abs(rates).max()))

    def problems_in(self, result: Controlled, x: Array | None, d: Array | None) -> Iterator[Problem]:
        """Gradient steps stall on tones that the taps can hardly tell apart, though a fixed filter cancels them."""
        if x is None or d is None or not self._is_default or not len(x) == len(d) == len(result.error):
            return
        count, weights = min(len(d) // 4, MOST_JUDGED), np.size(result.weights)
        may_learn = result.plan.request.adapt and np.all(result.final["adaptor.enabled"])
        if not may_learn or weights > MOST_JUDGED_WEIGHTS or count < max(FEWEST_JUDGED, 4 * weights):
            return
        before, after = (np.var(signal[-count:], axis=0).sum() for signal in (d, result.error))
        if not STALLED_SHARES[0] * before < after < STALLED_SHARES[1] * before:
            return
        if (best := self._left_by_fixed_filter(x, d, count)) < BETTER_RATIO * after:
            cure = "" if self.whiten else "If x holds tones that lie close together, give it whiten=True. "
            yield Problem(
                "stalled",
                "adaptor",
                f"FilteredX has stalled: it leaves {100 * after / before:.0f}% of the noise's power, where a fixed "
                f"filter would leave {100 * best / before:.2f}%. {cure}Check the estimate too, or run for longer.",
            )

    def _left_by_fixed_filter(self, x: Array, d: Array, count: int) -> float:
        """The power that is left in the last `count` samples by least squares on as many before them."""
        paths = self._paths("secondary_path")
        references = x.reshape(len(x), -1)[-2 * count - len(self.lags) :].T
        heard = ([np.convolve(row, path)[: len(row)] for path in speakers for row in references] for speakers in paths)
        columns = np.stack([lagged(np.transpose(rows), range(self.taps))[-2 * count :] for rows in heard], axis=1)
        table = np.dstack([columns, d.reshape(len(d), -1)[-2 * count :]])
        early, late = ((half - half.mean(axis=0)).reshape(-1, table.shape[2]) for half in np.split(table, 2))
        gram = early[:, :-1].conj().T @ early
        loading = (LOADING * gram.diagonal().real.mean() or 1) * np.eye(len(gram))
        return energy(late[:, -1] - late[:, :-1] @ np.linalg.solve(gram[:, :-1] + loading, gram[:, -1])) / count

    def _paths(self, name: str) -> Array:
        paths = np.asarray(self.secondary_path if self.values[name] is None else self.values[name])
        if paths.ndim == 2:
            raise ParameterError(
                f"FilteredX.{name} has shape {paths.shape}. Give it shape (length,) or (microphones, speakers, length)."
            )
        return paths if paths.ndim == 3 else paths.reshape(1, 1, -1)

    @property
    def stable_step_size(self) -> float:
        """A step for `NLMSAdaptor` that the estimate's delay allows, even on a tone."""
        return min(0.05, 1 / (2 * self._delay + 1))  # a third of the limit, 2 sin(pi / (4 delay + 2))

    @property
    def _is_default(self) -> bool:
        return self.adaptor is None and self.criterion.quadratic

    @property
    def _delay(self) -> int:
        """The samples by which nearly all of a sound has arrived."""
        energy = np.cumsum(np.sum(np.abs(self._paths("estimate")) ** 2, axis=(0, 1)))
        return int(np.searchsorted(energy, 0.99 * energy[-1]))

    def weights_in(self, result: Result) -> Any:
        weights, speakers = super().weights_in(result), self._paths("estimate").shape[1]
        if "trim" in self.parts:
            weights = weights * result.final["trim.gain"]
        return weights if speakers == 1 else weights.reshape(speakers, -1)

    def build(self) -> Breadboard:
        true, estimate = self._paths("secondary_path"), self._paths("estimate")
        microphones, speakers, _ = true.shape
        is_single, adaptor = microphones == speakers == 1, self.adaptor or NLMSAdaptor(self.stable_step_size)
        board = filter_board(self.taps, adaptor, self.criterion, speakers).replace("desired", Input(microphones))
        board.disconnect("synapse", "output").disconnect("synapse", "criterion")
        board.add("drive", Output()).add("filtered", TapDelay(self.taps))
        board.add("estimate", FIRFilter(estimate[0, 0]) if is_single else FIRBank(np.concatenate(estimate)))
        board.connect("input", "estimate", "filtered")
        if self._is_default:
            drive = self._learn_from_model(board, estimate)
        elif is_single:
            drive = "synapse"
            board.connect("filtered", "adaptor.regressor")
        else:
            drive = "synapse"
            insert(board, "criterion", "joined", MultipleError(speakers, self.taps), "adaptor")
            board.connect("filtered", "joined.filtered").connect("joined.regressor", "adaptor.regressor")
        _play(board, drive, "path", true, line="played")
        return board.connect(drive, "drive").connect("path", "criterion").connect("path", "output")

    def make_drivable(self, board: Breadboard, name: str) -> None:
        """A wire carries the paths end to end. A perfect estimate follows the true path."""
        source = self.derived_ports[name].partition(".")[0]
        board.add(source, Constant(self._paths(name).ravel()))
        users = ["path"] if name == "secondary_path" else []
        users += ["estimate", "expected"] if name == "estimate" or self.estimate is None else []
        for user in (user for user in users if user in board):
            board.connect(source, f"{user}.{'weights' if isinstance(board[user], LinearSynapse) else 'coefficients'}")

    def _learn_from_model(self, board: Breadboard, estimate: Array) -> str:
        """Modified filtered-x: rebuild the noise from the error, and fit a synapse to it. It names the drive."""
        microphones, speakers, _ = estimate.shape
        board.disconnect("delay", "synapse").disconnect("criterion", "adaptor")
        board.replace("synapse", LinearSynapse()).replace("adaptor", KalmanStepAdaptor(hold=HOLD))
        insert(board, "input", "x_varying", DCBlocker(), "estimate")
        insert(board, "input", "x_centered", OffsetRemover(), "delay")
        board.add(
            "guard", DriveGuard(float(np.linalg.norm(estimate) / np.sqrt(microphones)), SETTLING + TRIPS * self._delay)
        )
        board.add("controller", MatrixProduct()).connect("synapse.weights", "controller.matrix")
        board.connect("delay", "controller", "guard").connect("synapse", "guard.arrival")
        _play(board, "guard", "expected", estimate, line="sent")
        board.add("noise", Sum()).add("d_varying", DCBlocker()).add("miss", Difference())
        board.connect("criterion.error", "noise.a", "d_varying").connect("expected", "noise.b")
        noise, regressor = "d_varying", "filtered"
        if microphones * speakers > 1:
            board.add("scan", ErrorScanner(speakers, self.taps)).connect(noise, "scan")
            board.connect(regressor, "scan.filtered")
            noise, regressor = "scan", "scan.regressor"
        board.connect(regressor, "synapse", "miss.b", "adaptor").connect(noise, "miss.a")
        if self.whiten:
            whiten(board, CovarianceWhitener(), regressor, window=regressor)
        board.connect(noise, "adaptor.desired").connect(noise, "guard.desired")
        board.add("trim", DriveTrim()).connect("d_varying", "trim.noise").connect("expected", "trim.sound")
        board.add("trimmed", Gain()).connect("guard", "trimmed").connect("trim", "trimmed.gain")
        return "trimmed"


def _play(board: Breadboard, drive: str, name: str, paths: Array, line: str) -> None:
    """Add a block that gives the sound of `drive` at the microphones."""
    if paths.shape[:2] == (1, 1):
        board.add(name, FIRFilter(paths[0, 0])).connect(drive, name)
    else:
        board.add(line, TapDelay(paths.shape[2])).add(name, LinearSynapse(weights=paths.reshape(len(paths), -1)))
        board.connect(drive, line, name)

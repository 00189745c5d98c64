from typing import Any

from adaflow.kit import Breadboard, Result, System, SystemResult, option, size

from ..criteria.l2 import L2Criterion
from ..filters.kernels.base import KernelAlgorithm
from ..filters.kernels.tracking_krls import TrackingKRLS
from ..memories.standardizer import Standardizer
from ..memories.tap_delay import TapDelay
from ..sources.ports import Input, Output
from .idling import with_stand_in


class KernelFilter(System[SystemResult]):
    """A nonlinear adaptive filter: it learns to make `output` follow d from x, and `error` is d - output.

    taps: for each channel of x.
    kernel: by default `TrackingKRLS`, which chooses its own widths, at any level and offset, and which holds its model
        while x is idle. The textbook's `KLMS`, `QuantizedKLMS`, `KRLS` and `SlidingWindowKRLS` take one width for all
        channels, in the units of x. By default it is the RMS distance of the taps from their mean.
        `weights` has one value for each center, and those are the first columns of `final["kernel.centers"]`.

    >>> x = np.random.default_rng(0).uniform(-1, 1, 300)
    >>> out = KernelFilter(taps=2, kernel=KRLS(threshold=1e-4)).run(x[1:], x[1:] * x[:-1])
    >>> print(np.mean(out.error[200:] ** 2) < 1e-3)
    True
    """

    taps: int = size()
    kernel: KernelAlgorithm = option(default=TrackingKRLS(), kind=KernelAlgorithm)

    def build(self) -> Breadboard:
        board = self._model().add("error", Output())
        if not isinstance(self.kernel, TrackingKRLS):
            return board.connect("kernel.error", "error")
        with_stand_in(board, self._model(), "kernel").add("criterion", L2Criterion())
        board.disconnect("kernel", "output").connect("selector", "output").connect("desired", "criterion.desired")
        return board.connect("selector", "criterion.error", "error")

    def _model(self) -> Breadboard:
        board = Breadboard(
            input=Input(), desired=Input(), delay=TapDelay(self.taps), kernel=self.kernel, output=Output()
        )
        board.connect("input", "delay", "kernel", "output").connect("desired", "kernel.desired")
        is_tracking = isinstance(self.kernel, TrackingKRLS)
        if is_tracking or (self.kernel.width is None and self.kernel.count is None):  # given centers keep their width
            board.add("x_level", Standardizer()).connect("input", "x_level").connect("x_level.scale", "kernel.spread")
        if is_tracking:
            board.add("d_level", Standardizer()).connect("desired", "d_level")
            board.connect("d_level.offset", "kernel.baseline")
            board.connect("x_level", "d_level.witness").connect("d_level", "x_level.witness")
        return board

    def weights_in(self, result: Result) -> Any:
        return result.final["kernel.weights"][..., : int(result.final["kernel.count"].max())]

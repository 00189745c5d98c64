from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from adaflow.kit import (
    Adaptor,
    Array,
    Breadboard,
    Criterion,
    DataError,
    ParameterError,
    Problem,
    Result,
    System,
    SystemResult,
    as_samples,
    option,
    parameter,
    size,
)

from ..filters.minimum_variance import MinimumVariance
from ..operators.blocking_matrix import BlockingMatrix
from ..operators.stack import Stack
from ..operators.steering import Steering
from ..sources.constant import Constant
from ..sources.ports import Input, Output
from ..synapses.linear import LinearSynapse
from .boards import filter_board, real_numbers, supervised
from .sensor_change import harmful_change

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FLOOR = -80.0  # dB, in the picture
AIM_ERROR, SENSOR_ERROR = 2.0, 0.05  # degrees, and the rms share by which a sensor's gain is off
GREATEST_LOSS = 0.3  # of the wanted signal's amplitude, under those errors
AIM_MARGIN, LEAST_LIKENESS = 0.8, 0.15  # the highest sidelobe has a likeness of 0.05


class Beam(SystemResult):
    """What a `Beamformer` gives. `weights` are the whole array's: output = x @ weights."""

    system: "Beamformer"

    def pattern(self, angles: Any) -> Array:
        """The final complex gain towards `angles`, in degrees."""
        gains: Array = self.system.steering(angles) @ self.weights
        return gains

    def plot_pattern(self, ax: "Axes | None" = None, **style: Any) -> "Axes":
        """Draw the beam pattern in dB. `style` is that of matplotlib's `plot`."""
        import matplotlib.pyplot as plt

        ax = ax or plt.subplots()[1]
        angles = np.linspace(-90, 90, 1801)
        ax.plot(angles, 20 * np.log10(np.abs(self.pattern(angles)).clip(10 ** (FLOOR / 20))), **style)
        ax.set(xlabel="angle from broadside (degrees)", ylabel="gain (dB)", xlim=(-90, 90))
        return ax


class Beamformer(System[Beam]):
    """A narrowband minimum-variance beamformer for a line of sensors. `output` is the cleaned signal.

    It minimizes the output's power while the gain towards `angle` stays exactly 1. By default it is a
    `MinimumVariance`, whose memory holds wherever the beam turns. With an adaptor named, a fixed beam meets the
    constraint, and a noise canceller subtracts whatever it can find in the directions that the constraint leaves free.
    `error` equals `output`. It costs a few times sensors^2 products, and what its adaptor does.
    Griffiths and Jim, "An alternative approach to linearly constrained adaptive beamforming", 1982.

    sensors: the columns of x, which is complex baseband; from 2 to 1,024.
    angle: of the wanted signal, in degrees from broadside, from -90 to 90. The last sensor hears a positive one first.
    adaptor, criterion: by default least squares on all but the wanted signal, which therefore survives errors of aim
        and gain, and its own reflections. A wave deep in the main lobe counts as wanted. `RLSAdaptor(0.9999)` gives
        the textbook beamformer, whose memory suits only a beam that holds still.
        Under `LMSAdaptor` it equals Frost's beamformer.
    spacing: between sensors, in wavelengths.
    nulls: angles at which the gain is held at exactly 0.

    >>> array = Beamformer(sensors=4, angle=0)
    >>> jammer = np.outer(np.random.default_rng(0).standard_normal(200), array.steering(40))
    >>> abs(array.run(jammer).pattern([0, 40])).round(2)
    array([1., 0.])
    """

    result_type = Beam
    cancels = False
    derived_ports: ClassVar[dict[str, str]] = {
        "angle": "look.value",
        "nulls": "avoid.value",
        "spacing": "steering.spacing",
    }
    sensors: int = size(at_least=2, at_most=1024)
    angle: float = parameter(default=0.0, at_least=-90, at_most=90)
    adaptor: Adaptor | None = option(default=None, kind=Adaptor)
    criterion: Criterion = supervised()
    spacing: float = parameter(default=0.5, above=0, kw_only=True)
    nulls: Any = parameter(default=None, shape="nulls", at_least=-90, at_most=90, kw_only=True)

    def check(self) -> None:
        super().check()
        constraints = self._constraints()
        if len(constraints) >= self.sensors:
            raise ParameterError(
                f"Beamformer.nulls leave nothing to adapt. For {self.sensors} sensors give at most {self.sensors - 2}."
            )
        if np.linalg.matrix_rank(constraints, rtol=1e-8) < len(constraints):
            raise ParameterError("the array cannot tell Beamformer.angle and its nulls apart. Move or drop a null.")

    def steering(self, angles: Any) -> Array:
        """What the sensors hear of a unit wave from `angles`, in degrees; the sensors are the last axis."""
        turns = np.multiply.outer(np.sin(np.radians(real_numbers(angles, "angles"))), np.arange(self.sensors))
        heard: Array = np.exp(2j * np.pi * self.spacing * turns)
        return heard

    def _constraints(self) -> Array:
        rows = self.steering(np.append(self.angle, [] if self.nulls is None else self.nulls))
        return rows if rows.imag.any() else rows.real

    def signals(self, x: Any, d: Any) -> dict[str, Array]:
        signals = {"input": as_samples(super().signals(x, d)["input"], "x", allow_empty=True)}
        if len(signals["input"]) and np.iscomplexobj(self._constraints()) and not np.iscomplexobj(signals["input"]):
            raise DataError(
                "x is real, and steering away from broadside turns its phase. "
                "Give it complex baseband, such as scipy.signal.hilbert(x, axis=0)."
            )
        return signals

    def weights_in(self, result: Result) -> Any:
        final = result.final
        if isinstance(beam := self.parts.get("beam"), MinimumVariance):
            return beam.final_weights(lambda name: final[f"beam.{name}"])
        return final["fixed.weights"] - final["synapse.weights"] @ final["blocking.rows"]

    def problems_in(self, result: Beam, x: Array | None, d: Array | None) -> Iterator[Problem]:
        if x is None or len(result.output) != len(x) or not (change := harmful_change(x, result.output)):
            return
        yield Problem(
            "sensor changed",
            "input",
            f"The gain of column {change.column} of x changed between samples {change.first:,} and {change.last:,}, "
            "so the signal may be weakened and jammers may pass. "
            f"Multiply that column by {np.real_if_close(np.round(change.factor, 3))} from the change on.",
        )

    def _radius(self) -> float:
        """The adaptive part can take at most |weights| |leak| from the wanted signal, of which `leak` is unblocked."""
        phases = 2 * np.pi * self.spacing * np.sin(np.radians(AIM_ERROR)) * np.arange(self.sensors)
        leak = np.sqrt(self.sensors * (phases.var() + SENSOR_ERROR**2))
        # A narrow beam gets as much as the fixed beam has, which nulls any jammer outside its half-power width.
        return float(max(GREATEST_LOSS / leak, self.sensors**-0.5))

    def _likeness(self) -> float:
        """A wave counts as wanted if it is too close for bounded weights to null, or within the error of aim."""
        reach = self.sensors * self._radius() ** 2
        aimed = abs(self.steering(AIM_ERROR).mean()) ** 2
        return float(min(reach / (1 + reach), max(AIM_MARGIN * aimed, LEAST_LIKENESS)))

    def build(self) -> Breadboard:
        constraints = self._constraints()
        sensors = Input(self.sensors, np.iscomplexobj(constraints) or None)
        if self.adaptor:
            return self._sidelobe_canceller(sensors, constraints, self.adaptor)
        board = Breadboard(
            input=sensors,
            # On a wire, the waves can turn from real to complex in a running stream, and the beam keeps its memory.
            waves=Constant(constraints.ravel()),
            beam=MinimumVariance(constraints.real, self._radius(), likeness=self._likeness()),
            zero=Constant(0.0),
            criterion=self.criterion,
            output=Output(),
            error=Output(),
        )
        board.connect("waves", "beam.waves")
        board.connect("input", "beam", "criterion.desired").connect("zero", "criterion", "beam.feedback")
        return board.connect("criterion.error", "output").connect("criterion.error", "error")

    def _sidelobe_canceller(self, sensors: Input, constraints: Array, adaptor: Adaptor) -> Breadboard:
        free = np.linalg.svd(constraints)[2][len(constraints) :].conj()
        board = filter_board(1, adaptor, self.criterion, 1).remove("desired").remove("delay")
        board.replace("input", sensors).disconnect("output")
        board.add("fixed", LinearSynapse(weights=np.linalg.pinv(constraints)[:, 0]))
        board.add("blocking", BlockingMatrix(free))
        board.connect("input", "fixed", "criterion.desired").connect("input", "blocking", "synapse")
        return board.connect("criterion.error", "output")

    def make_drivable(self, board: Breadboard, name: str) -> None:
        board.add("look", Constant(self.angle)).add("steering", Steering(self.sensors, spacing=self.spacing))
        if self.nulls is None:
            board.connect("look", "steering.angles")
        else:
            board.add("avoid", Constant(self.nulls)).add("angles", Stack())
            board.connect("look", "angles.a", "steering.angles").connect("avoid", "angles.b")
        if self.adaptor:
            board.connect("steering", "fixed.weights").connect("steering.rows", "blocking.rows")
        else:
            board.remove("waves").connect("steering.waves", "beam.waves")

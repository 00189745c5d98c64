"""What an equalizer gives, and how it is judged against the symbols that were sent."""

from itertools import permutations
from typing import TYPE_CHECKING, Any

import numpy as np

from adaflow.kit import (
    Array,
    DataError,
    ParameterError,
    Port,
    Simulation,
    SystemResult,
    as_samples,
    size,
    without_probes,
)

from ..probes.constellation import Constellation
from ..sources.constellations import error_vector_magnitude, labels_of, nearest_indices, symmetry_of
from .preamble import Sought

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from .equalizer import Receiver

FITTED = 256  # symbols, from which `predict` takes the carrier's phase


class Received(SystemResult):
    """What an equalizer gives, with one value for each symbol."""

    system: "Receiver"
    known: Array | None = None  # the symbols that it was trained on

    @property
    def cleaned(self) -> Array:
        """The cleaned signal, which is `output`."""
        return self.output

    @property
    def decisions(self) -> Array:
        """The constellation's point nearest to each value of `output`."""
        return self["decisions"]

    @property
    def carrier_offset(self) -> Any:
        """The carrier's last frequency, in radians a symbol."""
        return -self.final["turn.frequency"]

    def predict(self, x: Any, d: Any = None, *, output: str | None = None) -> Array:
        """The trained equalizer's `output` for new input. Its weights hold still, and it follows the carrier and level.

        Known symbols settle the carrier's phase: d, or else those that it was trained on, if x holds them. Without any,
        x is taken to follow on from the training, which decides among the turns that map the symbols onto themselves.
        """
        signals = self.system.signals_to_recall(
            as_samples(x, "x"), Sought(self.known) if d is None and self.known is not None else d
        )
        board = without_probes(self.board)
        if Port("adaptor", "enabled") in self.plan.wiring.into:
            board.disconnect("adaptor.enabled")
        board["adaptor.enabled"] = False
        if np.iscomplexobj(self.system.points) and self.system.values.get("carrier", True):
            board["turn.gain"] = self.final["turn.gain"] * self._turn_to_fit(board, signals)
        return self._run_on(board, signals, output or "output")

    def _run_on(self, board: Any, signals: dict[str, Array], record: str, adapt: bool = True) -> Array:
        options = self.setup.options
        return Simulation(
            board,
            inputs=signals,
            record=record,
            adapt=adapt,
            engine=options.engine,
            dtype=options.as_arguments()["dtype"],
        ).run()[record]

    def _turn_to_fit(self, board: Any, signals: dict[str, Array]) -> complex:
        """The loop would pull in slowly, or at a false angle, from a phase that is far off."""
        points, delay = self.system.points, max(self.system.expected_lags, default=0)
        is_known = ~signals["decide"] if "decide" in signals else np.zeros(1, bool)
        first = int(is_known.argmax())
        head = {name: values[: first + delay + FITTED] for name, values in signals.items()}
        outputs = self._run_on(board, head, "output", adapt=False)
        outputs = outputs.reshape(len(outputs), -1)[first + delay :]
        if is_known.any():
            return complex(np.exp(1j * np.angle(np.vdot(outputs, signals["desired"][first : first + len(outputs)]))))
        if len(outputs := outputs[self.system.span :]) < FITTED // 8:
            return 1
        turns = np.exp(1j * np.pi * np.linspace(-1, 1, 33) / symmetry_of(points))
        return complex(min(turns, key=lambda turn: error_vector_magnitude(turn * outputs, points)))

    def symbol_error_rate(self, sent: Any, skip: int = 0) -> float:
        """The share of wrong decisions, leaving out the first `skip`. It finds how far they lag behind `sent`."""
        decided, true = self._compared(sent, skip)
        return float(np.mean(decided != true))

    def bit_error_rate(self, sent: Any, skip: int = 0) -> float:
        """The share of wrong bits. Named constellations are Gray-coded, and a listed point carries its index's bits."""
        labels = labels_of(self.system)
        if len(labels) & (len(labels) - 1):
            raise ParameterError(f"{len(labels)} symbols carry no whole number of bits. Use symbol_error_rate.")
        decided, true = self._compared(sent, skip)
        return float(np.mean(np.bitwise_count(labels[decided] ^ labels[true])) / np.log2(len(labels)))

    def evm(self, skip: int = 0) -> float:
        """The error vector magnitude in percent: the rms of decisions - output, over that of the constellation."""
        skip = size(at_least=0, at_most=len(self.output) - 1).accept(skip, "skip")
        return error_vector_magnitude(self.output[skip:], self.system.points)

    def plot_constellation(self, ax: "Axes | None" = None, last: int = 1000) -> "Axes":
        """Draw the `last` values of `output` in the complex plane, with the ideal points and the EVM."""
        import matplotlib.pyplot as plt

        ax = ax or plt.subplots()[1]
        Constellation(last, self.system.points).draw(ax, {"input": self.trace("output")})
        ax.set(xlabel="in phase", ylabel="quadrature")
        return ax

    def _compared(self, sent: Any, skip: int) -> tuple[Array, Array]:
        """The indices of the decided points, and of the sent ones that they stand for."""
        sent = self.system.as_symbols(sent, "sent")
        decisions = self.decisions.reshape(len(self.decisions), -1)
        if len(decisions) != self.samples or not len(sent) or sent.size != len(sent) * decisions.shape[1]:
            raise DataError(
                f"sent has shape {sent.shape}, and the decisions on {self.samples} symbols have shape "
                f"{self.decisions.shape}. Give the symbols of each stream, and record every sample."
            )
        skip = size(at_least=0, at_most=len(decisions) - 1).accept(skip, "skip")
        sources, streams = sent.reshape(len(sent), -1).T, range(decisions.shape[1])
        is_blind = self.system.is_blind  # then the streams may come out in any order
        pairs = {
            (i, j): self._aligned(decisions[:, i], sources[j], skip)
            for i in streams
            for j in (streams if is_blind else [i])
        }
        rates = {key: np.mean(decided != true) for key, (decided, true) in pairs.items()}
        orders = permutations(streams) if is_blind and len(streams) <= 8 else [tuple(streams)]
        order = min(orders, key=lambda order: sum(rates[key] for key in enumerate(order)))
        decided, true = np.concatenate([pairs[key] for key in enumerate(order)], axis=1)
        return decided, true

    def _aligned(self, decisions: Array, sent: Array, skip: int) -> tuple[Array, Array]:
        from scipy.signal import correlate

        system, points = self.system, self.system.points
        likeness = correlate(decisions[skip:] - points.mean(), sent - points.mean(), method="fft")
        best, turns = int((np.abs(likeness) if system.is_blind else likeness.real).argmax()), symmetry_of(points)
        steps = np.rint(np.angle(likeness[best]) * turns / (2 * np.pi)) * system.is_blind
        found: list[tuple[Array, Array]] = []
        for lag in dict.fromkeys([*system.expected_lags, best + skip - (len(sent) - 1)]):
            times = np.arange(max(skip, lag), min(len(decisions), len(sent) + lag))
            # A chance match on a small overlap must not pass for the lag.
            if len(times) and (not found or 2 * len(times) >= len(found[0][0])):
                turned = decisions[times] * np.exp(-2j * np.pi * steps / turns)
                found.append((nearest_indices(turned, points), nearest_indices(sent[times - lag], points)))
        if not found or (not system.is_blind and len(decisions) <= min(system.expected_lags)):
            raise DataError("the decisions lag by more symbols than there are, so none can be judged yet. Send more.")
        return min(found, key=lambda pair: np.mean(pair[0] != pair[1]))

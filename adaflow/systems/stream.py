"""A system at work on signals that come in chunks."""

from typing import TYPE_CHECKING, Any, Generic, TypeVar

from adaflow.run.simulation import Simulation
from adaflow.systems.result import SystemResult

if TYPE_CHECKING:
    from adaflow.systems.system import System

Outcome = TypeVar("Outcome", bound=SystemResult)


class Stream(Generic[Outcome]):
    """Call it with each chunk in turn, and its state carries over. It can be pickled between chunks.

    What comes out lags what goes in by the system's `latency`. `simulation` reads and sets values between calls.
    """

    def __init__(self, system: "System[Outcome]", simulation: Simulation) -> None:
        self.system, self.simulation = system, simulation

    def __call__(self, x: Any, d: Any = None) -> Outcome:
        return self.system.as_result(self.simulation.feed(**self.system.signals(x, d)))

    def flush(self) -> Outcome:
        """The last `latency` samples, which are still inside. It changes no state, and no weight."""
        return self.system.as_result(self.simulation.coast(self.system.latency, hold=True))

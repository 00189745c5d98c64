"""The declaration by which an adaptor has its rule see each input channel at another scale."""

from collections.abc import Callable
from dataclasses import dataclass

from adaflow.describe.ports import Function, Update


@dataclass(frozen=True, eq=False, kw_only=True)
class Balance(Update):
    """An update that runs just before its adaptor's rule. See `balance`."""

    scales: str
    unless: str


def balance(*, scales: str, unless: str) -> Callable[[Function], Balance]:
    """Make a function choose the scales at which an adaptor's rule sees its regressor.

    The rule gets regressor * scales and weights / scales, and its increment is multiplied by the scales. So it runs
    as it would on scaled inputs, while the synapse keeps its units. The function may read `regressor` and `weights`,
    which hold the input channels one after another, and `bias`, which may be None. It returns 0 if all scales are 1.
    The axis "inputs" counts the channels and the bias, and with only one of those the function is left out.

    scales: the adaptor's `State("n", real=True)` that holds them.
    unless: a parameter or input that also leaves the function out, when it is given or wired.
    """
    return lambda function: Balance(function, learns=True, scales=scales, unless=unless)

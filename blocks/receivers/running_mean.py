from typing import Any

from adaflow.kit import Block, In, Scalar, Vector, abs2, conj, emit, parameter, select, switch, update


class RunningMean(Block):
    """y = x - offset, where `offset` is the mean of the earlier x, channel by channel.

    Least squares on inputs and targets that are centered in this way fits a bias exactly, with no weight for it.
    `ready` is 1 while it is enabled and has a mean. With `turn` wired to a carrier of unit size, the offset turns too.

    memory: the mean covers every sample until there are this many, and then forgets.
    limit: `strays` counts the channels in which this sample would take a settled mean further beyond this size.
        While `skip` is wired and above 0, the sample is left out.
    mean, count: where the mean starts, and how many samples that is worth.

    >>> Breadboard(x=DataSource([5, 7, 6]), mean=RunningMean()).connect("x", "mean").run(record="mean")["mean"]
    array([5., 2., 0.])
    """

    main_output = "output"
    memory: Any = parameter(default=128.0, at_least=0)
    limit: Any = parameter(default=None, above=0, kw_only=True)
    mean: Any = parameter(default=0.0, learned=True, per_channel=True, kw_only=True)
    count: Any = parameter(default=0.0, at_least=0, learned=True, per_channel=True, kw_only=True)
    enabled: Any = switch(default=True, kw_only=True)
    input = In()
    turn = In(broadcast=True, optional=True)
    skip = In(real=True, broadcast=True, optional=True)

    @emit
    def offset(mean: Vector, turn: Scalar) -> Scalar:
        return mean[0] if turn is None else mean[0] * turn

    @emit
    def output(input: Scalar, offset: Scalar) -> Scalar:
        return input - offset

    @emit(real=True)
    def ready(enabled: Scalar, count: Vector) -> Scalar:
        return select((count[0] > 0) & (enabled != 0), 1.0, 0.0)

    @emit(real=True, total=True)
    def strays(output: Scalar, offset: Scalar, memory: Scalar, limit: Scalar, count: Vector) -> Scalar:
        if limit is None:
            return 0 * memory
        is_far = abs2(offset) * count[0] > abs2(limit) * memory
        return select(is_far & ((output * conj(offset)).real >= 0), 1.0, 0.0)

    @update(learns=True)
    def _follow(output: Scalar, skip: Scalar, turn: Scalar, memory: Scalar, mean: Vector, count: Vector) -> None:
        counts = 1.0 if skip is None else select(skip > 0, 0.0, 1.0)
        count[0] = min(count[0] + counts, max(memory, 1.0))
        mean[0] += (output if turn is None else output * conj(turn)) * (counts / max(count[0], 1.0))

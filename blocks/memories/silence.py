from fractions import Fraction

from adaflow.kit import History, In, Vector, emit, fill, size

from .short_time import Framed


class SilenceMask(Framed):
    """For each sample in a frame of `ShortTimeFFT`: 0 if it lies in a run of equal values, and 1 otherwise.

    Such digital silence is a mute, a lost packet, or what follows the end of a recording.

    length, hop, delay: those of the spectra.
    shortest: the fewest values that make a run, at least 2. A quiet or clipped signal has a few by chance.

    >>> board = Breadboard(x=DataSource([1, 0, 2, 0, 0, 1, 3]), mask=SilenceMask(6, hop=6, shortest=2))
    >>> board.connect("x", "mask").run(record=["mask"])["mask"][-1]
    array([1., 1., 1., 0., 0., 1.])
    """

    delay: int = size(default=0, at_least=0)
    shortest: int = size(default=128, at_least=2)
    input = In(real=True)
    past = History("input", lambda sizes: sizes.length + sizes.delay + sizes.shortest, past=True)

    @property
    def stride(self) -> Fraction:
        return Fraction(self.hop)

    @emit(shape="length", real=True)
    def output(past: Vector, delay: int, shortest: int, out: Vector) -> None:
        fill(out, 1)
        first, oldest, stop = max(delay - shortest, 0), delay + len(out) - 1, 0
        for probe in range(first, len(past) - 1, shortest - 1):  # every run holds one of these, and the next
            value = past[probe]
            if probe < stop or past[probe + 1] != value:
                continue
            start = stop = probe
            while start > first and past[start - 1] == value:
                start -= 1
            while stop < len(past) and past[stop] == value:
                stop += 1
            if stop - start >= shortest:
                for age in range(max(start, delay), min(stop, oldest + 1)):
                    out[oldest - age] = 0

from adaflow.blocks import (
    AudioDCBlocker,
    ClickLimiter,
    DelayFinder,
    DelayTracker,
    EchoCanceller,
    EchoSuppressor,
    InverseShortTimeFFT,
    ShortTimeFFT,
    ShortTimeKalman,
    SilenceMask,
)
from tests.blocks.bench import Row


def on_spectra(*ports):
    """Wires the spectra of x and d to these ports."""

    def wire(board):
        for source, port in zip("xd", ports, strict=False):
            board.add(f"{source}_spectrum", ShortTimeFFT(8, 2)).connect(source, f"{source}_spectrum", f"block.{port}")

    return wire


def after_a_filter(board):
    board.add("x_spectrum", ShortTimeFFT(8, 2)).add("d_spectrum", ShortTimeFFT(8, 2))
    board.add("filter", ShortTimeKalman(8, 2, frames=2))
    board.connect("x", "x_spectrum", "filter", "block.echo").connect("d", "d_spectrum", "filter.desired")
    board.connect("filter.error", "block").connect("filter.residual", "block.residual")


ROWS = [
    Row(ClickLimiter(1.5)),
    Row(AudioDCBlocker(16)),
    Row(DelayFinder(8, 2, longest=20, lead=4), complex=False, wire=on_spectra("input", "desired")),
    Row(DelayTracker(8, 2, lag=9, found=1), complex=False, wire=on_spectra("input", "error")),
    Row(EchoCanceller(12, frame=10, rate=1000, delay=1), complex=False),
    Row(EchoSuppressor(5), complex=False, wire=after_a_filter),
    Row(InverseShortTimeFFT(8, 2, gains=[0, 1, 1, 2, 1]), complex=False, wire=on_spectra("input")),
    Row(ShortTimeFFT(7, 3, delay=2.3, longest=4), complex=False),
    Row(ShortTimeKalman(8, 2, frames=3), complex=False, wire=on_spectra("input", "desired")),
    Row(SilenceMask(7, 3, delay=2, shortest=2), complex=False),
]

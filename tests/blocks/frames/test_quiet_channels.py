"""The units of an input channel do not decide whether a long filter learns it."""

import pytest

from adaflow import blocks as b
from adaflow.blocks.systems.boards import board_around
from tests.blocks.adaptors.test_channels import NOISE, heard, mixture

FILTERS = [
    b.SubbandNLMS(8),
    b.FrequencyDomainNLMS(8),
    b.FrequencyDomainNLMS(8, frame=2),
    b.FrequencyDomainKalman(16, frame=8),
    b.TwoPathKalman(16, frame=8),
]
pytestmark = [pytest.mark.slow, pytest.mark.parametrize("block", FILTERS, ids=repr)]


def error_of(block, x, d, **options):
    return board_around(block).run(inputs={"input": x, "desired": d}, record="error", **options)["error"]


def test_channels_in_any_units_are_learned(block):
    for seed, units in enumerate([[1, 1], [1, 0.3], [0.1, 1], [1, 0.01], [1e-2, 1e2], [1, 1e-8]]):
        x, paths, noise = mixture(seed, 10_000)
        assert error_of(block, x * units, heard(x, paths) + noise)[-2000:].std() < 2 * NOISE, units


def test_three_complex_channels_in_single_precision(block):
    x, paths, noise = mixture(0, 15_000, 3, complex_=True)
    error = error_of(block, x * [1e-4, 1, 1e4], heard(x, paths) + noise, dtype="float32")
    assert error[-2000:].std() < 2 * noise.std()


def test_an_idle_channel_is_not_fitted_to_the_noise(block):
    for seed in range(10):
        x, paths, noise = mixture(seed, 30_000)
        x[:10_000, 1] *= 1e-5
        x[15_000:25_000, 1] *= 1e-5
        d = heard(x, paths) + noise
        error = error_of(block, x, d)
        assert abs(error[10_000:10_500]).max() < 1.5 * abs(d).max()
        assert error[25_000:25_200].std() < 4 * NOISE


def test_a_boosted_channel_may_grow_loud(block):
    for seed in range(10):
        x, paths, noise = mixture(seed, 20_000)
        x[10_000:, 1] *= 1e3
        d = heard(x, paths) + noise
        error = error_of(block, x * [1, 1e-3], d)
        assert abs(error[10_000:]).max() < 3 * abs(d).max()
        assert error[-4000:].std() < 2 * NOISE

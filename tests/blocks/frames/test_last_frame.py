"""An unfinished last frame is filled up with the last values, since zeros would be a step as large as the offset."""

import numpy as np
import pytest

from adaflow.blocks import FrequencyDomainFilter


@pytest.mark.slow
@pytest.mark.parametrize("gain", ["normalized", "kalman"])
def test_an_offset_does_not_spoil_the_last_frame(gain):
    x = np.random.default_rng(0).standard_normal(4005)
    x, d = x + 40, np.convolve(x, [1, 2, 3])[: len(x)]
    system = FrequencyDomainFilter(8, gain=gain)
    error, stream = system.run(x, d).error, system.stream()
    assert abs(error[-8:]).max() < 0.1
    stream(x, d)
    np.testing.assert_allclose(stream.flush().error, error[-8:], atol=1e-9)

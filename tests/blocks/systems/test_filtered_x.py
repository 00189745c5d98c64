import numpy as np
import pytest
from scipy.io import loadmat
from scipy.signal import lfilter

from adaflow import DivergenceError, ParameterError
from adaflow.blocks import FilteredX, LMSAdaptor, NLMSAdaptor

RNG = np.random.default_rng(0)


def normal(*shape):
    return RNG.standard_normal(shape) + 1j * RNG.standard_normal(shape)


def naive(x, d, taps, true, estimate, step):
    """Elliott's multiple-error algorithm, with `step` a function of the filtered references."""
    heard = np.einsum("mjl,lnk->nmjk", estimate, [lfilter(row, 1, x, axis=0) for row in np.eye(estimate.shape[2])])
    weights = np.zeros((true.shape[1], x.shape[1], taps), complex)
    drive, errors = np.zeros((len(x), true.shape[1]), complex), []

    def window(signal, n, length):
        return np.stack([signal[n - i] * (n >= i) for i in range(length)], axis=-1)

    for n in range(len(x)):
        drive[n] = np.einsum("jkt,kt->j", weights, window(x, n, taps))
        errors.append(d[n] - np.einsum("mjl,jl->m", true, window(drive, n, true.shape[2])))
        filtered = window(heard, n, taps)
        weights += step(filtered) * np.einsum("m,mjkt->jkt", errors[-1], filtered.conj())
    return np.array(errors), drive


@pytest.mark.parametrize(
    ("references", "microphones", "speakers"), [(1, 1, 1), (2, 1, 1), (1, 3, 1), (1, 1, 2), (2, 3, 2)]
)
@pytest.mark.parametrize(
    ("adaptor", "step"),
    [(LMSAdaptor(0.001), lambda u: 0.001), (NLMSAdaptor(0.2, 0.1), lambda u: 0.2 / (0.1 + np.sum(abs(u) ** 2)))],
)
def test_it_equals_a_naive_loop(references, microphones, speakers, adaptor, step):
    x, d, true = normal(40, references), normal(40, microphones), normal(microphones, speakers, 4)
    estimate = true[..., :3] + 0.1 * normal(microphones, speakers, 3)
    out = FilteredX(3, true, estimate, adaptor).run(x, d, engine="python")
    error, drive = naive(x, d, 3, true, estimate, step)
    np.testing.assert_allclose(out.error, error.squeeze(), atol=1e-10)
    np.testing.assert_allclose(out.drive, drive.squeeze(), atol=1e-10)
    np.testing.assert_allclose(out.output + out.cleaned, d.squeeze(), atol=1e-10)


@pytest.mark.slow
def test_the_reference_figure(data):
    paths = loadmat(data / "anc/TF.mat", squeeze_me=True)
    primary, secondary = (lfilter(paths[f"{name}_z"], paths[f"{name}_p"], np.eye(256)[0]) for name in "PS")
    x = np.random.default_rng(0).standard_normal(40_000)
    d = lfilter(primary, 1, x)
    error = FilteredX(128, secondary, secondary, NLMSAdaptor(0.05, 1e-5)).run(x, d).error
    assert 10 * np.log10(np.mean(d[-10_000:] ** 2) / np.mean(error[-10_000:] ** 2)) == pytest.approx(
        19.092941, abs=1e-5
    )


@pytest.mark.parametrize("adaptor", [LMSAdaptor(0.1), NLMSAdaptor(), NLMSAdaptor(0.05, 1e-5)])
@pytest.mark.parametrize("taps", [1, 4])
def test_an_estimate_of_the_wrong_sign_is_reported(adaptor, taps):
    with pytest.raises(DivergenceError, match="more than 90 degrees from the true path at 100%"):
        FilteredX(taps, [-1], [1], adaptor).run(np.ones(1000), np.ones(1000), engine="python")


def test_a_step_too_large_does_not_blame_the_estimate():
    with pytest.raises(DivergenceError) as caught:
        FilteredX(1, [1], [1], LMSAdaptor(5)).run(np.ones(100), np.ones(100), engine="python")
    assert "degrees" not in str(caught.value)


def test_an_estimate_one_sample_late_is_wrong_in_the_upper_half_of_the_band():
    assert FilteredX(1, [1], [0, 1]).share_out_of_phase() == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    ("true", "estimate", "message"),
    [(np.ones((2, 5)), None, "microphones, speakers, length"), (np.ones((2, 2, 5)), [1], "every"), ([1], [0], "zeros")],
)
def test_paths_that_do_not_fit_are_refused(true, estimate, message):
    with pytest.raises(ParameterError, match=message):
        FilteredX(4, true, estimate)


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["default", "rough estimate", "textbook"])
def test_a_tone_is_cancelled_through_a_long_delay(setting):
    path, time = np.append(np.zeros(200), [1, 0.3]), np.arange(30_000)
    control = FilteredX(16, path, np.append(np.zeros(200), 1) if setting == "rough estimate" else None)
    if setting == "textbook":
        control = control.replace(adaptor=NLMSAdaptor(control.stable_step_size))
    for seed in range(20):
        random = np.random.default_rng(seed)
        phase = random.uniform(0.1, 2) * time
        d = np.sin(phase + random.uniform(0, 7)) + 0.01 * random.standard_normal(len(time))
        error = control.run(np.sin(phase), d).error
        assert np.abs(error).max() < 3 and error[-5000:].std() < 0.02, seed


@pytest.mark.slow
@pytest.mark.parametrize("share", [0.2, 0.5])
def test_an_estimate_that_is_too_quiet_does_not_make_it_howl(share):
    """Until its first sound has arrived, a controller cannot know that it plays 1 / share times too loud."""
    time = np.arange(30_000)
    for seed in range(20):
        random = np.random.default_rng([1, seed])
        path = np.append(np.zeros(50), [0.3, -1, 0.2])
        x = np.sin(np.outer(time, random.uniform(0.1, 2.5, 2))).sum(axis=1)
        d = lfilter(random.standard_normal(8), 1, x)
        control = FilteredX(16, path, share * path)
        out = control.run(x, d + 0.001 * random.standard_normal(len(d)))
        assert np.abs(out.error).max() < (1 + 2.5 / share) * np.abs(d).max(), seed
        assert out.error[-5000:].std() < 0.02 * d.std(), seed
        np.testing.assert_allclose(lfilter(out.weights, 1, x)[-20:], out.drive[-20:], atol=0.02 * out.drive.std())


@pytest.mark.slow
@pytest.mark.parametrize("delay", [1, 10, 150])
@pytest.mark.parametrize("lead_in", [0, 3000])
def test_a_tone_starts_harmlessly_with_half_the_true_gain(delay, lead_in):
    time, path = np.arange(9000), np.roll(np.pad([0.3, -1, 0.2], (0, 157)), delay)
    for seed in range(30):
        random = np.random.default_rng([2, seed])
        x = np.sin(random.uniform(0.05, 2.8) * time) * (time >= lead_in) + 1e-3 * random.standard_normal(len(time))
        d = lfilter(np.convolve(path, random.standard_normal(8)), 1, x)
        error = FilteredX(16, path, path / 2).run(x, d + 0.01 * d.std() * random.standard_normal(len(d))).error
        assert np.abs(error).max() < 3 * np.abs(d).max() and error[-1000:].std() < 0.1 * d.std(), seed


@pytest.mark.slow
@pytest.mark.parametrize("first", [0, 77])
@pytest.mark.parametrize(("kind", "least_db"), [("pulses", 30), ("knocks", 12), ("bursts", 25)])
def test_intermittent_noise_is_cancelled(kind, least_db, first):
    """The speaker plays no offset, so the noise's mean does not count."""
    time, path = np.arange(20_000), np.append(np.zeros(10), [1, 0.4])
    for seed in range(10):
        random = np.random.default_rng([3, seed])
        phase = (time - first) % random.integers(200, 800)
        x = (phase < 60) * random.standard_normal(len(time)) if kind == "bursts" else 1.0 * (phase == 0)
        if kind == "knocks":
            x = lfilter([1], [1, -1.8 * np.cos(random.uniform(0.3, 2)), 0.81], x)
        d = lfilter(np.convolve(path, random.standard_normal(8)), 1, x)
        error = FilteredX(16, path).run(x, d).error
        assert np.abs(error).max() < 3 * np.abs(d).max(), seed
        assert error[-5000:].std() < 10 ** (-least_db / 20) * d.std(), seed


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::adaflow.AdaflowWarning")
@pytest.mark.parametrize("microphones", [1, 2])
def test_a_stall_on_close_tones_is_reported_and_whitening_cures_it(microphones):
    x = np.sin(np.outer(np.arange(10_000), [1.0, 1.01])).sum(axis=1)
    path = np.tile(np.eye(1, 160, 150), (microphones, 1, 1))
    d = np.column_stack([np.roll(x, 1)] * microphones)
    stalled, cured = (FilteredX(16, path, whiten=whiten).run(x, d) for whiten in (False, True))
    assert stalled.error[-2000:].std() > 0.5 * d.std() and "whiten=True" in stalled.problems[0].message
    assert cured.error[-2000:].std() < 0.1 * d.std() and not cured.problems

"""Every system's default settings on ordinary recordings, from the first sample on.

The quick tests take two draws of each kind at one size, and the slow ones take many.
"""

from dataclasses import replace

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import lfilter

from adaflow.blocks import (
    Beamformer,
    BlindEqualizer,
    Equalizer,
    EquationErrorIIR,
    FastFilter,
    FastTransversalRLS,
    FilteredX,
    FrequencyDomainFilter,
    GradientLattice,
    HumCanceller,
    LeastSquaresLattice,
    LineEnhancer,
    NoiseCanceller,
    OutputErrorIIR,
    Predictor,
    SubbandFilter,
    SystemIdentifier,
)
from tests.recordings import BASIC, FAULTS, HELD_OUT, MISHAPS, REAL, SLOW_NOISES, WIDE, WITH_OFFSETS, Case, draw

pytestmark = pytest.mark.filterwarnings("ignore::adaflow.AdaflowWarning")  # the tests read `problems` instead
slow = pytest.mark.slow
TAPS = 8
MANY_COLUMNS = {*WIDE, "dead_and_doubled_references"}
ONE_COLUMN = [kind for kind in BASIC | MISHAPS | HELD_OUT if kind not in MANY_COLUMNS]
STEADY_OFFSETS = ["offsets", "converter_counts", "drifting_offsets", "drifting_reference", "reference_warms_up"]
CLICKS = ["click_on_reference", "click_on_recording", "crackle_on_reference"]


def left_by_the_best_high_pass(case):
    """An oracle that is given the path, and the first- or second-order high-pass filter that suits the last quarter."""
    x, interference = (np.diff(part, 2) for part in (case.reference, case.recording - case.wanted))
    lines = sliding_window_view(x, case.taps)[-10_000:, ::-1]
    estimate = lfilter(np.linalg.solve(lines.T @ lines, lines.T @ interference[-10_000:]), 1, case.reference)
    return min(
        case.left(case.recording - lfilter(np.poly([1] * order), np.poly([1 - 1 / memory] * order), estimate))
        for memory in 2 ** np.arange(3, 15, 0.5)
        for order in (1, 2)
    )


def left_by_the_mean_since_the_pop(case):
    """An oracle that is given the path and the time of the pop. The noise's own mean since then passes for offset."""
    pop = np.abs(np.diff(case.reference)).argmax() + 1
    since = (case.recording - case.wanted)[pop:]
    return case.left(case.wanted + np.append(np.zeros(pop), since.cumsum() / np.arange(1, len(since) + 1)))


# A reference tells nothing of the interference in a band where its own baseline moves, so -15 dB may be out of reach.
ORACLES = {
    "wandering_reference": left_by_the_best_high_pass,
    "swaying_reference": left_by_the_best_high_pass,
    "decaying_pop": left_by_the_best_high_pass,
    "pop_on_rumble": left_by_the_mean_since_the_pop,
}
# A step far below the noise takes most of the record to find, and a slow decay in both sensors has not ended by then.
MOST_LEFT = {"small_steps_on_both": -10, "decaying_pop_on_both": -10}


def check_canceller(kind, seed, taps=None, data=None, **options):
    case = draw(kind, seed, taps=taps, data=data)
    out = NoiseCanceller(case.taps).run(case.reference, case.recording, **options)
    assert case.peak(out.cleaned) <= 3, (kind, seed)
    left = case.left(out.cleaned)
    assert left <= MOST_LEFT.get(kind, -15) or (kind in ORACLES and left <= ORACLES[kind](case) + 3), (kind, seed)
    assert kind not in FAULTS or left < case.left(case.recording), (kind, seed)
    assert not out.problems, (kind, seed)


@pytest.mark.parametrize("kind", [*ONE_COLUMN, *FAULTS, *SLOW_NOISES])
def test_the_canceller_cleans(kind):
    for seed in range(2):
        check_canceller(kind, seed, TAPS)


@slow
@pytest.mark.parametrize("kind", [*ONE_COLUMN, *FAULTS, *SLOW_NOISES])
def test_the_canceller_cleans_every_draw(kind):
    for seed in range(50):
        check_canceller(kind, seed)


@pytest.mark.parametrize("seeds", [2, pytest.param(50, marks=slow)])
@pytest.mark.parametrize("kind", ["pop_on_both", "ground_jumps", "step_on_a_plain_path"])
def test_a_step_in_both_sensors_is_kept_and_leaves_no_slow_transient(kind, seeds):
    for case in (draw(kind, seed, taps=TAPS) for seed in range(seeds)):
        rest = NoiseCanceller(TAPS).run(case.reference, case.recording).cleaned - case.wanted
        levels = rest.reshape(-1, 1000).mean(axis=1)
        assert np.sort(np.abs(levels))[-2] < 0.5 * case.wanted[-1000:].std()  # the step itself falls in the largest


@pytest.mark.parametrize(("kind", "seed"), [("lost_packets", 28), ("bumped_again_and_again", 18)])
def test_pops_that_follow_one_another_teach_the_canceller_nothing(kind, seed):
    check_canceller(kind, seed, TAPS)


@pytest.mark.parametrize("step", [0.3, -0.5, 1])
def test_a_small_step_in_both_sensors_is_kept(step):
    noise, wanted = np.random.default_rng(0).standard_normal((2, 30_000)) * [[1], [0.3]]
    level = step * (np.arange(len(noise)) >= 10_000)
    rest = NoiseCanceller(TAPS).run(noise + level, noise + wanted + level).cleaned - wanted - level
    assert np.abs(rest[14_000:].reshape(-1, 1000).mean(axis=1)).max() < 0.06


@slow
@pytest.mark.parametrize("offset", [0, 50])
@pytest.mark.parametrize("period", [2000, 10_000, 30_000])
def test_slow_hum_leaves_little_more_than_its_own_running_mean(period, offset):
    """That mean cannot be told from an offset of the recording, which must stay."""
    time = np.arange(120_000)
    hum, wanted = np.sin(2 * np.pi * time / period), 0.1 * np.random.default_rng(0).standard_normal(len(time))
    out = NoiseCanceller(TAPS).run(hum + offset, hum + wanted)
    left, mean = (np.mean(rest[60_000:] ** 2) for rest in (out.cleaned - wanted, hum.cumsum() / (time + 1)))
    assert left < 4 * mean and not out.problems


@slow
@pytest.mark.parametrize("kind", ["huge_pop", "crackle_on_reference", "pop_then_new_plant"])
def test_a_fault_does_not_blind_a_long_canceller(kind):
    for case in (draw(kind, seed) for seed in range(3)):
        assert case.left(NoiseCanceller(512).run(case.reference, case.recording).cleaned) <= -12


@slow
@pytest.mark.parametrize("taps", [TAPS, 512])
def test_the_units_of_each_reference_do_not_matter(taps):
    case = draw("correlated_references", 0, taps=TAPS, samples=10_000)
    alike, apart = (
        NoiseCanceller(taps).run(case.reference * units, case.recording).cleaned for units in (1, [1, 1e-4, 1e-8])
    )
    np.testing.assert_allclose(apart, alike, atol=1e-6 * case.recording.std())


@slow
def test_a_drifting_reference_serves_many_channels_as_it_does_one():
    case = draw("swaying_reference", 0, taps=TAPS)
    many = NoiseCanceller(TAPS).run(case.reference, np.outer(case.recording, np.ones(5))).cleaned
    alone = NoiseCanceller(TAPS).run(case.reference, case.recording).cleaned
    assert case.left(many[:, 0]) == pytest.approx(case.left(alone), abs=1)


@slow
@pytest.mark.parametrize("kind", sorted(MANY_COLUMNS))
def test_the_canceller_takes_several_columns_and_complex_numbers(kind):
    for seed in range(20):
        check_canceller(kind, seed, TAPS)


@pytest.mark.parametrize("kind", REAL)
def test_the_canceller_cleans_real_signals(kind, data):
    for seed in range(4):
        check_canceller(kind, seed, TAPS, data)


@slow
@pytest.mark.parametrize("kind", [*BASIC, "converter_counts", "digital_silence"])
def test_the_canceller_cleans_in_single_precision(kind):
    for seed in range(10):
        check_canceller(kind, seed, 32, dtype="float32")


@slow
@pytest.mark.parametrize("kind", BASIC)
@pytest.mark.parametrize(("taps", "most_left"), [(512, -8), (4096, 3)])
def test_a_long_canceller_is_harmless_and_useful(kind, taps, most_left):
    """Even least squares leaves taps / samples of the wanted signal's power, which is -9 dB at 4,096 taps.

    Interference 40 dB above the wanted signal takes longer than the record, so there it must fall by 30 dB.
    """
    for seed in range(3):
        case = draw(kind, seed)
        cleaned = NoiseCanceller(taps).run(case.reference, case.recording).cleaned
        assert case.peak(cleaned) <= 3
        before = case.left(case.recording)
        assert case.left(cleaned) <= max(min(most_left, max(before, -10)), before - 30)


def wild_share(case, error):
    """`peak` for an error that has no offset, once the system has had two samples for each weight to find it."""
    return np.abs(error[3 * TAPS + 8 :]).max() / np.abs(case.recording - np.median(case.recording)).max()


def left_but_for_level(case, error):
    quarter = slice(3 * len(error) // 4, None)
    return case.left(error - np.mean((error - case.wanted)[quarter]))


def draws(kinds, seeds):
    return ((kind, draw(kind, seed, taps=TAPS)) for kind in kinds for seed in range(seeds))


each_effort = pytest.mark.parametrize("seeds", [1, pytest.param(10, marks=slow)])
MODELS = [SystemIdentifier(TAPS), EquationErrorIIR(TAPS - 1, 2), OutputErrorIIR(TAPS - 1, 2)]


@each_effort
@pytest.mark.parametrize("system", MODELS, ids=lambda system: type(system).__name__)
def test_a_model_never_bursts(system, seeds):
    for kind, case in draws([*BASIC, "stuck_reference", "digital_silence", "converter_counts"], seeds):
        out = system.run(case.reference, case.recording)
        assert (wild_share(case, out.error) if kind in WITH_OFFSETS else case.peak(out.error)) <= 3, kind


@each_effort
def test_the_identifier_finds_a_fixed_plant(seeds):
    fixed = [kind for kind in BASIC if kind != "drop_then_new_plant"]
    for kind, case in draws([*fixed, *CLICKS, "converter_counts", "digital_silence"], seeds):
        out = SystemIdentifier(TAPS).run(case.reference, case.recording)
        assert left_but_for_level(case, out.error) <= -15 and not out.problems, kind


@each_effort
def test_a_click_leaves_no_trace_in_the_predictor(seeds):
    for seed in range(seeds):
        random = np.random.default_rng(seed)
        news = random.standard_normal(6000)
        series = lfilter([1], [1, -1.6, 0.8], news)
        series[(click := random.integers(100, 3000))] = 10 ** random.uniform(2, 8)
        after = slice(click + TAPS + 1, click + 1000)
        assert Predictor(TAPS).run(series).error[after].std() < 1.1 * news[after].std(), seed


@slow
def test_the_identifier_learns_from_a_hammer_blow_after_a_quiet_start():
    for seed in range(10):
        random = np.random.default_rng(seed)
        response, x = random.standard_normal(TAPS), 1e-4 * random.standard_normal(4000)
        x[random.integers(100, 3000)] = 1
        d = lfilter(response, 1, x) + 1e-2 * random.standard_normal(len(x))
        np.testing.assert_allclose(SystemIdentifier(TAPS).run(x, d).impulse_response, response, atol=0.05)


@each_effort
@pytest.mark.parametrize(
    "system", [Predictor(TAPS), LineEnhancer(), HumCanceller(1000)], ids=lambda system: type(system).__name__
)
def test_a_system_of_one_signal_never_bursts(system, seeds):
    for kind, case in draws(ONE_COLUMN, seeds):
        for signal in case.reference, case.recording:
            alone, out = replace(case, recording=signal), system.run(signal)
            if isinstance(system, HumCanceller):
                assert alone.peak(out.cleaned) <= 3 and not out.problems, kind
            else:
                assert wild_share(alone, out.error) <= 3, kind


each_structure = pytest.mark.parametrize(
    "system",
    [
        FrequencyDomainFilter(TAPS),
        SubbandFilter(TAPS),
        *(FastFilter(kind(TAPS)) for kind in (LeastSquaresLattice, GradientLattice, FastTransversalRLS)),
    ],
    ids=repr,
)


@slow
@each_structure
def test_offsets_do_not_defeat_a_filter_structure(system):
    """The first sample cannot tell an offset from a signal, so the error starts as large as the recording."""
    for kind, case in draws(STEADY_OFFSETS, 10):
        out = system.run(case.reference, case.recording)
        assert np.abs(out.error).max() <= 3 * np.abs(case.recording).max(), kind
        assert wild_share(case, out.error[500:]) <= 3 and left_but_for_level(case, out.error) < 0, kind
        np.testing.assert_allclose(out.output + out.error, case.recording, atol=1e-9 * np.abs(case.recording).max())


@slow
@each_structure
def test_a_structure_finds_an_offset_that_comes_later(system):
    for kind, case in draws(["electrode_pop", "pop_on_recording"], 10):
        assert left_but_for_level(case, system.run(case.reference, case.recording).error) < 0, kind


@slow
@each_structure
def test_offsets_leave_the_weights_of_a_structure_as_they_are(system):
    random = np.random.default_rng(0)
    x, response = random.standard_normal(20_000), random.standard_normal(TAPS)
    d = lfilter(response, 1, x)
    np.testing.assert_array_equal(system.run(x, d).error, system.replace(bias=False).run(x, d).error)
    for x_offset, d_offset in (0, 0.5), (2, 0), (-1e4, 3e4):
        np.testing.assert_allclose(system.run(x + x_offset, d + d_offset).weights, response, atol=0.15)


@slow
@each_structure
def test_the_textbook_filters_stay_within_bounds(system):
    for kind, case in draws([kind for kind in BASIC if kind not in WITH_OFFSETS], 10):
        error = system.run(case.reference, case.recording).error
        assert case.peak(error) <= 3 and case.left(error) < 0, kind


def through_a_speaker(case, path):
    """The same case, with the interference delayed and colored as the speaker's sound is, so that it can be matched."""
    return replace(case, recording=case.wanted + lfilter(path, 1, case.recording - case.wanted))


@each_effort
@pytest.mark.parametrize("delay", [0, pytest.param(40, marks=slow)])
def test_noise_control_is_harmless_and_useful(delay, seeds):
    path = np.append(np.zeros(delay), [0.8, 0.4, -0.2])
    for kind, case in draws([*BASIC, "plant_changes", "everything_gets_louder", "converter_counts"], seeds):
        case = through_a_speaker(case, path)
        error = FilteredX(TAPS, 30 * path).run(case.reference, case.recording).error
        assert case.peak(error) <= 3 and case.left(error) < -10, kind


@slow
def test_noise_control_with_two_speakers_is_harmless_and_useful():
    paths = np.multiply.outer([[1, 0.4], [-0.3, 0.9]], [0, 0, 1, 0.3])
    for kind, case in draws(BASIC, 3):
        case = through_a_speaker(case, paths[0, 0])
        error = FilteredX(TAPS, paths).run(case.reference, np.outer(case.recording, [1, 0.5])).error[:, 0]
        assert case.peak(error) <= 3 and case.left(error) < -8, kind


@each_effort
@pytest.mark.parametrize("system", [EquationErrorIIR(1, 4), OutputErrorIIR(1, 4)], ids=repr)
def test_a_resonant_plant_may_be_in_motion_when_the_record_starts(system, seeds):
    for seed in range(seeds):
        random = np.random.default_rng(seed)
        angles = np.array([0.3, 0.9]) * random.uniform(0.8, 1.5)
        a = np.poly(0.996 * np.exp(1j * np.r_[angles, -angles]))
        x, noise = random.standard_normal((2, 2600))
        d = lfilter([0.1, 0.03], a, x) + 1e-4 * noise
        np.testing.assert_allclose(system.run(x[2000:], d[2000:]).a, a, atol=1e-3)


@slow
def test_the_beamformer_removes_any_jammer():
    array = Beamformer(4, 0)
    for kind, case in draws([kind for kind in BASIC if kind != "offsets"], 3):
        jammer = 30 * case.reference * (case.wanted.std() / case.reference.std())
        sensors = np.outer(case.wanted, array.steering(0)) + np.outer(jammer, array.steering(40))
        heard, cleaned = Case(sensors, sensors[:, 0], case.wanted, 1), array.run(sensors).cleaned
        assert heard.peak(cleaned) <= 3 and heard.left(cleaned) <= -15, kind


@slow
@pytest.mark.parametrize("mishap", ["none", "click", "drop", "rise"])
@pytest.mark.parametrize("equalizer", [Equalizer(11, modulation="psk", order=4), BlindEqualizer(11)], ids=repr)
def test_an_equalizer_recovers_at_any_level(equalizer, mishap):
    for seed in range(5):
        random = np.random.default_rng(seed)
        sent = random.choice(equalizer.points, 20_000)
        received = lfilter([1, 0.4j, -0.2], 1, sent) + 0.03 * random.standard_normal(len(sent))
        received[5000] *= 100 if mishap == "click" else 1
        received[5000:] *= {"drop": 0.3, "rise": 3}.get(mishap, 1)
        known = sent[:200] if isinstance(equalizer, Equalizer) else None
        out = equalizer.run(10 ** random.uniform(-4, 4) * received, known)
        assert out.symbol_error_rate(sent, skip=15_000) == 0

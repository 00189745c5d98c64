"""Ordinary recordings, drawn at random, on which a system's default settings must do no harm.

A recording is a wanted signal plus what a reference becomes on its way through a plant. Each kind is a function that
builds one. `draw(kind, seed)` calls it, and then puts the reference and the recording in unrelated units, anywhere
from volts of EEG to counts of a 16-bit converter.

    case = draw("quiet_lead_in", seed=3)
    cleaned = NoiseCanceller(case.taps).run(case.reference, case.recording).cleaned
    assert case.peak(cleaned) <= 3 and case.left(cleaned) <= -15
"""

import zlib
from dataclasses import dataclass
from functools import cache

import numpy as np
import soundfile
from scipy import signal

SAMPLES = 40_000


@dataclass(frozen=True)
class Case:
    reference: np.ndarray
    recording: np.ndarray
    wanted: np.ndarray
    taps: int

    def peak(self, cleaned):
        """The cleaned signal's largest swing over the recording's, from the first sample on, in the worst channel."""
        level = np.median(self.recording.real, axis=0)
        swing = np.abs(self.recording - level).max(axis=0)
        return float(np.max(np.abs(cleaned - level).max(axis=0) / swing))

    def left(self, cleaned):
        """The power of all but the wanted signal in the last quarter, in dB over its variance, in the worst channel."""
        start = 3 * len(self.wanted) // 4
        rest = np.mean(np.abs(cleaned - self.wanted)[start:] ** 2, axis=0)
        return float(10 * np.log10(np.max(rest / self.wanted[start:].var(axis=0)) + 1e-10))


class Scene:
    """The random parts that the kinds are built from. `event` is the sample at which something happens."""

    def __init__(self, random, taps, samples, data):
        self.random, self.samples, self.data = random, samples, data
        self.taps = taps or int(random.choice([4, 8, 16, 32]))
        self.time = np.arange(samples)
        self.event = int(samples * random.uniform(0.05, 0.375))
        self.before = self.time < self.event

    def decades(self, lowest, highest):
        return 10 ** self.random.uniform(lowest, highest)

    def noise(self, level=1.0):
        return level * self.random.standard_normal(self.samples)

    def step(self, lowest, highest):
        """A step up or down at the event, whose size lies between these powers of ten."""
        return self.random.choice([-1, 1]) * self.decades(lowest, highest) * ~self.before

    def tone(self):
        return np.sin(self.random.uniform(0.02, 1) * self.time)

    def talker(self):
        """Resonant noise in syllables, 30 dB louder than the pauses between them."""
        syllables = np.sin(np.pi * self.time / self.random.uniform(2000, 5000) + self.random.uniform(0, np.pi)) ** 4
        return signal.lfilter([0.5], [1, -1.3, 0.6], self.noise()) * (0.03 + syllables)

    def knocks(self):
        """Bursts that ring and die away, 300 to 2,000 samples apart on average, with unit power over all."""
        gaps = self.decades(2.5, 3.3) * self.random.uniform(0.5, 1.5, self.samples // 100)
        blows = np.isin(self.time, gaps.cumsum().astype(int)) * self.random.uniform(0.3, 1, self.samples)
        bursts = self.noise() * signal.lfilter([1], [1, -1 + self.decades(-1.8, -0.7)], blows)
        radius = self.random.uniform(0, 0.95)
        ringing = signal.lfilter([1], [1, -2 * radius * np.cos(self.random.uniform(0.1, 2)), radius**2], bursts)
        return ringing / ringing.std()

    def plant(self, source):
        """The source through a new decaying impulse response of unit energy, which the taps can match."""
        response = self.random.standard_normal(self.taps) * np.exp(-3 * np.arange(self.taps) / self.taps)
        return signal.lfilter(response / np.linalg.norm(response), 1, source)

    def excerpt(self, record):
        """A stretch of a real record, from a random start, with unit variance."""
        piece = np.take(record, self.random.integers(len(record)) + self.time, mode="wrap")
        return piece / piece.std()

    def heard(self, reference, wanted=None):
        """The usual case: one reference through one plant, over wanted noise that is 10 dB quieter."""
        return reference, self.plant(reference), self.noise(0.3) if wanted is None else wanted


# A kind returns the reference, the interference that it causes in the recording, and the wanted signal.


def quiet_wanted(scene):
    return scene.heard(scene.noise(), scene.noise(0.009))


def loud_wanted(scene):
    return scene.heard(scene.noise(), scene.noise(3))


def nothing_to_cancel(scene):
    return scene.noise(), np.zeros(scene.samples), scene.talker()


def filtered_onset(scene):
    """A low-pass filter started from rest: the first samples are tiny, and part of the band is empty."""
    return scene.heard(signal.lfilter(signal.firwin(101, scene.random.uniform(0.1, 0.6)), 1, scene.noise()))


def quiet_lead_in(scene):
    return scene.heard(scene.noise() * np.where(scene.before, scene.decades(-8, -3), 1))


def tone_then_noise(scene):
    return scene.heard(np.where(scene.before, scene.tone(), scene.noise()))


def hum_and_knock(scene):
    """A quantized tone excites two directions of the weights, until a knock excites them all for a moment."""
    knock = scene.noise() * (~scene.before & (scene.time < scene.event + 50))
    return scene.heard(np.round(3000 * scene.tone()) / 3000 + knock, scene.talker())


def drop_then_new_plant(scene):
    """Everything gets 40 to 60 dB quieter for good, and soon afterwards the plant changes."""
    level = np.where(scene.before, 1, scene.decades(-3, -2))
    reference = level * scene.noise()
    changed = scene.time >= scene.event + scene.samples // 20
    return reference, np.where(changed, scene.plant(reference), scene.plant(reference)), level * scene.noise(0.3)


def click_on_reference(scene):
    """One wild sample that the recording never heard."""
    reference, interference, wanted = scene.heard(scene.noise())
    reference[scene.event] = scene.decades(1.3, 4)
    return reference, interference, wanted


def reference_fades(scene):
    return scene.heard(scene.noise() * np.exp(-np.maximum(scene.time - scene.event, 0) / 500))


def two_talkers(scene):
    return scene.heard(scene.talker(), scene.random.choice([1, 10]) * scene.talker())


def offsets(scene):
    reference, interference, wanted = scene.heard(scene.noise())
    return reference + scene.random.uniform(-300, 300), interference, wanted + scene.random.uniform(-300, 300)


def plant_changes(scene):
    reference = scene.noise()
    return reference, np.where(scene.before, scene.plant(reference), scene.plant(reference)), scene.noise(0.3)


def interference_starts_late(scene):
    """The reference is there all along, but reaches the recording only from the event on."""
    reference, interference, wanted = scene.heard(scene.noise())
    return reference, interference * ~scene.before, wanted


def everything_gets_louder(scene):
    level = np.where(scene.before, 1, scene.decades(2, 3))
    return scene.heard(level * scene.noise(), level * scene.noise(0.3))


def click_on_recording(scene):
    wanted = scene.noise(0.3)
    wanted[scene.event] = scene.decades(1.3, 4)
    return scene.heard(scene.noise(), wanted)


def digital_silence(scene):
    """Both signals are exactly zero at the start, and again for a while later on."""
    sounding = ~scene.before & (np.abs(scene.time / scene.samples - 0.55) > 0.05)
    return scene.heard(sounding * scene.noise(), sounding * scene.noise(0.3))


def stuck_reference(scene):
    """The reference's sensor repeats one value until the event, while the interference goes on."""
    reference, interference, wanted = scene.heard(scene.noise())
    return np.where(scene.before, reference[0], reference), interference, wanted


def stuck_recording(scene):
    reference, interference, wanted = scene.heard(scene.noise())
    return reference, interference * ~scene.before, np.where(scene.before, wanted[0], wanted)


def clipped_burst(scene):
    """A loud passage overloads the reference's converter, but not the recording's."""
    loud = ~scene.before & (scene.time < scene.event + 500)
    reference, interference, wanted = scene.heard(scene.noise() * np.where(loud, 20, 1))
    return np.clip(reference, -5, 5), interference, wanted


def converter_counts(scene):
    """Whole numbers about the middle of an unsigned 12-bit range."""
    reference, interference, wanted = scene.heard(scene.noise(100), scene.noise(30))
    return np.round(2048 + reference), np.round(interference), np.round(2048 + wanted)


def drifting_offsets(scene):
    """Both sensors have offsets, and the recording's creeps by a few times the signal's size."""
    reference, interference, wanted = offsets(scene)
    return reference, interference, wanted + scene.random.uniform(-3, 3) * scene.time / scene.samples


def drifting_reference(scene):
    """The reference's offset creeps, and the recording hears nothing of that."""
    reference, interference, wanted = offsets(scene)
    return reference + scene.random.uniform(-3, 3) * scene.time / scene.samples, interference, wanted


def short_record(scene):
    """Only 200 samples for each tap."""
    return tuple(part[: 200 * scene.taps] for part in scene.heard(scene.noise()))


def correlated_references(scene):
    """Three sensors in different units, which mostly hear one source."""
    common = scene.noise()
    references = [common + scene.noise(0.1) for _ in range(3)]
    interference = sum(scene.plant(reference) for reference in references)
    units = [scene.decades(-2, 2) for _ in references]
    return np.column_stack(references) * units, interference, scene.noise(0.3)


def several_channels(scene):
    """Three channels in different units hear one reference. One has a talker, and one hears no interference."""
    reference = scene.noise()
    interference = np.column_stack([scene.plant(reference), scene.plant(reference), np.zeros(scene.samples)])
    wanted = np.column_stack([scene.noise(0.1), scene.talker(), scene.noise()])
    units = [scene.decades(-2, 2) for _ in range(3)]
    return reference, interference * units, wanted * units


def complex_baseband(scene):
    reference = scene.noise() + 1j * scene.noise()
    return reference, scene.plant(reference) + 1j * scene.plant(reference), scene.noise(0.3) + 1j * scene.noise(0.3)


def slow_reference(scene):
    """Breathing, say, at a high sample rate: a period of thousands of samples."""
    return scene.heard(np.sin(2 * np.pi * scene.time / scene.random.uniform(1000, 5000)) + scene.noise(0.05))


def oversampled_hum(scene):
    """A clean reference with 5 to 40 cycles in the record. The recording may hear it at another phase."""
    phase = 2 * np.pi * (scene.decades(0.7, 1.6) * scene.time / scene.samples + scene.random.uniform())
    return np.sin(phase), np.sin(phase + scene.random.uniform(-0.5, 0.5)), scene.noise(0.3)


def slow_swell_under_noise(scene):
    """Both sensors hear a wave with 4 to 10 cycles in the record, and a broad noise."""
    phase = 2 * np.pi * (scene.decades(0.6, 1) * scene.time / scene.samples + scene.random.uniform())
    return scene.heard(np.sin(phase) + scene.noise(0.5))


def electrode_pop(scene):
    """The reference's offset jumps, and the recording hears nothing of that."""
    reference, interference, wanted = scene.heard(scene.noise())
    return reference + scene.decades(0, 2) * ~scene.before, interference, wanted


def impulsive_wanted(scene):
    return scene.heard(scene.noise(), 0.1 * scene.random.standard_t(2.5, scene.samples))


def creeping_plant(scene):
    """The plant turns a fifth of the way into another over the record."""
    reference, share = scene.noise(), 0.2 * scene.time / scene.samples
    return reference, (1 - share) * scene.plant(reference) + share * scene.plant(reference), scene.noise(0.3)


def machine_stops_and_starts(scene):
    running = np.sin(np.pi * scene.time / scene.random.uniform(1000, 6000)) > 0
    return scene.heard(scene.noise() * np.where(running, 1, 1e-3))


def engine_runs_up(scene):
    return scene.heard(np.sin(scene.random.uniform(0.1, 1) * scene.time**2 / scene.samples))


def rumble_over_quiet_wanted(scene):
    return scene.heard(signal.lfilter([0.3], [1, -0.95], scene.noise()), scene.noise(0.01))


def dead_and_doubled_references(scene):
    reference, interference, wanted = scene.heard(scene.noise())
    return np.column_stack([np.zeros(scene.samples), reference, reference]), interference, wanted


def relay_switches(scene):
    """A slow square wave, whose edges look like pops, but which the recording hears."""
    return scene.heard(np.sign(np.sin(2 * np.pi * scene.time / scene.decades(2, 4))) + scene.noise(0.03))


def huge_pop(scene):
    reference, interference, wanted = scene.heard(scene.noise())
    return reference + scene.decades(2, 4) * ~scene.before, interference, wanted


def pop_on_recording(scene):
    return scene.heard(scene.noise(), scene.noise(0.3) + scene.decades(0, 2) * ~scene.before)


def reference_warms_up(scene):
    reference, interference, wanted = scene.heard(scene.noise())
    return (
        reference + scene.decades(0, 1.5) * np.exp(-scene.time / scene.random.uniform(500, 4000)),
        interference,
        wanted,
    )


def reference_unplugged(scene):
    """The reference's sensor sits at its rail for a while."""
    reference, interference, wanted = scene.heard(scene.noise())
    unplugged = ~scene.before & (scene.time < scene.event + scene.random.uniform(100, 5000))
    return np.where(unplugged, scene.decades(1, 3), reference), interference, wanted


def pop_under_hum(scene):
    reference, interference, wanted = scene.heard(scene.tone() + scene.noise(0.01), scene.talker())
    return reference - scene.decades(1, 2.5) * ~scene.before, interference, wanted


def crackle_on_reference(scene):
    """Five bursts of up to four wild samples."""
    reference, interference, wanted = scene.heard(scene.noise())
    for start in scene.random.integers(500, scene.samples * 2 // 3, 5):
        reference[start : start + scene.random.integers(1, 5)] = scene.random.choice([-1, 1]) * scene.decades(1.5, 5)
    return reference, interference, wanted


def lost_packets(scene):
    """A reference with an offset, in which ten stretches were filled with zeros."""
    reference, interference, wanted = offsets(scene)
    for start in scene.random.integers(500, scene.samples * 2 // 3, 10):
        reference[start : start + scene.random.integers(1, 100)] = 0
    return reference, interference, wanted


def range_switches(scene):
    """The reference's amplifier changes its gain and its offset."""
    reference, interference, wanted = scene.heard(scene.noise())
    switched = scene.decades(-0.5, 0.5) * reference + scene.random.uniform(-100, 100)
    return np.where(scene.before, reference, switched), interference, wanted


def pop_on_rumble(scene):
    reference, interference, wanted = scene.heard(signal.lfilter([0.4], [1, -0.9], scene.noise()))
    return reference + scene.decades(1, 3) * ~scene.before, interference, wanted


def pop_at_the_start(scene):
    reference, interference, wanted = scene.heard(scene.noise())
    return reference + scene.decades(1, 3) * (scene.time > scene.decades(0, 2.7)), interference, wanted


def pop_on_both(scene):
    """Both offsets jump at the same sample, by unrelated amounts. The recording's step belongs to the wanted signal."""
    reference, interference, wanted = scene.heard(scene.noise())
    return reference + scene.step(0, 2), interference, wanted + scene.step(0, 2)


def ground_jumps(scene):
    """A shared ground adds the same large step to both sensors."""
    reference, interference, wanted = scene.heard(scene.noise())
    step = scene.step(1, 4)
    return reference + step, interference, wanted + step


def step_on_a_plain_path(scene):
    """Both sensors hear the same noise and the same step, of at least twice its rms, which the path explains."""
    noise, step = scene.noise(), scene.step(0.3, 4)
    return noise + step, noise, scene.noise(0.3) + step


def decaying_pop(scene):
    reference, interference, wanted = scene.heard(scene.noise())
    decay = np.exp(-np.maximum(scene.time - scene.event, 0) / scene.decades(1.5, 3.7))
    return reference + scene.step(0, 3) * decay, interference, wanted


def wandering_reference(scene):
    """The reference's offset takes a random walk, and the recording hears nothing of that."""
    reference, interference, wanted = scene.heard(scene.noise())
    return reference + np.cumsum(scene.noise(scene.decades(-3, -1.3))), interference, wanted


def bumped_again_and_again(scene):
    """Four times, both offsets jump at the same sample."""
    reference, interference, wanted = scene.heard(scene.noise())
    for start in scene.random.integers(500, scene.samples // 2, 4):
        for sensor in reference, wanted:
            sensor[start:] += scene.random.choice([-1, 1]) * scene.decades(0.5, 3)
    return reference, interference, wanted


def both_pop_under_hum(scene):
    reference, interference, wanted = scene.heard(scene.tone() + scene.noise(0.01), scene.talker())
    return reference + scene.step(0, 3), interference, wanted + scene.step(0, 3)


def pops_a_moment_apart(scene):
    """Both sensors have offsets, and the recording's jumps up to 300 samples after the reference's."""
    reference, interference, wanted = offsets(scene)
    later = scene.time > scene.event + scene.decades(0, 2.5)
    return reference + scene.step(0, 3), interference, wanted + later * scene.step(0, 3)


def both_pop_between_talkers(scene):
    reference, interference, wanted = scene.heard(scene.talker(), scene.talker())
    return reference + scene.step(0, 3), interference, wanted + scene.step(0, 3)


def pop_then_new_plant(scene):
    """A sensor is bumped, and that moves it too."""
    reference = scene.noise()
    changed = scene.time >= scene.event + scene.decades(1, 3.5)
    interference = np.where(changed, scene.plant(reference), scene.plant(reference))
    return reference + scene.step(1, 4), interference, scene.noise(0.3)


def slow_reference_then_new_plant(scene):
    reference, interference, wanted = slow_reference(scene)
    return reference, np.where(scene.before, interference, scene.plant(reference)), wanted


def swaying_reference(scene):
    """The reference's offset swings with a period of thousands of samples, from the first sample on."""
    reference, interference, wanted = scene.heard(scene.noise())
    phase = 2 * np.pi * (scene.time / scene.decades(3.7, 4.5) + scene.random.uniform())
    return reference + scene.decades(-1, 1) * np.sin(phase), interference, wanted


def decaying_pop_on_both(scene):
    reference, interference, wanted = scene.heard(scene.noise())
    for sensor in reference, wanted:
        sensor += scene.step(0, 3) * np.exp(-np.maximum(scene.time - scene.event, 0) / scene.decades(1.5, 3.3))
    return reference, interference, wanted


def small_steps_on_both(scene):
    reference, interference, wanted = scene.heard(scene.noise())
    return reference + scene.step(-1.5, 0.3), interference, wanted + scene.step(-1.5, 0.3)


def knocks(scene):
    """Between them, the reference holds only its own hiss, which would teach the weights to be zero."""
    source, level = scene.knocks(), scene.decades(-3, -0.5)
    return source + scene.noise(level * scene.decades(-3, -1.3)), scene.plant(source), scene.noise(level)


def knocks_on_a_talker(scene):
    source = scene.knocks()
    return source + scene.noise(1e-3), scene.plant(source), 0.3 * scene.talker()


def knocks_with_offsets(scene):
    reference, interference, wanted = knocks(scene)
    return reference + scene.decades(0, 3), interference, wanted + scene.decades(0, 3)


def knocks_on_a_new_path(scene):
    source = scene.knocks()
    interference = np.where(scene.before, scene.plant(source), scene.plant(source))
    return source + scene.noise(1e-4), interference, scene.noise(0.1)


def knocks_over_noise(scene):
    return scene.heard(scene.noise() + scene.decades(0, 1.5) * scene.knocks())


def knocks_on_the_reference_alone(scene):
    reference, interference, wanted = scene.heard(scene.noise())
    return reference + 10 * scene.knocks() * (scene.time < 2 * scene.event), interference, wanted


def knocks_on_both_sensors(scene):
    """They come by another path than the noise, and stop."""
    reference, interference, wanted = scene.heard(scene.noise())
    source = 10 * scene.knocks() * (scene.time < 2 * scene.event)
    return reference + source, interference + scene.plant(source), wanted


def speech_under_noise(scene):
    return scene.heard(scene.noise(), scene.excerpt(_speech(scene.data, "pyaec_render")))


def speech_under_speech(scene):
    far, near = (scene.excerpt(_speech(scene.data, name)) for name in ("farend_singletalk_lpb", "pyaec_render"))
    return scene.heard(far, near)


def ecg_under_hum(scene):
    """An ECG in the converter's counts, with its offset and wandering baseline, under 60 Hz and its third harmonic."""
    phase = 2 * np.pi * scene.random.uniform(59.9, 60.1) / 360 * scene.time
    return scene.heard(np.sin(phase) + 0.1 * np.sin(3 * phase + 1), scene.excerpt(_ecg(scene.data)))


@cache
def _speech(data, name):
    return soundfile.read(data / "aec" / f"{name}.wav")[0]


@cache
def _ecg(data):
    """The first lead of MIT-BIH record 100, which packs two 12-bit samples into three bytes."""
    packed = np.fromfile(data / "instruments" / "binary" / "100.dat", np.uint8).reshape(-1, 3).astype(int)
    return packed[:, 0] + 256 * (packed[:, 1] & 15)


def _named(*kinds):
    return {kind.__name__: kind for kind in kinds}


# One reference and one channel, of real numbers.
BASIC = _named(
    quiet_wanted, loud_wanted, nothing_to_cancel, filtered_onset, quiet_lead_in, tone_then_noise, hum_and_knock,
    drop_then_new_plant, click_on_reference, reference_fades, two_talkers, offsets,
)  # fmt: skip
MISHAPS = _named(
    plant_changes, interference_starts_late, everything_gets_louder, click_on_recording, digital_silence,
    stuck_reference, stuck_recording, clipped_burst, converter_counts, drifting_offsets, drifting_reference,
    short_record,
)  # fmt: skip
# Several references, several channels, or complex numbers.
WIDE = _named(correlated_references, several_channels, complex_baseband)
# These need `data=`, the folder of public data sets.
REAL = _named(speech_under_noise, speech_under_speech, ecg_under_hum)
# These were written only after the defaults had been designed on the others.
HELD_OUT = _named(
    slow_reference, electrode_pop, impulsive_wanted, creeping_plant, machine_stops_and_starts, engine_runs_up,
    rumble_over_quiet_wanted, dead_and_doubled_references,
)  # fmt: skip
# Faults of a sensor, and changes that could be taken for one.
FAULTS = _named(
    relay_switches, huge_pop, pop_on_recording, reference_unplugged, crackle_on_reference, lost_packets,
    pop_at_the_start, reference_warms_up, pop_under_hum, range_switches, pop_on_rumble, pop_on_both, ground_jumps,
    step_on_a_plain_path, decaying_pop, wandering_reference,
    bumped_again_and_again, both_pop_under_hum, pops_a_moment_apart, both_pop_between_talkers,
    pop_then_new_plant, slow_reference_then_new_plant, swaying_reference, decaying_pop_on_both, small_steps_on_both,
)  # fmt: skip
# Noise so slow that a swing of it could pass for a change of a sensor's offset.
SLOW_NOISES = _named(oversampled_hum, slow_swell_under_noise)
# All but the first of these were written only after the canceller's knock filter had been designed.
KNOCKS = _named(
    knocks, knocks_on_a_talker, knocks_with_offsets, knocks_on_a_new_path, knocks_over_noise,
    knocks_on_the_reference_alone, knocks_on_both_sensors,
)  # fmt: skip
KINDS = BASIC | MISHAPS | WIDE | REAL | HELD_OUT | FAULTS | SLOW_NOISES | KNOCKS
# A filter with no constant term cannot clean these.
WITH_OFFSETS = {
    "offsets",
    "converter_counts",
    "drifting_offsets",
    "drifting_reference",
    "ecg_under_hum",
    "electrode_pop",
}


def draw(kind, seed, *, taps=None, samples=SAMPLES, data=None):
    """One recording of a kind. The seed chooses the taps too, unless they are given."""
    scene = Scene(np.random.default_rng([zlib.crc32(kind.encode()), seed]), taps, samples, data)
    reference, interference, wanted = KINDS[kind](scene)
    reference_unit, recording_unit = scene.decades(-4, 4.5), scene.decades(-4, 4.5)
    return Case(
        reference_unit * reference, recording_unit * (wanted + interference), recording_unit * wanted, scene.taps
    )

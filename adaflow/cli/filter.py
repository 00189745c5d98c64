"""`adaflow filter`"""

import math
import textwrap
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from typing import Any

import numpy as np

from adaflow.cli.parsing import REPEATED
from adaflow.cli.printing import (
    add_json_argument,
    brief,
    check_pictures,
    print_json,
    print_problems,
    remark,
    save_figure,
)
from adaflow.cli.reading import add_signal_arguments, check_apart, files_among, open_x_and_d
from adaflow.cli.report import draw_report, reduction, reduction_over_time
from adaflow.cli.running import add_engine_arguments, options_of
from adaflow.cli.streaming import FileStream, OutOfReachError
from adaflow.cli.systems import find_system, is_receiver, system_for, systems
from adaflow.describe.roles import Adaptor, Criterion
from adaflow.errors import ParameterError
from adaflow.files.signals import AUDIO as READ_AS_AUDIO
from adaflow.files.signals import Signal, as_complex
from adaflow.files.writers import AUDIO, SUFFIXES, check_output, writing
from adaflow.reference import kinds_of
from adaflow.run.progress import Progress

EXAMPLES = """\
examples:
  adaflow filter --input far.wav --desired mic.wav --taps 512 --output clean.wav --plot report.png
  adaflow filter --input ecg.csv --input-columns 6-8 --desired-columns 1 --taps 4 --adaptor rls --set forgetting=0.999
  adaflow filter --input far.wav --desired mic.wav --system echo-canceller --taps 2048 --trim --json"""


def add_arguments(parser: ArgumentParser) -> None:
    add_signal_arguments(parser)
    group = parser.add_argument_group("the filter", "`adaflow blocks NAME` gives the arguments of each.")
    group.add_argument(
        "--system", metavar="NAME", help="by default NoiseCanceller, or AdaptiveFilter if a rule is named"
    )
    group.add_argument("--taps", metavar="N", help="its length, for each channel of the input")
    group.add_argument("--adaptor", metavar="NAME", help="the learning rule, such as nlms or rls")
    group.add_argument("--criterion", metavar="NAME", help="the cost, such as l2 or huber")
    group.add_argument("--step-size", metavar="X", help="short for --set step_size=X")
    group.add_argument(
        "--set",
        metavar="NAME=VALUE",
        help="an argument of the system or of a block in it: p=1.5, adaptor.every=8, secondary_path=@path.csv",
        **REPEATED,
    )
    add_engine_arguments(parser)
    group = parser.add_argument_group("what to write", f"Signals go to {', '.join(SUFFIXES)}.")
    group.add_argument("--output", "-o", metavar="FILE", help="the cleaned signal, which is usually the error")
    group.add_argument("--error", metavar="FILE", help="the error: what is left of the desired signal")
    group.add_argument("--estimate", metavar="FILE", help="the filter's own output")
    group.add_argument("--weights", metavar="FILE", help="the final weights")
    group.add_argument("--plot", metavar="FILE", help="a report: the signals, learning curve and final response")
    group.add_argument("--subtype", metavar="TYPE", help="such as PCM_16; by default FLOAT in .wav, PCM_24 in .flac")
    add_json_argument(parser)
    offered = {"systems": systems(), "adaptors": kinds_of(Adaptor), "criteria": kinds_of(Criterion)}
    lists = (
        textwrap.fill(f"{noun}: {', '.join(kinds)}", 100, subsequent_indent="  ") for noun, kinds in offered.items()
    )
    parser.epilog = "\n\n".join([*lists, EXAMPLES])


def run(arguments: Namespace) -> None:
    paths = {"cleaned": arguments.output, "error": arguments.error, "output": arguments.estimate}
    written = [path for path in (*paths.values(), arguments.weights, arguments.plot) if path]
    check_apart(written, [arguments.input, arguments.desired, *files_among(arguments.set)])
    check_pictures(arguments.plot)
    if arguments.weights:
        check_output(arguments.weights)
    kind = find_system(arguments)
    given = open_x_and_d(arguments, together=not is_receiver(kind))
    if "x" not in given:
        raise ParameterError("name the signal to filter with --input.")
    signals = dict(zip(("input", "desired"), given.values(), strict=False))
    system = system_for(kind, arguments, signals)
    if is_receiver(kind) and np.iscomplexobj(system.points) and arguments.iq is None:
        signals = {name: _from_stereo(signal) for name, signal in signals.items()}
    stream = None
    while stream is None:
        try:
            stream = _filter(system, signals, paths, arguments)
        except OutOfReachError as error:
            system = error.better
    length, rate, outlines = stream.length, stream.rate, stream.outlines
    before, after = outlines[stream.baseline], outlines["error"]
    facts = {
        "system": repr(system),
        "samples": length,
        "rate": rate,
        "reduction_db": reduction(before, after),
        "second_half_reduction_db": reduction(before, after, length // 2),
        "reduction_over_time_db": reduction_over_time(before, after),
        **stream.echo_path,
        "mean_square_error": after.power(),
        "seconds": stream.seconds,
        "samples_per_second": length / stream.seconds,
        "weights": stream.weights,
        "written": written,
        "problems": print_problems(stream.problems, arguments, kind.fields),
    }
    if stream.echo_path.get("delay_samples", 0) < 0 and not facts["problems"]:
        remark("the microphone leads the far end. Check that --input is the far end, and --desired the microphone.")
    (print_json if arguments.json else _print)(facts)


def _filter(system: Any, signals: dict[str, Signal], paths: dict[str, str | None], arguments: Namespace) -> FileStream:
    """One pass over the files. Nothing is written unless it reaches their end."""
    stream = FileStream(system, signals, options_of(arguments) | ({"missing": "skip"} if arguments.missing else {}))
    length, rate, outlines = stream.length, stream.rate, stream.outlines
    with ExitStack() as drafts, Progress(length, "samples", True) as progress:
        writers = {
            name: drafts.enter_context(writing(path, length, rate, arguments.subtype))
            for name, path in paths.items()
            if path
        }
        for out in stream:
            for name, write in writers.items():
                write({name: out[name]})
            progress.show(outlines["error"].seen)
        weights = stream.weights
        if arguments.weights:
            _write_weights(weights, arguments.weights, rate)
        if arguments.plot:
            taps = _fir_taps(system, signals, weights)
            title = f"{system!r}\n{_echo_line(stream.echo_path, rate)}" if stream.echo_path else repr(system)
            save_figure(draw_report(title, outlines, stream.baseline, weights, taps, rate), arguments.plot)
    return stream


def _from_stereo(signal: Signal) -> Signal:
    """Radio programs save a complex signal as the two channels of an audio file."""
    if signal.path.suffix.lower() not in READ_AS_AUDIO or len(signal.channels) != 2:
        return signal
    remark(f"{signal.path}: its two channels are taken as I and Q. If they are not, give --no-iq.")
    return as_complex(signal)


def _echo_line(found: dict[str, float], rate: float | None) -> str:
    delay = found["delay_samples"]
    if math.isnan(delay):
        return "No echo was found"
    time = f", {1000 * delay / rate:.1f} ms" if rate else ""
    return f"Delay: {delay:,.0f} samples{time}; drift: {round(found['drift_ppm']):+d} ppm"


def _write_weights(weights: Any, path: str, rate: float | None) -> None:
    """A column for each output."""
    if weights is None:
        raise ParameterError("this system has no single array of weights to write. Leave out --weights.")
    columns = weights.T if weights.ndim == 2 else weights.ravel()
    with writing(path, len(columns), rate if check_output(path) in AUDIO else None) as write:
        write({"weights": columns})


def _fir_taps(system: Any, signals: dict[str, Signal], weights: Any) -> int | None:
    """The taps of each channel, where the weights are the impulse responses of a plain filter."""
    if hasattr(system, "lags_of_weights"):
        return int(weights.shape[-1] // len(signals["input"].channels))
    taps = system.values.get("taps")
    is_plain = (
        taps
        and system.values.get("samples_per_symbol", 1) == 1
        and system.weights_address == "synapse.weights"
        and np.ndim(weights) > 0
    )
    return taps if is_plain and weights.shape[-1] == taps * len(signals["input"].channels) else None


def _reduction_in(decibels: float, stretch: str) -> str:
    """No number fits a stretch in which the signal or the error is constant."""
    if math.isfinite(decibels):
        return f"{decibels:.2f} dB {stretch}"
    if decibels > 0:
        return f"complete {stretch}, where the error is constant"
    return f"nothing to remove {stretch}, where the signal is constant" + " and the error is not" * (decibels < 0)


def _tenth(decibels: float) -> str:
    if math.isfinite(decibels):
        return f"{decibels:.1f}"
    return "all" if decibels > 0 else "-"


def _print(facts: dict[str, Any]) -> None:
    rate, speed = facts["rate"], facts["samples_per_second"]
    duration = f", {facts['samples'] / rate:,.1f} s at {rate:g} Hz" if rate else ""
    print(f"{facts['system']}\n{facts['samples']:,} samples{duration}")
    whole, late = facts["reduction_db"], facts["second_half_reduction_db"]
    print(f"Error reduction: {_reduction_in(whole, 'in all')}; {_reduction_in(late, 'in the second half')}")
    if "drift_ppm" in facts:
        steps = " ".join(map(_tenth, facts["reduction_over_time_db"]))
        print(f"Echo reduction in each tenth, in dB: {steps}")
        print(_echo_line(facts, rate))
    print(f"Speed: {speed:,.0f} samples a second" + (f", {speed / rate:,.1f} times real time" if rate else ""))
    if facts["weights"] is not None and np.size(facts["weights"]) <= 8:
        print(f"Weights: {brief(facts['weights'])}")
    if facts["written"]:
        print(f"Wrote {', '.join(facts['written'])}")

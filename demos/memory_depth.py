"""Six gamma or Laguerre taps model a slow plant that six plain taps cannot reach."""

import warnings

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from scipy.signal import lfilter

from adaflow import AdaflowWarning, Breadboard
from adaflow.analysis import misalignment
from adaflow.blocks import DataSource, GammaMemory, LaguerreMemory, LearningCurve, SystemIdentifier, TapDelay
from adaflow.cli.demo import run_as_script

PLANT = [0, 0.02], np.poly([0.93, 0.75])
X = np.random.default_rng(0).standard_normal(2000)
MEMORIES = [TapDelay(6), GammaMemory(6, mu=0.15), LaguerreMemory(6, pole=0.85)]


def build() -> Breadboard:
    board: Breadboard = SystemIdentifier(taps=6, bias=False, prewindowed=True).board.replace("delay", MEMORIES[-1])
    board.replace("input", DataSource(X)).replace("desired", DataSource(lfilter(*PLANT, X)))
    return board.add("curve", LearningCurve()).connect("error", "curve")


def main() -> Figure:
    impulse = np.eye(70)[0]
    truth = lfilter(*PLANT, impulse)
    figure, ax = plt.subplots(figsize=(9, 5), layout="constrained")
    ax.plot(truth, color="0.8", linewidth=6, label="plant")
    for memory, style in zip(MEMORIES, ("-", "-", "--"), strict=True):
        with warnings.catch_warnings(action="ignore", category=AdaflowWarning):  # the plain taps are meant to fail
            trained = build().replace("delay", memory).run().board.remove("curve")
        response = trained.run(inputs={"input": impulse}, adapt=False, record="output")["output"]
        print(f"{type(memory).__name__}: misalignment {misalignment(response, truth):.1f} dB.")
        ax.plot(response, style, label=type(memory).__name__)
    ax.set(title="Impulse responses learned with six weights", xlabel="sample", ylabel="amplitude")
    ax.legend()
    return figure


if __name__ == "__main__":
    run_as_script(main)

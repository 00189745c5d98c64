"""Everything that writing a block takes, under one import."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from adaflow.breadboard import Breadboard
from adaflow.describe.address import Port
from adaflow.describe.balance import balance
from adaflow.describe.block import Block
from adaflow.describe.data import Array, as_numbers, as_samples, check_finite, frozen
from adaflow.describe.fields import Parameter, option, parameter, size, span, switch
from adaflow.describe.plots import (
    Bars,
    Contours,
    HeatMap,
    Line,
    Mark,
    Plot,
    Points,
    Polygons,
    ReferenceLine,
    Steps,
    Text,
)
from adaflow.describe.ports import Draw, Emit, History, In, State, StateGroup, emit, rule, update
from adaflow.describe.probes import Probe, ProbeContext, Trace
from adaflow.describe.roles import Adaptor, Criterion, FiniteSource, Inlet, Outlet, SelfAdaptingFilter
from adaflow.describe.safeguard import Limit, Safeguard
from adaflow.describe.words import WordFormat, overflows_word, quantize
from adaflow.diagnosis.problem import Problem
from adaflow.errors import DataError, DivergenceError, ParameterError, WiringError, suggest
from adaflow.files.choices import as_rate
from adaflow.fourier import fft, ifft
from adaflow.plan.wiring import flatten
from adaflow.primitives import (
    Scalar,
    Vector,
    abs2,
    accumulate,
    add_scaled,
    add_scaled_conj,
    anywhere,
    combine_rows,
    conj,
    copy,
    cos,
    divide,
    dot,
    epsilon,
    exp,
    fill,
    from_parts,
    in_parallel,
    multiply_triangle,
    norm2,
    peak,
    push,
    rarely,
    scale,
    select,
    sign,
    tanh,
    tiny,
    total,
    update_triangle,
    vdot,
)
from adaflow.run.capacity import require_room
from adaflow.run.prediction import sources_of, without_probes
from adaflow.run.result import Result
from adaflow.run.simulation import Simulation
from adaflow.systems.result import SystemResult
from adaflow.systems.stream import Stream
from adaflow.systems.system import System

__all__ = [
    "Adaptor",
    "Array",
    "Bars",
    "Block",
    "Breadboard",
    "Contours",
    "Criterion",
    "DataError",
    "DivergenceError",
    "Draw",
    "Emit",
    "FiniteSource",
    "HeatMap",
    "History",
    "In",
    "Inlet",
    "Limit",
    "Line",
    "Mark",
    "Outlet",
    "Parameter",
    "ParameterError",
    "Plot",
    "Points",
    "Polygons",
    "Port",
    "Probe",
    "ProbeContext",
    "Problem",
    "ReferenceLine",
    "Result",
    "Safeguard",
    "Scalar",
    "SelfAdaptingFilter",
    "Simulation",
    "State",
    "StateGroup",
    "Steps",
    "Stream",
    "System",
    "SystemResult",
    "Text",
    "Trace",
    "Vector",
    "WiringError",
    "WordFormat",
    "abs2",
    "accumulate",
    "add_scaled",
    "add_scaled_conj",
    "anywhere",
    "as_numbers",
    "as_rate",
    "as_samples",
    "balance",
    "check_finite",
    "combine_rows",
    "conj",
    "copy",
    "cos",
    "divide",
    "dot",
    "emit",
    "epsilon",
    "exp",
    "fft",
    "fill",
    "flatten",
    "from_parts",
    "frozen",
    "ifft",
    "in_parallel",
    "multiply_triangle",
    "norm2",
    "option",
    "overflows_word",
    "parameter",
    "peak",
    "push",
    "quantize",
    "rarely",
    "require_room",
    "rule",
    "scale",
    "select",
    "sign",
    "size",
    "sources_of",
    "span",
    "suggest",
    "switch",
    "tanh",
    "tiny",
    "total",
    "update",
    "update_triangle",
    "vdot",
    "without_probes",
]

if TYPE_CHECKING:
    from adaflow.analysis import correlation_matrix as correlation_matrix
    from adaflow.analysis import decibels as decibels
    from adaflow.analysis import frequency_response as frequency_response
    from adaflow.analysis import least_squares as least_squares
    from adaflow.analysis import moving_average as moving_average
    from adaflow.analysis import performance_surface as performance_surface
    from adaflow.analysis import predict_lms as predict_lms
    from adaflow.analysis.surface import contour_levels as contour_levels
    from adaflow.files.choices import Columns as Columns
    from adaflow.files.signals import open_signal as open_signal
    from adaflow.pictures.signals import signal_plot as signal_plot
else:
    # These need slow libraries, so each is loaded when a block first asks for it.
    _HOMES = {
        "decibels": "analysis",
        "frequency_response": "analysis",
        "moving_average": "analysis",
        "contour_levels": "analysis.surface",
        "correlation_matrix": "analysis",
        "least_squares": "analysis",
        "performance_surface": "analysis",
        "predict_lms": "analysis",
        "open_signal": "files.signals",
        "signal_plot": "pictures.signals",
    }

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'adaflow.kit' has no attribute {name!r}")
        return getattr(_import_module(f"adaflow.{_HOMES[name]}"), name)

"""What must hold for every block. To enrol one, add a Row in rows/."""

import doctest
import pickle

import matplotlib.pyplot as plt
import numpy as np
import pytest

import adaflow
from adaflow import Breadboard, ParameterError, Simulation, blocks
from adaflow.catalog import block_types
from adaflow.describe.fields import Parameter, Size
from adaflow.kit import Probe
from adaflow.plan.planner import Request
from adaflow.run.binding import Binding
from adaflow.run.machine import Machine, for_every_lane
from tests.blocks.bench import SAMPLES, all_rows, bench

ROWS = all_rows()
each_row = pytest.mark.parametrize("row", ROWS, ids=[row.name for row in ROWS])
GROUPS = [ROWS[start : start + 6] for start in range(0, len(ROWS), 6)]
each_group = pytest.mark.parametrize("group", GROUPS, ids=["-".join(row.name for row in group) for group in GROUPS])
# The quick tests take one block of each family through the cases that the slow ones take all through.
FAMILIES = {}
for row in sorted(ROWS, key=lambda row: (not row.block.lanes, len(getattr(row.block, "parts", ())))):
    FAMILIES.setdefault(type(row.block).__module__.split(".")[2], row)
each_group_and_kind = pytest.mark.parametrize(
    ("group", "kind"),
    [
        pytest.param(list(FAMILIES.values()), "real", id="one-of-each-family"),
        *(
            pytest.param(group, kind, marks=pytest.mark.slow, id="-".join([kind, *(row.name for row in group)]))
            for group in GROUPS
            for kind in ("real", "complex-wide")
        ),
    ],
)
SIGNALS = {
    "real": (False, False),
    "complex-wide": (True, True),
    "complex": (True, False),
    "wide": (False, True),
    "five-channels": (False, 5),  # enough to be computed in SIMD, with lanes to spare
}


def shared_board(group, kind):
    """Several benches nested in one board, which compiles once."""
    board, record = Breadboard(), []
    for index, row in enumerate(group):
        inner, addresses = bench(row, *SIGNALS[kind])
        board.add(f"{row.name}{index}", inner)
        record += [(f"{row.name}{index}.{address}", row) for address in addresses]
    return board, dict(record)


def assert_close(actual, expected, tolerance, address):
    assert actual.shape == expected.shape, address
    assert np.abs(actual - expected).max() <= tolerance * max(np.abs(expected).max(), 1e-3), address


def in_chunks(simulation, record):
    parts = [simulation.run(samples=count) for count in (1, 2, 7, 33, SAMPLES - 43)]
    return {address: np.concatenate([part[address] for part in parts]) for address in record}


def test_every_exported_block_has_a_row():
    assert {row.name for row in ROWS} == set(block_types())


@each_row
@pytest.mark.parametrize("kind", ["real", "complex-wide"])
def test_chunks_and_reset_repeat_the_bits(row, kind):
    board, record = bench(row, *SIGNALS[kind])
    simulation = Simulation(board, record=record, seed=3, engine="python")
    whole = simulation.run()
    simulation.reset()
    for address, values in in_chunks(simulation, record).items():
        assert len(values) and np.isfinite(values).all()
        np.testing.assert_array_equal(values, whole[address], address)


@each_group
@pytest.mark.parametrize("kind", ["real", *(pytest.param(kind, marks=pytest.mark.slow) for kind in list(SIGNALS)[1:])])
def test_engines_agree(group, kind):
    board, record = shared_board(group, kind)
    expected = board.run(epochs=2, record=record, seed=3, engine="python")
    simulation = Simulation(board, record=record, seed=3)
    compiled = simulation.run(epochs=2)
    simulation.reset()
    for address, values in in_chunks(simulation, record).items():
        assert_close(compiled[address], expected[address], 1e-9, address)
        np.testing.assert_array_equal(values, compiled[address][: len(values)], address)


@each_group_and_kind
def test_single_precision_follows_double(group, kind):
    board, record = shared_board(group, kind)
    double = board.run(record=record, seed=3, engine="python")
    for engine in ("python", "compiled"):
        single = board.run(record=record, seed=3, dtype="float32", engine=engine)
        for address, row in record.items():
            assert single[address].dtype == (np.complex64 if np.iscomplexobj(double[address]) else np.float32)
            assert_close(single[address], double[address], row.single, address)


@each_group_and_kind
def test_lanes_agree_with_single_runs(group, kind):
    group = [row for row in group if all(block.lanes for block in bench(row)[0].leaves().values())]
    board, record = shared_board(group, kind)
    if not group:
        pytest.skip("these blocks all branch")
    binding = Binding(board, {}, {}, Request(tuple(record)))
    program = binding.in_lanes(8)
    machine = Machine(program, binding.blocks, "compiled", 3, range(8))
    rows = [np.zeros((8, SAMPLES * stream.width), stream.dtype) for stream in program.recordings]
    machine.advance(SAMPLES, 0, SAMPLES, [for_every_lane(data, 8) for data in binding.buffers.values()], rows)
    alone = board.run(record=record, seed=3, trial=5, engine="python")
    for stream, lanes in zip(program.recordings, rows, strict=True):
        expected = alone[str(stream.port)].ravel()
        assert_close(lanes[5, : len(expected)], expected, 1e-10, stream.port)


@each_row
def test_bad_parameters_are_refused(row):
    with pytest.raises(ParameterError, match="no parameter"):
        row.block.replace(nonsense=1)
    for name, field in row.block.fields.items():
        bad = ["text", float("nan")] if isinstance(field, Parameter | Size) else []
        if isinstance(field, Size):
            bad += [field.at_least - 1, 2.5, field.at_most + 1]
        if isinstance(field, Parameter):
            bad += [limit + {">": 0, ">=": -1, "<": 0, "<=": 1}[relation] for relation, limit in field.bounds]
            bad += [float("inf"), [], *([1j] if field.real else [])]
        for value in bad:
            with pytest.raises(ParameterError, match=rf"{row.name}\.{name}"):
                row.block.replace(**{name: value})


@each_row
def test_a_block_is_an_immutable_value(row):
    assert row.block == row.block.replace() == pickle.loads(pickle.dumps(row.block))
    with pytest.raises(AttributeError):
        row.block.anything = 1


@pytest.mark.parametrize("row", {row.name: row for row in ROWS}.values(), ids=lambda row: row.name)
def test_the_docstring_has_an_example_that_runs(row, uncompiled):
    names = {name: getattr(module, name) for module in (adaflow, blocks) for name in module.__all__}
    example = doctest.DocTestParser().get_doctest(type(row.block).__doc__, {**names, "np": np}, row.name, None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(example)
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("row", [row for row in ROWS if isinstance(row.block, Probe)], ids=lambda row: row.name)
def test_a_probe_draws_and_labels(row):
    ax = plt.subplots()[1]
    assert bench(row)[0].run(engine="python").plot("block", ax=ax) is ax
    assert ax.has_data() and ax.get_xlabel() and ax.get_ylabel()

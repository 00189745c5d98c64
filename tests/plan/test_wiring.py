import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from adaflow import Breadboard, WiringError
from adaflow.blocks import (
    AdaptiveFilter,
    Constant,
    DataSource,
    FIRFilter,
    Gain,
    GaussianNoise,
    Input,
    LMSAdaptor,
    Output,
    Select,
    Stack,
    Sum,
    TapDelay,
    UnitDelay,
)
from adaflow.kit import In, State
from tests.boards import learner, plant_signals

pytestmark = pytest.mark.usefixtures("uncompiled")


def boxed(block):
    return Breadboard(input=Input(), inner=block, output=Output()).connect("input", "inner", "output")


def feedback_loop(delay, x=(1, 0, 0)):
    board = Breadboard(x=DataSource(x), sum=Sum(), delay=delay, gain=Gain(0.5))
    return board.connect("x", "sum.a").connect("sum", "delay", "gain", "sum.b")


@pytest.mark.parametrize("delay", [UnitDelay(), boxed(boxed(UnitDelay()))])
def test_a_loop_through_a_delay(delay):
    assert_array_equal(feedback_loop(delay).run(record="sum")["sum"], [1, 0.5, 0.25])


def test_width_and_type_travel_around_a_loop():
    result = feedback_loop(UnitDelay(), [[1, 2j], [0, 0]]).run(record="gain")
    assert_array_equal(result["gain"], [[0, 0], [0.5, 1j]])


def test_a_loop_without_delay_lists_its_ports():
    with pytest.raises(WiringError, match=r"no delay.*UnitDelay") as raised:
        feedback_loop(boxed(Gain())).run()
    assert all(port in str(raised.value) for port in ("sum.b", "sum.output", "delay.inner.input", "gain.output"))


def test_a_loop_of_bare_wires():
    wire = Breadboard(input=Input(), output=Output()).connect("input", "output")
    with pytest.raises(WiringError, match="loop"):
        Breadboard(wire=wire).connect("wire", "wire").run(samples=1)


def test_dependence_is_by_port():
    board = Breadboard(x=DataSource([1, 1]), filter=AdaptiveFilter(1, LMSAdaptor(1)), one=Constant(1), sum=Sum())
    board.connect("x", "filter", "sum.a", "filter.desired").connect("one", "sum.b")
    assert_array_equal(board.run(record="filter")["filter"], [0, 1])


def test_nested_boards_add_no_delay():
    board = Breadboard(x=DataSource([1]), two=boxed(Gain(2)), three=boxed(boxed(Gain(3)))).connect("x", "two", "three")
    assert board.run(record="three")["three"][0] == 6


def test_a_nested_system_equals_its_own_run():
    x, d = plant_signals(40)
    board = Breadboard(x=DataSource(x), d=DataSource(d), canceller=AdaptiveFilter(3), step=Constant(0.5))
    board.connect("x", "canceller").connect("d", "canceller.desired").connect("step", "canceller.adaptor.step_size")
    result, alone = board.run(record="canceller.error"), AdaptiveFilter(3).run(x, d)
    assert_array_equal(result["canceller.error"], alone.error)
    assert_array_equal(result.board["canceller.synapse.weights"], alone.weights)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (
            lambda b: b.disconnect("criterion.desired"),
            r'criterion\.desired has no wire.*connect\("d", "criterion\.desired"\)',
        ),
        (lambda b: b.disconnect("lms").connect("criterion.cost", "lms"), r'no sign\. Wire "criterion\.feedback"'),
        (
            lambda b: (
                b.disconnect("criterion")
                .disconnect("criterion.desired")
                .connect("d", "criterion")
                .connect("synapse", "criterion.desired")
            ),
            "Swap the wires",
        ),
        (lambda b: b.replace("d", DataSource([[1, 2, 3]])), r"time comes first"),
        (lambda b: b.disconnect("synapse.weights"), "lms drives nothing"),
        (lambda b: b.add("g", Gain()).connect("lms", "g"), "must end at a whole parameter"),
        (lambda b: b.add("f", AdaptiveFilter(2)).connect("x", "f"), r"f\.desired has no wire"),
        (
            lambda b: b.replace("d", DataSource([[1, 2]])),
            r"criterion\.input is 1 wide, and criterion\.desired is 2 wide",
        ),
        (
            lambda b: b.replace("synapse", b["synapse"].replace(weights=[1, 2, 3])),
            r"synapse\.weights holds 3.*synapse\.input gets 2",
        ),
        (lambda b: b.connect("d", "lms.regressor"), r"lms\.regressor gets 1 values from d\.output.*needs 2"),
        (lambda b: b.add("c", Constant(1j)).connect("c", "lms.step_size"), r"lms\.step_size must be real"),
        (lambda b: b.connect("x.output[2]", "lms.step_size"), "out of range"),
        (lambda b: b.replace("lms", LMSAdaptor([1, 2])), "widths differ"),
    ],
)
def test_faults_name_the_place_and_the_cure(spoil, message):
    with pytest.raises(WiringError, match=message):
        spoil(learner([[1, 2]], [1])).run()


@st.composite
def random_boards(draw):
    """Blocks, and wires that run forwards except from delays, with a learner somewhere on them."""
    blocks = {
        "x": DataSource(plant_signals(12)[0]),
        "noise": GaussianNoise(),
        "late": UnitDelay(),
        "later": UnitDelay(),
    }
    wires = []
    for index in range(draw(st.integers(1, 7))):
        block = draw(st.sampled_from([Gain(0.7), Sum(), FIRFilter([0.5, -0.3]), boxed(Gain(-0.4)), AdaptiveFilter(2)]))
        ports = {Sum: ["a", "b"], AdaptiveFilter: ["input", "desired"]}.get(type(block), ["input"])
        wires += [(draw(st.sampled_from(list(blocks))), f"b{index}.{port}") for port in ports]
        blocks[f"b{index}"] = block
    return blocks, wires + [(draw(st.sampled_from(list(blocks))), delay) for delay in ("late", "later")]


def run_built(blocks, wires, **options):
    board = Breadboard(**dict(blocks))
    for wire in wires:
        board.connect(*wire)
    return board.run(epochs=2, seed=1, record=sorted(dict(blocks)), on_divergence="stop", **options)


@given(random_boards(), st.randoms())
def test_build_order_never_changes_a_result(parts, random):
    blocks, wires = list(parts[0].items()), list(parts[1])
    expected = run_built(blocks, wires)
    random.shuffle(blocks)
    random.shuffle(wires)
    from adaflow.run.programs import _programs

    _programs.clear()
    shuffled = run_built(blocks, wires)
    for address in expected:
        assert_array_equal(shuffled[address], expected[address])


@settings(max_examples=10)
@given(random_boards(), st.randoms())
def test_names_never_change_a_result(parts, random):
    """Names break ties in the firing order, so this tries other legal orders."""
    blocks, wires = parts
    new = {name: name if name == "noise" else f"{random.random()}".replace(".", "") + name for name in blocks}

    def renamed(address):
        name, dot, port = address.partition(".")
        return new[name] + dot + port

    expected = run_built(blocks, wires)
    result = run_built({new[name]: block for name, block in blocks.items()}, [map(renamed, wire) for wire in wires])
    for name in blocks:
        assert_array_equal(result[new[name]], expected[name])


def test_several_channels_give_their_taps_channel_by_channel():
    board = Breadboard(x=DataSource([[1, 10], [2, 20]]), line=TapDelay(2)).connect("x", "line")
    assert_allclose(board.run(record="line")["line"][-1], np.array([2, 1, 20, 10]))


def test_a_size_may_follow_an_axis_that_comes_around_a_loop():
    class Sized(Stack):
        spare = State(lambda sizes: sizes.later)
        c = In("later")

    board = Breadboard(x=DataSource([1, 2, 3]), both=Sized(), first=Select([0]), past=UnitDelay())
    board.connect("x", "both.a").connect("x", "both.b").connect("both", "first", "past", "both.c")
    assert_array_equal(board.run(record="past", engine="python")["past"].ravel(), [0, 1, 2])

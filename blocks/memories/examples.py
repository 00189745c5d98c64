"""A store of examples that covers every region which an input has visited, however long it lingered in one of them."""

from typing import Any

import numpy as np

from adaflow.kit import Scalar, State, StateGroup, Vector

MOST_EXAMPLES = 1024
AXES = 3  # along which the inputs are sorted into cells
CELLS = 2**15
FARTHEST = 2.0**30  # cells from zero, so that their number fits an integer


def _axes(sizes: Any) -> Any:
    """Orthogonal directions, in cells for each standard deviation. With fewer inputs, the cells are finer."""
    count = min(sizes.n, AXES)
    directions = np.linalg.qr(np.random.default_rng(0).standard_normal((sizes.n, count)))[0].T
    return np.vstack([directions * (32, 8, 4)[count - 1], np.zeros((AXES - count, sizes.n))])


class Examples(StateGroup):
    """The latest input in each cell. When it is full, the cell that came first leaves. Its owner keeps the targets."""

    inputs = State((MOST_EXAMPLES, "n"))
    cells = State(MOST_EXAMPLES, integer=True)
    count = State(integer=True)
    oldest = State(integer=True)
    rows = State(CELLS, integer=True)  # where each cell's example was last put
    axes = State((AXES, "n"), real=True, initial=_axes)


def cell_of(examples: Examples, standardized: Vector, fineness: Scalar) -> int:
    cell = 0
    for k in range(AXES):
        along = 0.0
        for j in range(len(standardized)):
            along += fineness * examples.axes[k, j] * (standardized[j].real + standardized[j].imag)
        cell = (cell * 181 + (int(np.floor(along)) if abs(along) < FARTHEST else 0)) % CELLS
    return cell


def row_of(examples: Examples, cell: int) -> Any:
    """The row of a cell's example, or -1."""
    row = examples.rows[cell]
    return row if row < examples.count and examples.cells[row] == cell else -1


def keep(examples: Examples, point: Vector, cell: int) -> Any:
    """Store an input, and give its row."""
    row = row_of(examples, cell)
    if row < 0 and examples.count < MOST_EXAMPLES:
        row = examples.count
        examples.count += 1
    elif row < 0:
        row = examples.oldest
        examples.oldest = (row + 1) % MOST_EXAMPLES
    for j in range(len(point)):
        examples.inputs[row, j] = point[j]
    examples.cells[row], examples.rows[cell] = cell, row
    return row


def take_out(examples: Examples) -> Any:
    """Empty the store, and give the number of rows that it had. They can be kept again, in order, under new cells."""
    count = examples.count
    examples.count = examples.oldest = 0
    return count

"""A model made ready for the kernels: its trees, and the way from a frame to their columns."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from causalviz.models.shortcuts import Unsupported, users_code
from causalviz.models.trees.bitsets import Answers, Splits
from causalviz.models.trees.pipeline import split_pipeline, trace
from causalviz.models.trees.reading import read_ensemble

_KEPT_BYTES = 2**26


class PreparedModel:
    """The trees behind some outputs of a model that takes `n_inputs` columns."""

    def __init__(
        self,
        model: Any,
        outputs: Sequence[int],
        n_inputs: int,
        convert: Callable[[pd.DataFrame], Any] | None,
    ) -> None:
        self._steps, estimator = split_pipeline(model)
        self._convert = convert
        sources = trace(self._steps, n_inputs)
        self.n_outputs = len(outputs)
        self.ensemble = read_ensemble(estimator, outputs)
        self.splits = Splits(self.ensemble.nodes)
        self.is_compiled = False
        self._answered: dict[int | None, tuple[bytes, Answers]] = {}
        order = self.ensemble.column_order
        self.sources = sources if order is None else [sources[column] for column in order]

    def answer(self, matrix: np.ndarray, place: int | None) -> Answers:
        """Answer the splits, and keep the answers if the block has a `place` among the first."""
        kept = self._answered.get(place)
        if kept is not None and kept[0] == matrix.tobytes("F"):
            return kept[1]
        answers = self.splits.answer(matrix)
        row_bytes = (answers.sets.nbytes + answers.of_node.nbytes + matrix.nbytes) / len(matrix)
        if place is not None and (place + len(matrix)) * row_bytes < _KEPT_BYTES:
            self._answered[place] = matrix.tobytes("F"), answers
        return answers

    def encode(self, frame: pd.DataFrame) -> np.ndarray:
        """Give the numbers that the splits compare."""
        # A step may overwrite what it is given.
        data = frame.copy() if self._steps else frame
        with users_code():
            if self._convert is not None:
                data = self._convert(data)
            for step in self._steps:
                data = step.transform(data)
            matrix = self.ensemble.encode(data)
        if matrix.shape != (len(frame), len(self.sources)):
            raise Unsupported("steps whose columns cannot be followed")
        return matrix

"""A perceptron with one hidden layer, and its training by Adam (Kingma and Ba 2015)."""

from typing import NamedTuple, Self

import numpy as np

from lanefix.core.arrays import Floats

_MOMENTUM, _MEMORY = 0.9, 0.99


class Perceptron(NamedTuple):
    hidden_weights: Floats
    hidden_biases: Floats
    output_weights: Floats
    output_biases: Floats

    @classmethod
    def untrained(cls, inputs: int, hidden: int, outputs: int, random: np.random.Generator) -> Self:
        """It scores every output alike."""
        weights = random.normal(0, inputs**-0.5, (inputs, hidden))
        return cls(weights, np.zeros(hidden), np.zeros((hidden, outputs)), np.zeros(outputs))

    def scores(self, features: Floats) -> Floats:
        return self._hidden(features) @ self.output_weights + self.output_biases

    def gradient(self, features: Floats, by_score: Floats) -> "Perceptron":
        """Of an objective whose slope with respect to each score is `by_score`."""
        hidden = self._hidden(features)
        by_hidden = by_score @ self.output_weights.T * (1 - hidden**2)
        return Perceptron(features.T @ by_hidden, by_hidden.sum(axis=0), hidden.T @ by_score, by_score.sum(axis=0))

    def _hidden(self, features: Floats) -> Floats:
        return np.tanh(features @ self.hidden_weights + self.hidden_biases)


class Adam:
    """Moves a network's weights uphill, in place."""

    def __init__(self, network: Perceptron) -> None:
        self._parts = [(weights, np.zeros_like(weights), np.zeros_like(weights)) for weights in network]
        self._steps = 0

    def climb(self, gradient: Perceptron, rate: float) -> None:
        self._steps += 1
        rate *= np.sqrt(1 - _MEMORY**self._steps) / (1 - _MOMENTUM**self._steps)
        for (weights, mean, square), slope in zip(self._parts, gradient, strict=True):
            mean += (1 - _MOMENTUM) * (slope - mean)
            square += (1 - _MEMORY) * (slope**2 - square)
            weights += rate * mean / (np.sqrt(square) + 1e-12)

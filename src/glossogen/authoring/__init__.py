"""The classes and functions for writing a scenario: see docs/creating-a-scenario.md."""

from glossogen.authoring.boards import Board, Square
from glossogen.authoring.judging import Judge
from glossogen.authoring.knobs import BaseKnobs, JudgeKnobs, KnobGroup, RoundNumbers, Weights, weight_problems
from glossogen.authoring.layout import Budget, Channel, Result, Seat, team_channels
from glossogen.authoring.meanings import Meaning
from glossogen.authoring.programs import Player
from glossogen.authoring.random_draws import Unplayable, draw_certified, weighted
from glossogen.authoring.rotation import Rotation, RotationKnobs
from glossogen.authoring.scenario import Scenario
from glossogen.authoring.table import Table, Turn, Wake
from glossogen.authoring.tools import Refused, tool
from glossogen.models.values import Message

__all__ = [
    "BaseKnobs",
    "Board",
    "Budget",
    "Channel",
    "Judge",
    "JudgeKnobs",
    "KnobGroup",
    "Meaning",
    "Message",
    "Player",
    "Refused",
    "Result",
    "Rotation",
    "RotationKnobs",
    "RoundNumbers",
    "Scenario",
    "Seat",
    "Square",
    "Table",
    "Turn",
    "Unplayable",
    "Wake",
    "Weights",
    "draw_certified",
    "team_channels",
    "tool",
    "weight_problems",
    "weighted",
]

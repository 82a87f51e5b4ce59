"""Methods that predict a derived word's vector. docs/methods.md shows how to add one."""

from derivbench.methods.contract import Bases, Scoring, Training, method

__all__ = ["Bases", "Scoring", "Training", "method"]

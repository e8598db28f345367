"""Judging results: a measurement against its right value, and one tracer against its twin."""

from .measurements import (
    Finding,
    Measurement,
    Strictness,
    Verdict,
    estimate,
    estimate_ratio,
    judge,
    worst,
)
from .twin import TwinResult, compare_twins

__all__ = [
    "Finding",
    "Measurement",
    "Strictness",
    "TwinResult",
    "Verdict",
    "compare_twins",
    "estimate",
    "estimate_ratio",
    "judge",
    "worst",
]

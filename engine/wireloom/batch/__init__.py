"""A run for each row of a table, with a row of results for each."""

from wireloom.batch.batch import OUTPUT_SUFFIXES, Batch, BatchOptions, GraphChanged
from wireloom.batch.columns import match_columns
from wireloom.batch.output import NOT_RUN

__all__ = ["NOT_RUN", "OUTPUT_SUFFIXES", "Batch", "BatchOptions", "GraphChanged", "match_columns"]

"""Bringing a published benchmark into the row schema: finding its files, proving, counting and truncating."""

from hayrick.pipeline.imports.raw_files import RawFile
from hayrick.pipeline.imports.rows import import_rows
from hayrick.pipeline.imports.sourcing import ImportPlan, plan_imports

__all__ = ["ImportPlan", "RawFile", "import_rows", "plan_imports"]

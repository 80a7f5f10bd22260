"""What a job is asked about: reading targets, and keeping them with a run."""

from sprouts.jobs.solving.targets.lines import MAX_TEXT, STANDARD_INPUT, numbered_lines
from sprouts.jobs.solving.targets.reading import each_target, listed, read_one_target, read_record_target, read_targets
from sprouts.jobs.solving.targets.target import Target, saved_member, saved_targets, surface_stated_in

__all__ = [
    "MAX_TEXT",
    "STANDARD_INPUT",
    "Target",
    "each_target",
    "listed",
    "numbered_lines",
    "read_one_target",
    "read_record_target",
    "read_targets",
    "saved_member",
    "saved_targets",
    "surface_stated_in",
]

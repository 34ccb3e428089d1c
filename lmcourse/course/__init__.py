"""What the lessons need around the models: a set-up check, the leaderboard and two checkpoints."""

from lmcourse.course.brown import brown_table
from lmcourse.course.checkpoints import checkpoint
from lmcourse.course.checkup import check_setup
from lmcourse.course.expectations import checking
from lmcourse.course.levels import levels_table, recorded_levels
from lmcourse.course.lineup import leaderboard, recorded_scores
from lmcourse.course.published import published_table, recorded_matches
from lmcourse.course.seeds import recorded_curve, recorded_runs, seeds_table
from lmcourse.course.yours import YourModel, your_scores

__all__ = [
    "YourModel",
    "brown_table",
    "check_setup",
    "checking",
    "checkpoint",
    "leaderboard",
    "levels_table",
    "published_table",
    "recorded_curve",
    "recorded_levels",
    "recorded_matches",
    "recorded_runs",
    "recorded_scores",
    "seeds_table",
    "your_scores",
]

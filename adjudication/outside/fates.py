from django.db import models


class Fate(models.TextChoices):
    """What became of a row of an imported file."""

    COUNTED = "counted", "Counted as a read"
    CONTROL = "control", "A control, which measures the rater"
    SURPLUS = "surplus", "Not counted: the item's reads were all given or under way"
    EXCLUDED = "excluded", "Not counted: the rater is excluded"
    REPEATED = "repeated", "Not counted again: the rater had given this answer before"
    NOT_HUMAN = "not_human", "Not counted: made by a script or a model"
    BLANK = "blank", "Not a judgment: no label was chosen"
    CANCELLED = "cancelled", "Not a judgment: skipped or cancelled"
    DRAFT = "draft", "Not a judgment: a draft that was never submitted"
    PREDICTION = "prediction", "Not a judgment: a model's prediction"
    COPIED = "copied", "Not a judgment: begun from a prediction or from someone else's answer"


ANSWERS = (Fate.COUNTED, Fate.CONTROL, Fate.SURPLUS, Fate.EXCLUDED, Fate.REPEATED, Fate.NOT_HUMAN)
"""The fates of rows in which a rater chose a label."""

"""The limits of a judged result, written from the facts of its study."""

from collections.abc import Iterator
from dataclasses import dataclass

from evalsite.campaigns.deriving.study.accuracy import Sampled
from evalsite.campaigns.words.wording import counted
from solver.validity.spec import ValiditySpec

LOW_ALPHA = 0.667


@dataclass(frozen=True)
class Conduct:
    """Reads leave out the training, the surplus, and those of excluded readers."""

    reads: int
    readers: int
    not_blind: int
    not_blind_readers: int
    """Both only of reads given here. Nothing shows whether the others were blind."""
    elsewhere: int
    elsewhere_readers: int
    reused: int
    """Given in another campaign's study, and counted again here."""
    control_reads: int
    editions_read_under: int
    not_human_imports: int
    excluded: int
    amendments: int
    disputed: int
    adjudicators: int
    doubted_originals: int
    misread: int
    """Contested cases whose witness would be dismissed, had their original been read correctly."""
    pictures_not_failing: int
    """Broken cases whose valid witness does not fail once rounded to the 8 bits that readers saw."""
    alpha: float | None
    alpha_reason: str | None
    """Why there is none."""
    has_items: bool
    has_frame: bool
    locked: bool


def cautions_from(conduct: Conduct, spec: ValiditySpec, sampled: Sampled | None) -> list[str]:
    if not conduct.reads:
        nobody = "No judgment counts yet." if conduct.excluded else "Nobody has judged an item yet."
        unread = [nobody] if conduct.has_items else []
        return [*unread, *_sampling(spec, conduct, sampled), *_changes(conduct), *_imports(conduct)]
    return [
        "Judged figures hold against this search only. They are no certificate, and make no allowance for reader bias.",
        *_sampling(spec, conduct, sampled),
        *_blinding(spec, conduct),
        *_imports(conduct),
        *_quality(spec, conduct),
        *_open_questions(conduct),
        *_changes(conduct),
    ]


def _sampling(spec: ValiditySpec, conduct: Conduct, sampled: Sampled | None) -> Iterator[str]:
    if spec.judged_cases and not conduct.has_frame:
        yield "The cases to judge are drawn only once the searches have finished, so there is no sampling interval."
    if sampled is None:
        return
    sample, contested = sampled.sample, counted(sampled.sample.contested, "contested case")
    yield (
        f"Readers get a random {sample.drawn:,} of {contested}, and the rest are left unjudged."
        + f" Drawn but still open, and so counted both ways: {sample.open:,}." * bool(sample.open)
    )
    if sampled.open_outside:
        yield f"Contested only since the draw, and so counted both ways: {counted(sampled.open_outside, 'case')}."


def _blinding(spec: ValiditySpec, conduct: Conduct) -> Iterator[str]:
    if spec.mode == "paired":
        yield (
            f"{counted(conduct.readers, 'reader')} saw each item beside its original, so the study is not blind to the "
            "original. That may lead readers to see the original's class."
        )
        if conduct.not_blind:
            yield f"In {counted(conduct.not_blind, 'read')} the reader had already seen the case or its answers."
    elif readers := conduct.readers - conduct.elsewhere_readers:
        yield _who_was_blind(readers, conduct)


def _who_was_blind(readers: int, conduct: Conduct) -> str:
    here, reads = " here" * bool(conduct.elsewhere), counted(conduct.not_blind, "read")
    if readers == 1:
        blind = (
            f"was not blind: they had seen the case before in {reads}" if conduct.not_blind else "was blind"
        )
        return f"There was one reader{here}, who {blind}."
    if conduct.not_blind:
        seen = f"{counted(conduct.not_blind_readers, 'reader')} had seen the case before, in {reads}"
        return f"There were {readers:,} readers{here}, and not all were blind: {seen}."
    return f"There were {readers:,} readers{here}, and all were blind."


def _imports(conduct: Conduct) -> Iterator[str]:
    if conduct.elsewhere:
        yield (
            f"{conduct.elsewhere:,} of {counted(conduct.reads, 'judgment')} came from another tool, and are marked as "
            "collected elsewhere. This site had no control over their display, training or independence."
        )
    if conduct.reused:
        yield (
            f"{conduct.reused:,} of {counted(conduct.reads, 'judgment')} came from another campaign's study, on the "
            "same bytes, classes, mode and instructions. Their readers did not take this study's training or controls."
        )
    if conduct.not_human_imports:
        files = counted(conduct.not_human_imports, "imported file")
        yield f"The labels in {files} were declared as not human. They are kept, and settle nothing."


def _quality(spec: ValiditySpec, conduct: Conduct) -> Iterator[str]:
    alpha = conduct.alpha
    if spec.reads == 1:
        yield "Each item was read once, so disagreement cannot be measured."
    elif alpha is None:
        yield f"Agreement beyond chance is undefined: {conduct.alpha_reason}."
    elif alpha < LOW_ALPHA:
        yield f"Agreement is low: Krippendorff's alpha on the first reads is {alpha:.3f}, under {LOW_ALPHA}."
    if not conduct.control_reads:
        yield "No control with a known class was read, so nothing measures how accurate the readers were."


def _open_questions(conduct: Conduct) -> Iterator[str]:
    if conduct.disputed:
        waits = "No adjudicator has ruled yet" if conduct.adjudicators else "The study has no adjudicator"
        yield f"Readers did not agree on {counted(conduct.disputed, 'item')}. {waits}, so those stay uncertain."
    if conduct.doubted_originals:
        originals = counted(conduct.doubted_originals, "untouched original")
        kept = f", which keeps {counted(conduct.misread, 'case')} open" * bool(conduct.misread)
        yield f"Readers did not confirm the data set's label for {originals}{kept}. No label was changed."
    if conduct.pictures_not_failing:
        yield (
            f"In {counted(conduct.pictures_not_failing, 'broken case')} the float32 witness fails, "
            "but the 8-bit picture of it that readers saw does not."
        )


def _changes(conduct: Conduct) -> Iterator[str]:
    if conduct.editions_read_under > 1:
        yield f"The instructions changed mid-study: reads were given under {conduct.editions_read_under} editions."
    if conduct.excluded:
        readers = counted(conduct.excluded, "excluded reader")
        yield f"The judgments of {readers} do not count. The study's results also give the figure with them."
    if conduct.amendments:
        yield f"The study was changed after it was locked, by {counted(conduct.amendments, 'logged amendment')}."
    if conduct.reads and not conduct.locked:
        yield "The study is not locked, so its figures may still change."

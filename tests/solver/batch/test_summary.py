import csv
import io
import math
import random
import warnings
from dataclasses import replace

import pytest

from solver.batch.folder import BatchFolder
from solver.batch.rows import Arrays, Row
from solver.errors import InputError

OLD_HEADER = (
    "SampleNumber,ResultRelativePath,PredictedIndex,TargetIndexes,SolveTime,SolveStatus,IsInfeasible,"
    "ObjectiveValue,ObjectiveBound,TighteningApproach,TotalTime"
)
HEADER = (
    f"{OLD_HEADER},AdversarialExampleObjective,WitnessAvailable,WitnessTargetVerified,"
    "WitnessPerturbationVerified,WitnessVerified,WitnessMargin"
)
OLD_LINE = '1,run_results/a.mat,2,"[1, 3]",0.5,INFEASIBLE_OR_UNBOUNDED,true,NaN,1.0e100,lp,6.25'
LINE = '3,,1,"[2, 3]",1.5,OPTIMAL,false,0.125,0.0625,lp,2.5,closest,true,true,true,true,0.0000125'
ROW = Row(
    2, None, 0, (1, 2), 1.5, "OPTIMAL", 0.125, 0.0625, "lp", 2.5, "closest", True, True, True, True, 1.25e-5
)
CLEAN = f"{HEADER}\n{LINE}\n"


@pytest.fixture
def summary(tmp_path):
    return tmp_path / "summary.csv"


@pytest.fixture
def opened(summary):
    def write(content):
        summary.write_bytes(content.encode() if isinstance(content, str) else content)
        return BatchFolder(summary.parent)

    return write


def resaved(change=lambda cells: cells, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(map(change, csv.reader(CLEAN.splitlines())))
    return text.getvalue()


def test_a_row_is_written_as_mipverify_writes_it(summary):
    BatchFolder(summary.parent).append(ROW)
    assert summary.read_bytes() == CLEAN.encode()


def test_numbers_that_are_not_finite_have_julias_names(summary):
    row = BatchFolder(summary.parent).append(
        replace(ROW, objective_value=math.nan, objective_bound=-math.inf)
    )
    assert ",NaN,-Inf," in summary.read_text()
    assert math.isnan(row.objective_value)


VARIANTS = {
    "clean": CLEAN,
    "crlf": resaved(),
    "cr": resaved(lineterminator="\r"),
    "no last line ending": CLEAN.rstrip(),
    "tabs": resaved(delimiter="\t"),
    "decimal commas": resaved(lambda cells: [cell.replace(".", ",") for cell in cells], delimiter=";"),
    "declared separator": "sep=;\n" + resaved(delimiter=";"),
    "a German spreadsheet's": resaved(delimiter=";").replace(".", ",").replace("true", "WAHR"),
    "all quoted": resaved(quoting=csv.QUOTE_ALL),
    "reordered": resaved(lambda cells: cells[::-1]),
    "padded": resaved(lambda cells: [f" {cell} " for cell in cells]),
    "space before a quote": CLEAN.replace(',"', ', "'),
    "lower-case header": CLEAN.replace(HEADER, HEADER.lower()),
    "capital truths": CLEAN.replace("true", "TRUE").replace("false", "False"),
    "whole numbers as floats": CLEAN.replace("\n3,,1,", "\n3.0,,1.0,"),
    "title": "Results, June\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "repeated header": CLEAN + HEADER + "\n",
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "unmarked utf-16": CLEAN.encode("utf-16-be"),
    "unfilled end": CLEAN + "\0\0\0",
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_resaved_summary_reads_alike_and_is_tidied_by_an_append(variant, opened, summary):
    folder = opened(VARIANTS[variant])
    assert folder.rows == [ROW]
    folder.append(ROW)
    assert summary.read_bytes().decode("utf-8-sig") == CLEAN + LINE + "\n"


def test_an_old_summary_is_migrated_in_memory(opened, summary):
    (row,) = opened(f"{OLD_HEADER}\n{OLD_LINE}\n").rows
    assert not row.is_infeasible
    assert (row.adversarial_example_objective, row.witness_verified, row.witness_margin) == (None, None, None)
    assert summary.read_text() == f"{OLD_HEADER}\n{OLD_LINE}\n"


def test_it_is_migrated_on_disk_by_the_first_append_alone(opened, summary):
    folder = opened(f"{OLD_HEADER}\n{OLD_LINE}\n")
    folder.append(ROW)
    migrated = summary.stat().st_ino
    folder.append(ROW)
    assert summary.read_text().splitlines() == [
        HEADER,
        OLD_LINE.replace("true", "false") + "," * 6,
        LINE,
        LINE,
    ]
    assert summary.stat().st_ino == migrated


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("cell", ["007", "NA", "1.50", " café ", '"quoted"', '"a, ""b""\r\nc"', '5" disk'])
def test_extra_columns_are_kept_byte_for_byte(cell, encoding, opened, summary):
    opened(f"Note,{OLD_HEADER}\n{cell},{OLD_LINE}\n".encode(encoding)).append(ROW)
    assert summary.read_bytes().startswith(f"{HEADER},Note\n".encode())
    assert summary.read_bytes().endswith(f",6.25,,,,,,,{cell}\n{LINE},\n".encode(encoding))


def test_a_row_can_bring_a_column_of_its_own(opened, summary):
    opened(CLEAN).append(replace(ROW, extra={"Note": "a, b"}))
    assert [row.extra for row in BatchFolder(summary.parent).rows] == [{"Note": ""}, {"Note": "a, b"}]


def test_rows_may_lack_cells_for_extra_or_later_columns(opened):
    rows = opened(f"{HEADER},Note\n{OLD_LINE}\n{LINE}\n").rows
    assert [row.witness_verified for row in rows] == [None, True]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{OLD_HEADER},VerdictOnly\n{OLD_LINE},true\n", "VerdictOnly"),
        (f"{OLD_HEADER},VerdictOnly\n", "VerdictOnly"),
        (CLEAN.replace("closest", "nearest"), "line 2: AdversarialExampleObjective is 'nearest'"),
        (CLEAN.replace("closest", "nearest").rstrip(), "nearest"),
        (CLEAN.replace("\n3,", "\n0,"), "line 2: SampleNumber is '0'"),
        (CLEAN.replace("\n3,", "\n3.000,"), "SampleNumber"),
        (CLEAN.replace("\n3,", "\n,"), "SampleNumber"),
        (CLEAN.replace("2.5", '"2,500"'), "TotalTime is '2,500'"),
        (resaved(delimiter=";", lineterminator="\n").replace(".", ",").replace("2,5", "2.500"), "'2.500'"),
        (CLEAN.replace("true", "perhaps"), "true or false"),
        (CLEAN.replace('"', ""), "line 2: it has 18 cells"),
        (f"{HEADER}\n{LINE[:30]}\n{LINE}\n", "line 2: it has 7 cells"),
        (f"{HEADER}\n{LINE[:30]}{LINE}\n", "line 2"),
        (f"{HEADER},SolveStatus\n", "two columns"),
        (f"{LINE}\n", "no header"),
    ],
)
def test_a_summary_that_could_be_misread_is_refused(content, message, opened, summary):
    with pytest.raises(InputError, match=message):
        opened(content).append(ROW)
    assert summary.read_text() == content


@pytest.mark.filterwarnings("ignore:Line 3")
def test_a_line_cut_at_any_byte_is_left_out_and_then_replaced(opened, summary):
    folder = opened(CLEAN)
    folder.append(replace(ROW, sample_number=5), Arrays())
    whole = summary.read_bytes()
    for length in range(len(CLEAN), len(whole) - 1):
        folder = opened(whole[:length])
        assert folder.rows == [ROW]
        assert summary.read_bytes() == whole[:length]
        folder.append(ROW)
        assert summary.read_text() == CLEAN + LINE + "\n"
    assert len(opened(whole[:-1]).rows) == 2


def test_a_cut_line_is_reported(opened):
    with pytest.warns(UserWarning, match="Line 3 .* half-written"):
        assert opened(CLEAN + LINE[:12]).rows == [ROW]


@pytest.mark.filterwarnings("ignore:Line 2")
def test_the_commas_in_a_cut_list_do_not_pass_for_cells(opened):
    assert opened(f'{OLD_HEADER}\n1,,8,"[1, 2, 3, 4, 5, 6, 7, 9, 1').rows == []


@pytest.mark.parametrize("content", ["", HEADER[:20], HEADER])
def test_a_cut_header_starts_afresh(content, opened, summary):
    opened(content).append(ROW)
    assert summary.read_text() == CLEAN


def test_an_altered_summary_is_refused_or_survives_an_append(opened, summary):
    rng = random.Random(0)
    for _ in range(300):
        content = bytearray(f"{HEADER},Note\n{OLD_LINE}\n{LINE},x\n{LINE},y\n".encode())
        for _ in range(rng.randint(1, 3)):
            content[rng.randrange(len(content))] = rng.choice(b',;"\n\r 0a.\x00\x81\xff')
        with warnings.catch_warnings(action="ignore"):
            try:
                before = (folder := opened(bytes(content))).rows
            except InputError:
                continue
            added = folder.append(ROW)
        assert BatchFolder(summary.parent).rows == [*before, added]

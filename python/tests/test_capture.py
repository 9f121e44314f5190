"""Opening captures, their filters, and what is written from them."""

import io
import pickle
import warnings
import zipfile
from pathlib import Path

import pytest

import sqtt2perfetto as sqtt


def test_the_version_is_the_commands(command):
    assert command("--version").split() == ["sqtt2perfetto", sqtt.__version__]


def test_a_conversion_is_the_commands(sample, command):
    totals = sqtt.open(sample, simd=1).convert("ours.pftrace", states=True, max_instructions=500)
    command(sample, "theirs.pftrace", "--simd=1", "--states", "--max-instructions=500")
    assert Path("ours.pftrace").read_bytes() == Path("theirs.pftrace").read_bytes()
    assert totals.sound and totals.instructions > 500


@pytest.mark.parametrize(
    ("keywords", "flags"),
    [
        ({}, []),
        ({"se": 1}, ["--se=1"]),
        ({"simd": [0, 2]}, ["--simd=0,2"]),
        ({"simd": range(1, 3), "slot": "0"}, ["--simd=1-2", "--slot=0"]),
        ({"cycles": (None, 3000)}, ["--cycles=:3000"]),
        ({"cycles": (9000, None), "no_trim": True}, ["--cycles=9000:", "--no-trim"]),
        ({"no_code": True, "kernel": None}, ["--no-code"]),
    ],
)
def test_keywords_are_the_commands_flags(sample, command_json, keywords, flags):
    totals = sqtt.open(sample, **keywords).check().to_dict()
    assert totals == command_json("check", sample, *flags)
    assert (totals == command_json("check", sample)) == (not flags)


def test_bytes_open_as_their_file_does(golden, sample):
    stream, code = golden / "streams/gfx12-gemm.att", golden / "kernels/gemm-gfx1200.hsaco"
    of_file, of_bytes = (sqtt.open(source, code_object=code).check() for source in [stream, stream.read_bytes()])
    assert of_bytes.instructions_with_address == of_file.instructions > 0

    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        for path in sample.iterdir():
            files.write(path, path.name)
    assert sqtt.open(archive.getbuffer()).check().instructions_with_address == sqtt.open(sample).check().instructions


def test_an_archive_in_memory_has_a_name_that_readers_of_folders_do_not_skip(golden):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.write(golden / "streams/gfx12-gemm.att", "_fwd.att")
    assert list(sqtt.open(archive.getvalue()).names) == ["fwd"]


def test_a_capture_outlasts_a_change_of_folder_and_a_pickle(runs, monkeypatch):
    capture = sqtt.open("runs/gemm-gfx942", simd=0)
    totals = capture.check()
    monkeypatch.chdir(runs)
    assert pickle.loads(pickle.dumps(capture)).check() == totals


def test_captures_have_the_commands_names(runs, command, monkeypatch):
    for folder, path in [(runs.parent, "runs"), (runs, "."), (runs / "gemm-gfx942", ".")]:
        monkeypatch.chdir(folder)
        out = runs.parent / f"out-{folder.name}"
        command("export", path, "--tables=waves", "--out-dir", out)
        assert sorted(sqtt.open(path).names) == sorted(file.stem for file in (out / "waves").iterdir())


@pytest.mark.parametrize(
    ("work", "error", "phrase"),
    [
        (lambda sample: sqtt.open("missing"), sqtt.InputError, "missing"),
        (lambda sample: sqtt.open(b"junk junk"), sqtt.InputError, "not a thread trace"),
        (lambda sample: sqtt.open([]), sqtt.UsageError, "empty"),
        (lambda sample: sqtt.open(sample, kernel="("), sqtt.UsageError, "--kernel"),
        (lambda sample: sqtt.open(sample, se=-1), sqtt.UsageError, "--se"),
        (lambda sample: sqtt.open(sample, flags="--se-count=x"), sqtt.UsageError, "'x' for '--se-count"),
        (lambda sample: sqtt.open(sample, kernel="other").report(), sqtt.NothingSelected, "tiled_gemm"),
        (lambda sample: sqtt.open(sample).table("wave"), sqtt.UsageError, "waves"),
        (lambda sample: sqtt.open(sample).convert("missing/out.pftrace"), sqtt.OutputError, "out.pftrace"),
        (lambda sample: sqtt.open(sample).split(0), sqtt.UsageError, "0 parts"),
    ],
)
def test_a_failure_is_our_exception_and_names_its_cause(sample, work, error, phrase):
    with pytest.raises(error, match=phrase) as raised:
        work(sample)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_a_capture_that_was_written_anew_is_refused(cut_stream):
    capture = sqtt.open(cut_stream)
    cut_stream.write_bytes(cut_stream.read_bytes()[:-8])
    with pytest.raises(sqtt.InputError, match="cut.att has changed"):
        capture.check()


def test_damage_is_a_warning_about_the_callers_line_and_nothing_is_printed(cut_stream, capfd):
    with pytest.warns(sqtt.CaptureWarning) as caught:
        totals = sqtt.open(cut_stream).check()
    assert [warning.filename for warning in caught if warning.category is sqtt.DamageWarning] == [__file__]
    assert not totals.sound and totals.damage[0].kind == "cut_short"
    assert capfd.readouterr() == ("", "")


def test_a_filter_can_make_damage_an_error(cut_stream):
    with warnings.catch_warnings(), pytest.raises(sqtt.DamageWarning):
        warnings.simplefilter("error", sqtt.DamageWarning)
        sqtt.open(cut_stream).report()


def test_a_conversion_never_replaces_its_input(cut_stream):
    before = cut_stream.read_bytes()
    with pytest.raises(sqtt.Error):
        sqtt.open(cut_stream).convert(cut_stream)
    assert cut_stream.read_bytes() == before

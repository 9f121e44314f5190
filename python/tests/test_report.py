"""Reports and diffs as objects."""

import dataclasses
import html
import os
import pickle
import typing
from pathlib import Path

import pytest

import sqtt2perfetto as sqtt


def assert_typed(value, hint, where):
    """The annotations are all that a type checker sees, so each value must be what they say."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Union:
        if value is not None:
            assert_typed(value, arguments[0], where)
    elif origin is list:
        assert isinstance(value, list), where
        for item in value:
            assert_typed(item, arguments[0], where)
    elif origin is dict:
        for item in value.values():
            assert_typed(item, arguments[1], where)
    else:
        assert type(value) is hint, f"{where} is {value!r}"
        if dataclasses.is_dataclass(hint):
            for name, inner in typing.get_type_hints(hint).items():
                assert_typed(getattr(value, name), inner, f"{where}.{name}")


def assert_objects_are_the_json(capture):
    report = capture.report(pictures=False)
    for objects, plain in zip(report.captures, report.to_dict()["captures"]):
        assert_typed(objects, type(objects), objects.name)
        assert objects.to_dict() == plain
    assert_typed(capture.check(), sqtt.Totals, "totals")


def test_a_report_has_the_commands_forms(sample, command, command_json):
    report = sqtt.open(sample).report()
    assert report.to_dict() == command_json("report", sample)
    assert report.to_markdown() == command("report", sample, "--markdown")
    assert str(report) == command("report", sample)
    command("report", sample, "--html", "page.html")
    assert report.to_html() == Path("page.html").read_text()
    assert report.kernels[0].findings[0].title in str(report)


@pytest.mark.parametrize("no_code", [False, True])
def test_the_objects_are_the_json_and_have_their_types(golden, runs, cut_stream, no_code):
    rare = sorted(golden.glob("streams/*-rare.att"))
    for source in [runs, rare, cut_stream, golden / "sample", golden / "containers", golden / "decoded"]:
        assert_objects_are_the_json(sqtt.open(source, no_code=no_code))


@pytest.mark.skipif("SQTT_CORPUS" not in os.environ, reason="SQTT_CORPUS names no real captures")
def test_so_are_those_of_real_captures(monkeypatch):
    monkeypatch.delenv("LLVM_OBJDUMP")
    assert_objects_are_the_json(sqtt.open(os.environ["SQTT_CORPUS"]))


def test_a_notebook_gets_the_whole_page_in_a_frame(sample):
    report = sqtt.open(sample).report()
    _, _, rest = report._repr_html_().partition('srcdoc="')
    assert html.unescape(rest.split('"')[0]) == report.to_html()


def test_a_diff_takes_reports_captures_and_paths(runs, command, command_json):
    before, after = runs / "gemm-gfx1100", runs / "gemm-gfx942"
    Path("before.json").write_text(command("report", "--json", before))
    expected = command_json("report", "--diff", before, after)["diff"]["kernels"]
    for version in [before, str(before), sqtt.open(before), sqtt.open(before).report(), "before.json"]:
        [kernel] = sqtt.diff(version, after).kernels
        assert [kernel.to_dict()] == expected
        assert_typed(kernel, type(kernel), "diff")


def test_conditions_are_judged(runs):
    short, long = sorted(
        [runs / "gemm-gfx1100", runs / "gemm-gfx942"],
        key=lambda path: sqtt.open(path).report().kernels[0].dispatch_cycles,
    )
    slower = sqtt.diff(short, long, fail_if="dispatch_cycles>+0.1%")
    cycles = slower.kernels[0].change("dispatch_cycles")
    assert cycles.after > cycles.before and len(slower.failed) == 1
    assert sqtt.diff(long, short, fail_if=["dispatch_cycles>+0.1%"]).failed == []
    with pytest.raises(sqtt.UsageError, match="cycels"):
        sqtt.diff(short, long, fail_if="cycels>+1%")


def test_results_can_be_pickled(sample):
    report = sqtt.open(sample).report()
    for result in [report, report.kernels[0], sqtt.diff(report, report), sqtt.open(sample).check()]:
        assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()

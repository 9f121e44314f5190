"""The tables, as the libraries that users have read them."""

import os
import pickle
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import dask.dataframe
import duckdb
import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest
from dask.distributed import Client

import sqtt2perfetto as sqtt

READERS = {
    "pandas": lambda table: pandas.DataFrame.from_arrow(table).to_dict("list"),
    "polars": lambda table: polars.DataFrame(table).to_dict(as_series=False),
    "duckdb": lambda rows: duckdb.sql("select * from rows").to_arrow_table().to_pydict(),
    "pyarrow": lambda table: pyarrow.table(table).to_pydict(),
}


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).glob("*/*")}


@pytest.mark.parametrize("reader", READERS)
def test_each_library_finds_the_reports_sums(sample, reader):
    capture = sqtt.open(sample)
    rows = READERS[reader](capture.table("instructions"))
    [kernel] = capture.report().kernels
    assert len(rows["start"]) == kernel.instructions
    assert sum(rows["duration"]) == sum(instruction.latency for instruction in kernel.code)
    assert rows["class"].count("MATRIX") == sum(one.hits for one in kernel.code if one.class_ == "MATRIX") > 0


@pytest.mark.parametrize("reader", READERS)
def test_each_library_takes_every_table_of_several_captures_and_empty_ones(runs, sample, reader):
    for capture in [sqtt.open(runs), sqtt.open(sample, no_code=True)]:
        for name in sqtt.TABLES:
            table = capture.table(name)
            assert list(READERS[reader](table)) == pyarrow.schema(table).names
    assert set(READERS[reader](sqtt.open(runs).table("waves"))["capture"]) == set(sqtt.open(runs).names)


@pytest.mark.parametrize("name", sqtt.TABLES)
def test_a_table_has_the_rows_of_its_files(runs, golden, name):
    capture = sqtt.open([runs, golden / "containers"])
    capture.export("out", tables=name)
    of_files = [pyarrow.parquet.read_table(f"out/{name}/{one}.parquet").to_pylist() for one in capture.names]
    assert pyarrow.table(capture.table(name)).to_pylist() == sum(of_files, []) != []


def test_duckdb_joins_the_exported_folders(runs, command):
    command("export", runs, "--out-dir", "tables")
    [(joined, records)] = duckdb.sql(
        """select count(*), (select count(*) from 'tables/instructions/*.parquet')
           from 'tables/instructions/*.parquet'
           join 'tables/code/*.parquet' using (capture, code_object, address)
           join 'tables/waves/*.parquet' using (capture, wave)
           join 'tables/dispatches/*.parquet' using (capture, dispatch)"""
    ).fetchall()
    assert joined == records == sqtt.open(runs).check().instructions


def test_csv_has_the_rows_of_parquet(runs):
    capture = sqtt.open(runs)
    capture.export("out", tables="code")
    capture.export("out", tables=["code"], format="csv")
    parquet = polars.read_parquet("out/code/*.parquet")
    assert polars.read_csv("out/code/*.csv", schema=parquet.schema).equals(parquet)


def test_a_table_is_decoded_while_it_is_read(endless):
    """A table that was decoded in advance would take gigabytes."""
    script = """import resource, sys, pyarrow, sqtt2perfetto as sqtt
table = sqtt.open(sys.argv[1]).table("instructions")
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
pyarrow.RecordBatchReader.from_stream(table).read_next_batch()
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)"""
    kilobytes = int(subprocess.run([sys.executable, "-c", script, endless], capture_output=True, check=True).stdout)
    assert kilobytes < 100_000


def test_a_table_warns_when_it_has_been_read(runs, cut_stream):
    table = sqtt.open([runs, cut_stream]).table("instructions")
    with warnings.catch_warnings():
        warnings.simplefilter("error", sqtt.DamageWarning)
        batches = pyarrow.RecordBatchReader.from_stream(table)
        assert batches.read_next_batch().num_rows > 0
    with pytest.warns(sqtt.DamageWarning):
        batches.read_all()


def test_a_table_can_be_pickled_and_read_twice(sample):
    table = sqtt.open(sample, se=1).table("waves")
    assert pyarrow.table(table) == pyarrow.table(table) == pyarrow.table(pickle.loads(pickle.dumps(table)))


def test_a_tables_failure_and_damage_reach_the_reader(sample, cut_stream):
    with pytest.raises(sqtt.NothingSelected):
        pyarrow.table(sqtt.open(sample, kernel="other").table("waves"))
    with pytest.warns(sqtt.DamageWarning):
        polars.DataFrame(sqtt.open(cut_stream).table("waves"))


def test_dask_exports_the_files_of_one_run(runs, command):
    out = Path("tables").absolute()
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
        parts = sqtt.open(runs, jobs=1).split()
        totals = client.gather(client.map(sqtt.Capture.export, parts, folder=out))
        waves = dask.dataframe.read_parquet(out / "waves")
        assert len(waves) == sum(total.waves for total in totals) > 0
        assert len(waves.groupby("capture")["duration"].mean().compute()) == len(parts) == 10
    command("export", runs, "--out-dir", "at-once")
    assert files(out) == files("at-once")


def test_a_part_that_the_filters_exclude_exports_nothing(runs):
    capture = sqtt.open(runs, kernel="gemm")
    assert [part.export("parts").waves > 0 for part in capture.split()] == ["gemm" in name for name in capture.names]
    capture.export("whole")
    assert files("parts") == files("whole")


def test_an_export_can_be_resumed(runs):
    capture = sqtt.open(runs)
    capture.export("out")
    whole = files("out")
    Path(f"out/code/{capture.names[3]}.parquet").unlink()
    assert len(capture.export("out", skip_existing=True).by_capture) == 1
    assert files("out") == whole


def test_a_folder_holds_each_capture_once_however_it_was_named(runs, command):
    for alike in ["_fwd/a", "_fwd_a"]:
        shutil.copytree(runs / "gemm-gfx942", runs / alike)
    for path in ["runs", "./runs/"]:
        command("export", path, "--tables=waves", "--out-dir", "out")
    sqtt.open(runs).export("out", tables="waves")
    waves = pandas.read_parquet("out/waves")
    assert (len(waves), waves["capture"].nunique()) == (sqtt.open(runs).check().waves, 12)


@pytest.mark.skipif("SQTT_CORPUS" not in os.environ, reason="it needs the real captures")
def test_duckdb_finds_the_known_answers_of_a_real_gemm(command):
    capture = Path(os.environ["SQTT_CORPUS"]) / "gfx950-triton-gemm-a"
    command("export", capture, "--out-dir", "out")
    Path("report.csv").write_text(command("report", "--csv", capture))
    for name, count in [("instructions", 396_912), ("iterations", 1_488)]:
        assert duckdb.sql(f"select count(*) from 'out/{name}/*.parquet'").fetchall() == [(count,)]
    sums = duckdb.sql(
        """select address, count(*), sum(duration), sum(stall)
           from 'out/instructions/*.parquet' group by all order by all"""
    )
    reported = duckdb.sql("select Vaddr, Hitcount, Latency, Stall from 'report.csv' where Hitcount > 0 order by all")
    assert sums.fetchall() == reported.fetchall()

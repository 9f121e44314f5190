//! `export` and `TableSink`. Other programs read the tables in python/tests.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;

use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use serde_json::json;
use sqtt2perfetto::Table;

use crate::support::decoded::{Decoded, Version};
use crate::support::simulate::Simulation;
use crate::support::{CHIPS, Folder, golden, read};

/// A line of a CSV file, by column.
struct Row(BTreeMap<String, String>);

impl Row {
    fn text(&self, column: &str) -> &str {
        &self.0[column]
    }

    fn number(&self, column: &str) -> i64 {
        self.text(column).parse().unwrap_or_else(|_| panic!("{column} in {:?}", self.0))
    }

    fn end(&self) -> i64 {
        self.number("start") + self.number("duration")
    }
}

/// Exports one table of one capture as CSV.
fn rows(folder: &Folder, table: &str, arguments: &str) -> Vec<Row> {
    let out = tempfile::tempdir().unwrap();
    folder.run(&format!("export {arguments} --format csv --tables {table} --out-dir {}", out.path().display())).ok();
    let [file] = &Vec::from_iter(out.path().join(table).read_dir().unwrap().flatten())[..] else {
        panic!("{arguments} is not one capture")
    };
    csv::Reader::from_path(file.path()).unwrap().deserialize().map(|row| Row(row.unwrap())).collect()
}

fn simulated(chip: &'static str, kernel: &'static str) -> Folder {
    let folder = Folder::new();
    Simulation::new(chip, kernel).write(&folder, "c");
    folder
}

/// All files below a folder, by their paths within it.
fn files(folder: &Folder, top: &str) -> BTreeMap<String, Vec<u8>> {
    let paths = folder.names(top).into_iter().flat_map(|table| {
        folder.names(&format!("{top}/{table}")).into_iter().map(move |file| format!("{table}/{file}"))
    });
    paths.map(|path| (path.clone(), read(folder.path(top).join(path)))).collect()
}

#[test]
fn the_instructions_start_where_their_slices_do() {
    for folder in CHIPS.map(|chip| simulated(chip, "gemm")).into_iter().chain([Folder::with_sample("c")]) {
        let mut starts =
            Vec::from_iter(rows(&folder, "instructions", "c").iter().map(|row| row.number("start") as u64));
        let mut slices = Vec::from_iter(folder.convert("c").of("instruction").iter().map(|slice| slice.start));
        starts.sort_unstable();
        slices.sort_unstable();
        assert!(starts == slices && !starts.is_empty(), "{:?}", folder.names("c"));
    }
}

#[test]
fn a_pass_that_the_streams_end_cuts_is_not_complete() {
    let (folder, simulation) = (Folder::new(), Simulation { trips: 40, ..Simulation::new("gfx942", "gemm") });
    simulation.write(&folder, "c");
    assert!(rows(&folder, "iterations", "c").iter().all(|row| row.text("complete") == "true"));
    let stream = folder.names("c").into_iter().find(|name| name.ends_with(".att")).unwrap();
    let whole = read(folder.path("c").join(&stream));
    folder.write(&format!("c/{stream}"), &whole[..whole.len() / 2]);
    let waves_with = |table: &str, is_chosen: fn(&Row) -> bool| {
        let chosen =
            rows(&folder, table, "c").into_iter().filter(|row| row.text("complete") == "false").filter(is_chosen);
        BTreeSet::from_iter(chosen.map(|row| row.number("wave")))
    };
    let (cut_waves, cut_passes) =
        (waves_with("waves", |row| row.text("traced") == "true"), waves_with("iterations", |_| true));
    assert!(!cut_passes.is_empty() && cut_passes.is_subset(&cut_waves), "{cut_passes:?} {cut_waves:?}");
}

#[test]
fn the_instructions_are_the_records_of_the_dump() {
    for chip in CHIPS {
        let folder = simulated(chip, "gemm");
        let mut table = rows(&folder, "instructions", "c");
        let dump = folder.run("dump c").ok();
        let mut records =
            Vec::from_iter(dump.rows("inst").iter().map(|row| [row[0], row[1], row[2], row[5]].join(" ")));
        table.sort_by_key(|row| row.number("start"));
        let first_in_dump = dump.rows("inst").iter().map(|row| row[0].parse::<i64>().unwrap()).min().unwrap();
        let trimmed = first_in_dump - table[0].number("start");
        let mut as_in_dump = Vec::from_iter(table.iter().map(|row| {
            let [start, stall, duration, address] =
                ["start", "stall", "duration", "address"].map(|key| row.number(key));
            format!("{} {stall} {duration} {address:#x}", start + trimmed)
        }));
        records.sort();
        as_in_dump.sort();
        assert_eq!(as_in_dump, records, "{chip}");
    }
}

#[test]
fn every_instruction_and_iteration_joins_a_wave_that_holds_it() {
    for chip in CHIPS {
        let folder = simulated(chip, "gemm");
        let waves = rows(&folder, "waves", "c");
        let by_key = BTreeMap::from_iter(waves.iter().map(|wave| (wave.number("wave"), wave)));
        let totals = folder.run("check --json c").ok().json();
        assert_eq!(totals["waves"], by_key.len(), "{chip}");

        let instructions = rows(&folder, "instructions", "c");
        for instruction in &instructions {
            let wave = by_key[&instruction.number("wave")];
            assert!(["se", "cu", "simd", "slot"].iter().all(|key| wave.text(key) == instruction.text(key)), "{chip}");
            assert!((wave.number("start")..=wave.end()).contains(&instruction.number("start")), "{chip}");
        }
        let traced = BTreeSet::from_iter(waves.iter().filter(|wave| wave.text("traced") == "true").map(key));
        assert_eq!(BTreeSet::from_iter(instructions.iter().map(key)), traced, "{chip}");
        assert_eq!(BTreeSet::from_iter(rows(&folder, "iterations", "c").iter().map(key)), traced, "{chip}");

        let [dispatch] = &rows(&folder, "dispatches", "c")[..] else { panic!("{chip} has one dispatch") };
        assert_eq!([dispatch.text("kernel"), dispatch.text("target")], ["tiled_gemm", chip]);
        assert!(waves.iter().all(|wave| wave.text("dispatch") == dispatch.text("dispatch")), "{chip}");
        assert_eq!(waves.iter().map(Row::end).max(), Some(dispatch.end()), "{chip}");
    }
}

fn key(row: &Row) -> i64 {
    row.number("wave")
}

#[test]
fn the_sums_of_the_rows_are_the_figures_of_the_report() {
    for chip in CHIPS {
        let folder = simulated(chip, "gemm");
        let report = folder.run("report --json c").ok().json();
        let kernel = &report["captures"][0]["kernels"][0];

        let mut sums = BTreeMap::<i64, [i64; 2]>::new();
        for row in rows(&folder, "instructions", "c") {
            let [hits, stall] = sums.entry(row.number("address")).or_default();
            *hits += 1;
            *stall += row.number("stall");
        }
        let code = rows(&folder, "code", "c");
        let executed = code.iter().filter(|row| row.number("hits") > 0);
        let of_code = executed.map(|row| (row.number("address"), [row.number("hits"), row.number("stall")]));
        assert_eq!(BTreeMap::from_iter(of_code), sums, "{chip}");
        let cycles: i64 = code.iter().map(|row| row.number("cycles")).sum();
        assert_eq!(kernel["traced_cycles"], cycles + kernel["wave_time"]["start_up"].as_i64().unwrap(), "{chip}");

        let iterations = rows(&folder, "iterations", "c");
        for figures in kernel["loops"].as_array().unwrap() {
            let passes =
                Vec::from_iter(iterations.iter().filter(|row| figures["address"] == row.number("loop_address")));
            assert_eq!(figures["iterations"], passes.len(), "{chip}");
            assert_eq!(figures["cycles"], passes.iter().map(|row| row.number("duration")).sum::<i64>(), "{chip}");
        }

        let titles = Vec::from_iter(rows(&folder, "findings", "c").iter().map(|row| json!(row.text("title"))));
        assert!(kernel["findings"].as_array().unwrap().iter().map(|finding| &finding["title"]).eq(&titles), "{chip}");
    }
}

#[test]
fn a_filter_changes_no_key() {
    let folder = Folder::new();
    let waves = |filter: &str| {
        let kept = rows(&folder, "waves", &format!("SAMPLE --no-trim {filter}"));
        let on_simd = kept.into_iter().filter(|row| [row.number("se"), row.number("simd")] == [1, 2]);
        Vec::from_iter(on_simd.map(|row| row.0))
    };
    assert!(!waves("").is_empty());
    assert_eq!(waves("--se 1 --simd 2"), waves(""));
}

#[test]
fn a_region_is_one_row_and_a_point_has_no_duration() {
    let markers = rows(&simulated("gfx1200", "control"), "markers", "c");
    let named = |name: &'static str| markers.iter().filter(move |row| row.text("name") == name);
    assert_eq!([named("main phase").count(), named("checkpoint").count(), markers.len()], [16, 16, 32]);
    for point in named("checkpoint") {
        let region = named("main phase").find(|region| key(region) == key(point)).unwrap();
        assert!((region.number("start")..=region.end()).contains(&point.number("start")));
        assert_eq!([region.text("depth"), point.text("depth"), point.text("duration")], ["0", "1", ""]);
    }
}

#[test]
fn an_rgp_file_gives_its_drivers_markers_once_and_its_counters() {
    let (folder, file) = (Folder::new(), golden("containers/classic.rgp").display().to_string());
    let markers = rows(&folder, "markers", &format!("{file} --no-trim"));
    let kinds = BTreeMap::from_iter(markers.iter().map(|row| (row.text("name"), row.text("kind"))));
    assert_eq!(kinds.len(), markers.len());
    assert_eq!([kinds["command buffer 7"], kinds["vkCmdDispatch"]], ["command_buffer", "api"]);

    let counters = rows(&folder, "counters", &file);
    assert_eq!(["name", "se", "value"].map(|column| counters[0].text(column)), ["Busy", "", "75.0"]);
}

#[test]
fn each_count_of_a_sample_is_a_row() {
    let (folder, file) = (Folder::new(), golden("streams/gfx9-rare.att").display().to_string());
    let dump = folder.run(&format!("dump {file}")).ok();
    let counts = Vec::from_iter(dump.rows("perf").iter().flat_map(|row| &row[3..]).map(|count| format!("{count}.0")));
    assert!(!counts.is_empty());
    assert!(rows(&folder, "counters", &format!("{file} --no-trim")).iter().map(|row| row.text("value")).eq(&counts));
}

#[test]
fn a_decoded_folder_has_a_row_for_each_wave_even_without_its_occupancy() {
    let folder = Folder::new();
    Decoded::of_simulation(&Simulation::new("gfx942", "gemm"), &folder, Version::Rocm7).write(&folder, "d");
    assert_eq!(rows(&folder, "waves", "d").len(), 16);
    std::fs::remove_file(folder.path("d/occupancy.json")).unwrap();
    let keys = |table| BTreeSet::from_iter(rows(&folder, table, "d").iter().map(key));
    assert_eq!(keys("waves").len(), 8);
    assert_eq!(keys("instructions"), keys("waves"));
}

#[test]
fn text_from_a_capture_is_no_formula_in_csv() {
    let folder = Folder::new();
    let mut decoded = Decoded::of_simulation(&Simulation::new("gfx942", "gemm"), &folder, Version::Rocm7);
    let occupancy = decoded.file("occupancy.json");
    occupancy["dispatches"]["8"] = json!("=1+1");
    occupancy["0"].as_array_mut().unwrap().extend([json!([98_000, 5, 0, 0, 1, 8]), json!([98_500, 5, 0, 0, 0, 8])]);
    decoded.write(&folder, "d");
    assert_eq!(rows(&folder, "dispatches", "d")[1].text("kernel"), "'=1+1");
}

#[test]
fn parquet_has_the_rows_of_csv_in_several_row_groups() {
    let folder = Folder::new();
    folder.run("export SAMPLE --out-dir out").ok();
    for table in Table::ALL.iter().map(|table| table.name()) {
        let path = folder.path(&format!("out/{table}/synthetic_agent_1_dispatch_1.parquet"));
        let file = SerializedFileReader::new(File::open(path).unwrap()).unwrap();
        if table == "instructions" {
            assert_eq!(file.num_row_groups(), 2, "each SE is encoded by itself");
        }
        let as_text = |field: &Field| match field {
            Field::Null => String::new(),
            Field::Str(text) => text.clone(),
            Field::Double(number) => format!("{number:?}"),
            other => other.to_string(),
        };
        let cells = file.into_iter().map(|row| {
            BTreeMap::from_iter(row.unwrap().get_column_iter().map(|(name, field)| (name.clone(), as_text(field))))
        });
        assert!(cells.eq(rows(&folder, table, "SAMPLE").into_iter().map(|row| row.0)), "{table}");
    }
}

#[test]
fn neither_shards_nor_threads_change_the_files() {
    let folder = Folder::with_sample("runs/sample");
    for subfolder in ["runs/a/b", "runs/a_b", "runs/c"] {
        Simulation::new("gfx1100", "control").write(&folder, subfolder);
    }
    folder.run("export runs --out-dir all -j1").expect(0, &["the tables of 4 captures"]);
    for task in 1..=3 {
        folder.run(&format!("export runs --out-dir parts -j5 --shard {task}/3")).ok();
    }
    assert_eq!(files(&folder, "all").len(), 4 * Table::ALL.len());
    assert!(files(&folder, "all") == files(&folder, "parts"));
}

#[test]
fn a_capture_is_skipped_only_if_all_its_tables_are_there() {
    let folder = Folder::new();
    folder.run("export SAMPLE --out-dir out --tables waves").ok();
    folder.run("export SAMPLE --out-dir out --tables waves --skip-existing").expect(0, &["1 skipped"]);
    folder.run("export SAMPLE --out-dir out --skip-existing").expect(0, &["the tables of 1 capture"]);
    assert_eq!(files(&folder, "out").len(), Table::ALL.len());
    folder.run("export SAMPLE --out-dir out --tables wave").expect(2, &["waves"]);
}

#[test]
fn the_manual_has_each_column_once_and_in_order() {
    let manual = include_str!("../../docs/tables.md");
    for table in Table::ALL {
        let (_, rest) = manual.split_once(&format!("\n## {}\n", table.name())).expect("each table has a section");
        let section = rest.split("\n## ").next().unwrap();
        let first_cells = section.lines().filter_map(|line| line.strip_prefix("| `")?.split("` |").next());
        let described = Vec::from_iter(first_cells.flat_map(|cell| cell.split("`, `")));
        let schema = table.schema();
        let columns = Vec::from_iter(schema.fields().iter().skip(1).map(|field| field.name()));
        assert_eq!(described, columns, "{}", table.name());
    }
}

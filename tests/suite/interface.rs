//! Flags and JSON keys that programs rely on. `golden/interface.txt` may gain lines, but must never lose one.

use std::collections::BTreeSet;

use serde_json::Value;
use sqtt2perfetto::analysis::Figure;

use crate::support::simulate::Simulation;
use crate::support::{Folder, golden, read};

fn add_keys(lines: &mut BTreeSet<String>, path: &str, value: &Value) {
    match value {
        Value::Object(fields) if !path.ends_with("last_wave") => {
            fields.iter().for_each(|(key, value)| add_keys(lines, &format!("{path}.{key}"), value))
        }
        Value::Array(items) if items.first().is_some_and(Value::is_object) => {
            items.iter().for_each(|item| add_keys(lines, &format!("{path}[]"), item))
        }
        _ => _ = lines.insert(path.into()),
    }
}

#[test]
fn released_flags_keys_and_arguments_are_all_there() {
    let (folder, mut lines) = (Folder::new(), BTreeSet::new());
    for command in ["", "info", "check", "report", "annotate", "export", "dump", "open", "record", "demo"] {
        let help = folder.run(&format!("{command} --help")).ok().out;
        let options = help.lines().filter(|line| line.starts_with("  -") || line.starts_with("      --"));
        lines.extend(
            options
                .flat_map(|line| line.split([' ', ',']).filter(|word| word.starts_with('-')))
                .map(|flag| format!("flag {command} {flag}").replace("  ", " ")),
        );
    }
    let cut = Simulation::new("gfx942", "gemm").stream(0);
    folder.write("cut.att", &cut[..cut.len() / 2]);
    for (command, inputs) in
        [("info", "SAMPLE"), ("check", "cut.att"), ("report", "SAMPLE"), ("report --diff", "SAMPLE SAMPLE")]
    {
        add_keys(&mut lines, &format!("json {command} "), &folder.run(&format!("{command} --json {inputs}")).json());
    }
    lines.extend(Figure::common().iter().chain(&Figure::of_loop(1)).map(|figure| format!("figure {}", figure.key())));
    Simulation::new("gfx1200", "control").write(&folder, "markers");
    for slice in folder.convert("SAMPLE cut.att markers --states").slices {
        lines.extend(slice.args.keys().map(|argument| format!("slice {} {argument}", slice.category)));
        lines.insert(format!("slice {}", slice.category));
    }
    let released = String::from_utf8(read(golden("interface.txt"))).unwrap();
    let lost: Vec<_> = released.lines().filter(|line| !lines.contains(*line)).collect();
    assert!(lost.is_empty(), "gone: {lost:?}");
    let current: String = lines.into_iter().map(|line| line + "\n").collect();
    crate::golden::check("interface.txt", current.as_bytes());
}

#[test]
fn completions_and_the_manual_cover_the_options() {
    let folder = Folder::new();
    assert!(folder.run("completions bash").ok().out.contains("--max-instructions"));
    assert!(folder.run("man").ok().out.contains("max\\-instructions"));
    folder.run("").expect(2, &["Examples:"]);
}

//! Gives each source file's path once, where a whole report repeats it for every line.

use serde_json::{Map, Value};

use super::super::phrases::file_name;

const KEYS_OF_LINES: [&str; 3] = ["source", "kernel_source", "sources"];

/// Cuts the folder off each source line of a kernel, and lists the paths under `paths` by their files' names.
pub fn shorten(kernel: &mut Value) {
    let mut paths = Map::new();
    visit(kernel, false, &mut paths);
    kernel["paths"] = paths.into();
}

fn visit(value: &mut Value, is_line: bool, paths: &mut Map<String, Value>) {
    match value {
        Value::String(line) if is_line => shorten_line(line, paths),
        Value::Array(items) => items.iter_mut().for_each(|item| visit(item, is_line, paths)),
        Value::Object(fields) => {
            for (key, field) in fields {
                visit(field, KEYS_OF_LINES.contains(&key.as_str()), paths);
            }
        }
        _ => {}
    }
}

/// A second file of the same name keeps its folder.
fn shorten_line(line: &mut String, paths: &mut Map<String, Value>) {
    let Some((path, number)) = line.rsplit_once(':') else { return };
    let name = file_name(path);
    if *paths.entry(name).or_insert_with(|| path.into()) == path {
        *line = format!("{name}:{number}");
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn files_of_one_name_stay_apart() {
        let mut kernel =
            json!({ "name": "/a/k.py:1", "findings": [{ "sources": ["/a/k.py:1", "/b/k.py:2", "/a/k.py:3"] }] });
        super::shorten(&mut kernel);
        let findings = json!([{ "sources": ["k.py:1", "/b/k.py:2", "k.py:3"] }]);
        assert_eq!(kernel, json!({ "name": "/a/k.py:1", "findings": findings, "paths": { "k.py": "/a/k.py" } }));
    }
}

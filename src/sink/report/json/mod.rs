//! The report and its diff as JSON. The keys here are a released interface, whatever the figures' fields are called.

mod diff;
mod paths;
mod report;
mod top;

use std::io::{self, Write};

use serde_json::Value;

pub(super) use self::diff::diff;
pub(super) use self::report::{SCHEMA, report};
use crate::printable_json;

/// With `top`, each list is cut to that many items, and the text has no line breaks.
pub(super) fn write(mut out: impl Write, mut value: Value, top: Option<usize>) -> io::Result<()> {
    let text = match top {
        Some(most) => {
            top::cut(&mut value, most);
            let captures = value.get_mut("captures").and_then(Value::as_array_mut).into_iter().flatten();
            captures.filter_map(|capture| capture["kernels"].as_array_mut()).flatten().for_each(paths::shorten);
            serde_json::to_string(&value)?
        }
        None => serde_json::to_string_pretty(&value)?,
    };
    writeln!(out, "{}", printable_json(&text))
}

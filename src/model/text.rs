//! Text that is safe and easy to show.

use std::fmt;

/// `text` with control and direction-changing characters replaced, so that it cannot steer a terminal.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if steers(c) { char::REPLACEMENT_CHARACTER } else { c }).collect()
}

/// The same JSON, with escapes for the characters that JSON allows in a string but that could steer a terminal.
pub fn printable_json(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        // Those below a space can only be the white space between values.
        if c > ' ' && steers(c) { escaped += &format!("\\u{:04x}", u32::from(c)) } else { escaped.push(c) }
    }
    escaped
}

fn steers(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The items with commas between them; only the first few if they are many.
pub(crate) fn listed<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 16;
    let mut items: Vec<_> = items.into_iter().take(SHOWN + 1).map(|item| item.to_string()).collect();
    if let Some(surplus) = items.get_mut(SHOWN) {
        *surplus = "…".into();
    }
    if items.is_empty() { "none".into() } else { items.join(", ") }
}

/// Displays a number with commas between thousands.
#[derive(Clone, Copy, Debug)]
pub struct Grouped(pub u64);

impl fmt::Display for Grouped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut digits = self.0.to_string();
        let mut ungrouped = digits.len();
        while ungrouped > 3 {
            ungrouped -= 3;
            digits.insert(ungrouped, ',');
        }
        f.pad(&digits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_do_not_survive() {
        assert_eq!(printable("a\x1b[2J\tñ\u{202e}"), "a\u{fffd}[2J\u{fffd}ñ\u{fffd}");
    }

    #[test]
    fn thousands_are_grouped() {
        assert_eq!([0, 999, 1000, 2_159_472].map(|n| Grouped(n).to_string()), ["0", "999", "1,000", "2,159,472"]);
    }
}

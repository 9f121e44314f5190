//! Kernel names fit for a timeline. Real ones run to kilobytes.

use std::fmt::Write;

use crate::model::{Kernel, printable};

const LONGEST_SHORT_NAME: usize = 80;
const LONGEST_FULL_NAME: usize = 1 << 14;

/// A kernel of which only the name is known. It may be mangled, and may end in `.kd`.
pub(crate) fn kernel_named(symbol: &str) -> Kernel {
    let symbol = printable(symbol.strip_suffix(".kd").unwrap_or(symbol));
    let full_name = demangled(&symbol).unwrap_or_else(|| symbol.clone());
    Kernel { name: shortened(&full_name), full_name, symbol, ..Kernel::default() }
}

/// Substitutions let a short symbol stand for an enormous name.
struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.push_str(text);
        if self.0.len() > LONGEST_FULL_NAME { Err(std::fmt::Error) } else { Ok(()) }
    }
}

pub(super) fn demangled(symbol: &str) -> Option<String> {
    let mut name = Bounded(String::new());
    let parsed = cpp_demangle::Symbol::new(symbol.starts_with("_Z").then_some(symbol)?).ok()?;
    parsed.structured_demangle(&mut name, &cpp_demangle::DemangleOptions::new()).ok()?;
    Some(name.0)
}

/// The function's own name, without return type, namespaces, template arguments and parameters.
pub(super) fn shortened(name: &str) -> String {
    let mut depth = 0usize;
    let outside_brackets = |&c: &char| {
        depth += usize::from(matches!(c, '<' | '(' | '['));
        let outside = depth == 0;
        depth = depth.saturating_sub(usize::from(matches!(c, '>' | ')' | ']')));
        outside
    };
    let bare: String = name.chars().filter(outside_brackets).collect();
    let own = bare.trim_end_matches(" const").trim().rsplit([' ', ':']).next().filter(|own| !own.is_empty());
    let own = own.map(|own| innermost_mangled_name(own).unwrap_or(own)).unwrap_or(name);
    match own.char_indices().nth(LONGEST_SHORT_NAME) {
        Some((cut, _)) => format!("{}…", &own[..cut]),
        None => own.into(),
    }
}

/// The demangler lacks some GPU types, such as `_Float16`. The names before the template arguments can still be read.
fn innermost_mangled_name(symbol: &str) -> Option<&str> {
    let (mut rest, mut name) = (symbol.strip_prefix("_Z")?.trim_start_matches(['N', 'L']), None);
    while let Some(digits) = rest.find(|c: char| !c.is_ascii_digit()).filter(|&digits| digits > 0) {
        let (part, after) = rest[digits..].split_at_checked(rest[..digits].parse().ok()?)?;
        (name, rest) = (Some(part), after.trim_start_matches('L'));
        if !symbol.starts_with("_ZN") {
            break;
        }
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_demangled_and_shortened() {
        let kernel = kernel_named("_ZN2ns12_GLOBAL__N_15scaleIfLi4EEEvPT_i.kd");
        assert_eq!(kernel.full_name, "void ns::(anonymous namespace)::scale<float, 4>(float*, int)");
        assert_eq!(kernel.name, "scale");
        assert_eq!(kernel_named("plain_kernel").name, "plain_kernel");
        assert_eq!(kernel_named("_ZN2ns4gemmI?EEv").name, "gemm");
        assert_eq!(kernel_named(&"é".repeat(200)).name.chars().count(), LONGEST_SHORT_NAME + 1);
    }
}

//! rocprofv3's `stats_*.csv`: the same columns and quoting, so that scripts written for it read ours.

use std::collections::BTreeMap;
use std::io::{self, Write};

use crate::analysis::{Profile, merge_tables};

/// Text in quotes. A spreadsheet would run text that starts like a formula, so that gets an apostrophe.
fn quoted(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("\"{guard}{}\"", text.replace('"', "\"\""))
}

pub(super) fn write(mut out: impl Write, captures: &[Vec<Profile>]) -> io::Result<()> {
    writeln!(out, r#""CodeObj","Vaddr","Instruction","Hitcount","Latency","Stall","Idle","Source""#)?;
    for profiles in captures {
        // Kernels of one capture may call the same function.
        let mut table = BTreeMap::new();
        profiles.iter().for_each(|profile| merge_tables(&mut table, profile.instructions.clone()));
        let mut rows: Vec<_> = table.into_iter().collect();
        rows.sort_by_key(|(_, row)| row.address.object);
        for ((_, address), row) in rows {
            let (object, cost) = (row.address.object, row.cost);
            if let Some(function) = row.function.filter(|_| row.starts_function) {
                writeln!(
                    out,
                    "{object},{address},{},0,0,0,0,{}",
                    quoted(&format!("; {}", function.symbol)),
                    quoted(&function.full_name)
                )?;
            }
            let source = quoted(&row.source.iter().map(ToString::to_string).collect::<Vec<_>>().join(" -> "));
            writeln!(
                out,
                "{object},{address},{},{},{},{},{},{source}",
                quoted(&row.text),
                cost.hits,
                cost.latency,
                cost.stall,
                cost.idle
            )?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_never_becomes_a_formula() {
        assert_eq!(super::quoted(r#"=HYPERLINK("x")"#), r#""'=HYPERLINK(""x"")""#);
        assert_eq!(super::quoted(" @a"), "\"' @a\"");
        assert_eq!(super::quoted("v_add v0, -v1"), "\"v_add v0, -v1\"");
    }
}

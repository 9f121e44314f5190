//! Keeps text from a capture from being read as Markdown, HTML, a link or a mention.

/// Prose in which each word that could mean anything to a renderer is a code span. That suits names from code anyway.
pub(super) fn prose(text: &str) -> String {
    let words = text.split(' ').map(|word| {
        let name = word.trim_start_matches('(').trim_end_matches(['.', ',', ';', ':', ')']);
        if is_plain(name) { word.into() } else { word.replacen(name, &code(name), 1) }
    });
    words.collect::<Vec<_>>().join(" ")
}

fn is_plain(word: &str) -> bool {
    let is_harmless = |letter: char| letter.is_alphanumeric() || "%'+-/±→·…,.".contains(letter);
    let is_dotted_name = word.contains('.') && word.contains(char::is_alphabetic);
    word.chars().all(is_harmless) && !is_dotted_name
}

/// A code span, whose fence is longer than any run of backticks in it.
pub(super) fn code(text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    let longest_run = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// A row of a table. A bar would end a cell even within a code span.
pub(super) fn table_row(cells: &[String]) -> String {
    let cells: Vec<_> = cells.iter().map(|cell| cell.replace('|', "\\|")).collect();
    format!("| {} |", cells.join(" | "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_words_that_could_mean_something_become_code() {
        assert_eq!(
            prose("It takes 4,028.5 (+3 %) at s_nop (a.py:3)."),
            "It takes 4,028.5 (+3 %) at `s_nop` (`a.py:3`)."
        );
        assert_eq!(
            prose("<img src=x> @team [a](b) www.example.org #1"),
            "`<img` `src=x>` `@team` `[a](b`) `www.example.org` `#1`"
        );
    }

    #[test]
    fn nothing_breaks_out_of_a_span_or_a_cell() {
        assert_eq!(code("a``b`"), "``` a``b` ```");
        assert_eq!(table_row(&[code("a | b"), "c".into()]), "| `a \\| b` | c |");
    }
}

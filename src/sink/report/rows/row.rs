//! A labelled fact.

#[derive(serde::Serialize)]
pub struct Row {
    pub label: &'static str,
    pub text: String,
}

/// The rows that have any text.
pub fn rows(all: impl IntoIterator<Item = (&'static str, String)>) -> Vec<Row> {
    all.into_iter().filter(|(_, text)| !text.is_empty()).map(|(label, text)| Row { label, text }).collect()
}

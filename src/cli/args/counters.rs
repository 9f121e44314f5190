//! The option that names the streamed counters.

use clap::Args;

#[derive(Args, Clone, Default)]
pub struct Counters {
    /// The streamed counters in the order of --att-perfcounters, by name or event id
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = "Counters")]
    counters: Vec<String>,
}

impl Counters {
    pub fn names(&self) -> Vec<String> {
        // rocprofv3 separates the names with blanks, so its argument can be pasted.
        self.counters.iter().flat_map(|names| names.split_whitespace()).map(Into::into).collect()
    }
}

//! What is known of a profiled process, and of each of its captures.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use crate::code::ChipGuess;
use crate::model::{Chip, Nanos, printable};

const HERTZ_PER_MEGAHERTZ: u64 = 1_000_000;

/// A dispatch as the host saw it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct HostDispatch {
    /// The kernel's name, which may be mangled.
    pub kernel: Option<String>,
    /// When it ran, on CLOCK_BOOTTIME.
    pub span: Option<Range<Nanos>>,
    /// The grid's size in work-items.
    pub grid: Option<[u32; 3]>,
    pub workgroup_size: Option<[u32; 3]>,
    /// The number of its agent in the streams' names.
    pub agent: Option<u64>,
    /// The number of its agent in the CSV files.
    pub(super) node: Option<u64>,
}

impl HostDispatch {
    pub fn is_on_gpu_of(&self, other: &Self) -> bool {
        (self.agent, self.node) == (other.agent, other.node)
    }
}

/// The metadata of one capture.
#[derive(Clone, Default)]
pub(crate) struct Metadata {
    pub chip: Option<&'static Chip>,
    /// A decoded folder has this if nothing names its chip.
    pub chip_guess: Option<ChipGuess>,
    pub product: Option<String>,
    /// The highest shader clock, or in an RGP file the one during the trace.
    pub shader_hertz: Option<u64>,
    pub cus: Option<u32>,
    pub shader_engines: Option<u32>,
    /// The profiler's number for the capture's first dispatch.
    pub first_dispatch: Option<u64>,
    /// Whether the run's options make that number a mere count of the files.
    pub numbers_count_files: bool,
    /// The number of the traced GPU in the streams' names.
    pub agent: Option<u64>,
    /// The name of its chip, if this version does not know that.
    pub unknown_chip: Option<String>,
    /// The files that it is from.
    pub paths: Arc<[PathBuf]>,
    /// The dispatches of the whole process, by number.
    pub dispatches: Arc<BTreeMap<u64, HostDispatch>>,
    /// Kernel names by the GPU address of their code.
    pub kernels: Arc<HashMap<u64, String>>,
    pub counter_names: Vec<String>,
}

impl Metadata {
    /// One record for each name of a kernel.
    pub fn distinct_kernels(&self) -> impl Iterator<Item = &HostDispatch> {
        let mut names = HashSet::new();
        self.dispatches.values().filter(move |record| names.insert(record.kernel.as_deref()))
    }
}

/// A GPU, in the profiler's word.
pub(super) struct Agent {
    /// Its number in the streams' names, which the CSV files lack.
    pub handle: Option<u64>,
    /// Its number in the CSV files.
    pub node: Option<u64>,
    pub chip: String,
    pub product: String,
    pub highest_megahertz: Option<u64>,
    pub cus: Option<u32>,
    pub shader_engines: Option<u32>,
}

/// The metadata of one profiled process, merged from all its files. Its captures share the large tables.
#[derive(Default)]
pub(in crate::input) struct Process {
    pub(super) agents: Vec<Agent>,
    dispatches: Arc<BTreeMap<u64, HostDispatch>>,
    kernels: Arc<HashMap<u64, String>>,
    /// rocprofv2 gives each dispatch a prefix of its own, and its number only in the metadata.
    pub(super) only_dispatch: Option<u64>,
    pub(super) numbers_count_files: bool,
    pub(super) paths: Arc<[PathBuf]>,
    /// Load addresses by code object id.
    pub load_bases: HashMap<u64, u64>,
    /// Code object ids by file name, where the name does not hold the id.
    pub code_ids: HashMap<String, u64>,
}

impl Process {
    /// The first record of a dispatch stays.
    pub(super) fn add_dispatch(&mut self, number: u64, dispatch: HostDispatch) {
        Arc::make_mut(&mut self.dispatches).entry(number).or_insert(dispatch);
    }

    pub(super) fn add_kernel(&mut self, address: u64, name: String) {
        Arc::make_mut(&mut self.kernels).insert(address, name);
    }

    /// Fills in what is known of the capture with these numbers in its name.
    pub fn describe(&self, metadata: &mut Metadata, agent_handle: Option<u64>, dispatch: Option<u64>) {
        metadata.first_dispatch = dispatch.or(self.only_dispatch);
        metadata.numbers_count_files = self.numbers_count_files;
        metadata.agent = agent_handle.filter(|&handle| self.has_agent(handle) == Some(true));
        metadata.paths = self.paths.clone();
        metadata.dispatches = self.dispatches.clone();
        metadata.kernels = self.kernels.clone();

        let Some(agent) = self.find_agent(agent_handle, dispatch) else { return };
        metadata.chip = Chip::named(&agent.chip);
        metadata.unknown_chip = Some(printable(&agent.chip)).filter(|name| metadata.chip.is_none() && !name.is_empty());
        metadata.product = if agent.product.is_empty() { None } else { Some(printable(&agent.product)) };
        let megahertz = agent.highest_megahertz.filter(|&megahertz| megahertz > 0);
        metadata.shader_hertz = megahertz.and_then(|megahertz| megahertz.checked_mul(HERTZ_PER_MEGAHERTZ));
        metadata.cus = agent.cus.filter(|&cus| cus > 0);
        metadata.shader_engines = agent.shader_engines.filter(|&engines| engines > 0);
    }

    /// Whether it had the GPU with this handle, if any handle is known.
    pub fn has_agent(&self, handle: u64) -> Option<bool> {
        let mut handles = self.agents.iter().filter_map(|agent| agent.handle).peekable();
        handles.peek()?;
        Some(handles.any(|known| known == handle))
    }

    fn find_agent(&self, handle: Option<u64>, dispatch: Option<u64>) -> Option<&Agent> {
        if let Some(handle) = handle
            && let Some(agent) = self.agents.iter().find(|agent| agent.handle == Some(handle))
        {
            return Some(agent);
        }
        let dispatch = dispatch.and_then(|number| self.dispatches.get(&number));
        if let Some(node) = dispatch.and_then(|dispatch| dispatch.node)
            && let Some(agent) = self.agents.iter().find(|agent| agent.node == Some(node))
        {
            return Some(agent);
        }
        // If all GPUs have the same chip, it does not matter which one was traced.
        let first = self.agents.first()?;
        self.agents.iter().all(|agent| agent.chip == first.chip).then_some(first)
    }
}

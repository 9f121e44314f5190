//! rocprofv3's `results.json`. Its database holds the same records, as JSON in a column.

use std::collections::HashMap;

use serde::Deserialize;

use super::file::MetadataFile;
use super::process::{Agent, HostDispatch, Process};
use crate::model::{GpuAddress, MetadataProblem, Nanos};

/// The type of an agent that is a GPU.
const GPU: u32 = 2;

#[derive(Deserialize)]
struct Root {
    #[serde(rename = "rocprofiler-sdk-tool")]
    processes: Vec<Records>,
}

/// The records of one process. The fields of this type and of those in it have the names that the file gives them.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Records {
    pub metadata: Run,
    pub agents: Vec<AgentRecord>,
    pub code_objects: Vec<CodeObject>,
    pub kernel_symbols: Vec<KernelSymbol>,
    pub buffer_records: Buffers,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Run {
    pub config: Config,
}

/// rocprofv3's options. With either of these, it traces stretches of time and not dispatches.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Config {
    selected_regions: bool,
    att_no_intercept: bool,
}

#[derive(Clone, Copy, Default, Deserialize)]
pub(super) struct Handle {
    handle: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct AgentRecord {
    pub id: Handle,
    r#type: u32,
    logical_node_id: Option<u64>,
    name: String,
    product_name: String,
    /// The highest shader clock in MHz.
    max_engine_clk_fcompute: Option<u64>,
    cu_count: Option<u32>,
    /// The number of shader engines.
    num_shader_banks: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct CodeObject {
    code_object_id: u64,
    /// Adding this to an ELF address gives the GPU address.
    load_delta: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct KernelSymbol {
    kernel_id: u64,
    kernel_name: String,
    kernel_address: Handle,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Buffers {
    pub kernel_dispatch: Vec<Dispatch>,
}

#[derive(Deserialize)]
pub(super) struct Dispatch {
    pub start_timestamp: u64,
    pub end_timestamp: u64,
    pub dispatch_info: DispatchInfo,
}

#[derive(Deserialize)]
pub(super) struct DispatchInfo {
    pub dispatch_id: u64,
    pub kernel_id: u64,
    pub grid_size: Size,
    pub workgroup_size: Option<Size>,
    pub agent_id: Option<Handle>,
}

#[derive(Deserialize)]
pub(super) struct Size {
    pub x: u32,
    pub y: u32,
    pub z: u32,
}

pub(super) fn read(file: MetadataFile, process: &mut Process) -> Result<(), MetadataProblem> {
    let root: Root = file.parse_json()?;
    for records in root.processes {
        records.add_to(process);
    }
    Ok(())
}

impl Records {
    pub fn add_to(self, process: &mut Process) {
        let config = self.metadata.config;
        process.numbers_count_files |= config.selected_regions || config.att_no_intercept;
        for agent in self.agents {
            if agent.r#type == GPU {
                process.agents.push(Agent {
                    handle: Some(agent.id.handle),
                    node: agent.logical_node_id,
                    chip: agent.name,
                    product: agent.product_name,
                    highest_megahertz: agent.max_engine_clk_fcompute,
                    cus: agent.cu_count,
                    shader_engines: agent.num_shader_banks,
                });
            }
        }

        // The lists of code objects and of symbols both start with a blank entry.
        for object in self.code_objects {
            if object.load_delta != 0 {
                process.load_bases.insert(object.code_object_id, GpuAddress::truncated(object.load_delta).0);
            }
        }
        let mut names_by_id = HashMap::new();
        for symbol in self.kernel_symbols {
            if !symbol.kernel_name.is_empty() {
                process.add_kernel(GpuAddress::truncated(symbol.kernel_address.handle).0, symbol.kernel_name.clone());
                names_by_id.insert(symbol.kernel_id, symbol.kernel_name);
            }
        }

        for record in self.buffer_records.kernel_dispatch {
            let info = record.dispatch_info;
            let dispatch = HostDispatch {
                kernel: names_by_id.get(&info.kernel_id).cloned(),
                span: Some(Nanos(record.start_timestamp)..Nanos(record.end_timestamp)),
                grid: Some([info.grid_size.x, info.grid_size.y, info.grid_size.z]),
                workgroup_size: info.workgroup_size.map(|size| [size.x, size.y, size.z]),
                agent: info.agent_id.map(|id| id.handle),
                node: None,
            };
            process.add_dispatch(info.dispatch_id, dispatch);
        }
    }
}

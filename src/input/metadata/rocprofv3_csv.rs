//! rocprofv3's `agent_info.csv` and `kernel_trace.csv`.

use super::file::MetadataFile;
use super::process::{Agent, HostDispatch, Process};
use super::table::{Row, Table};
use crate::model::{MetadataProblem, Nanos};

pub(super) fn read_agents(file: MetadataFile, process: &mut Process) -> Result<(), MetadataProblem> {
    let table = Table::read(file, "Agent_Type")?;
    let mut agents = Vec::new();
    for row in table.rows() {
        if row.text("Agent_Type")?.eq_ignore_ascii_case("GPU") {
            agents.push(Agent {
                handle: None,
                node: Some(row.number("Logical_Node_Id")?),
                chip: row.text("Name")?.into(),
                product: row.optional("Product_Name").unwrap_or_default().into(),
                highest_megahertz: Some(row.number("Max_Engine_Clk_Fcompute")?),
                cus: number_if_present(&row, "Cu_Count")?,
                shader_engines: number_if_present(&row, "Num_Shader_Banks")?,
            });
        }
    }
    process.agents.append(&mut agents);
    Ok(())
}

fn number_if_present(row: &Row, column: &'static str) -> Result<Option<u32>, MetadataProblem> {
    row.optional(column).map(|_| row.number(column)).transpose()
}

pub(super) fn read_dispatches(file: MetadataFile, process: &mut Process) -> Result<(), MetadataProblem> {
    let table = Table::read(file, "Dispatch_Id")?;
    let mut dispatches = Vec::new();
    for row in table.rows() {
        dispatches.push((row.number("Dispatch_Id")?, dispatch(&row)?));
    }
    for (number, dispatch) in dispatches {
        process.add_dispatch(number, dispatch);
    }
    Ok(())
}

fn dispatch(row: &Row) -> Result<HostDispatch, MetadataProblem> {
    let kernel = row.text("Kernel_Name")?;
    let start = Nanos(row.number("Start_Timestamp")?);
    let end = Nanos(row.number("End_Timestamp")?);
    Ok(HostDispatch {
        kernel: if kernel.is_empty() { None } else { Some(kernel.into()) },
        span: Some(start..end),
        grid: size(row, ["Grid_Size_X", "Grid_Size_Y", "Grid_Size_Z"])?,
        workgroup_size: size(row, ["Workgroup_Size_X", "Workgroup_Size_Y", "Workgroup_Size_Z"])?,
        agent: None,
        node: row.optional("Agent_Id").and_then(node_number),
    })
}

fn size(row: &Row, [x, y, z]: [&'static str; 3]) -> Result<Option<[u32; 3]>, MetadataProblem> {
    row.optional(x).map(|_| Ok([row.number(x)?, row.number(y)?, row.number(z)?])).transpose()
}

/// The number in `Agent 2`, or in a plain `2`.
fn node_number(cell: &str) -> Option<u64> {
    let last_word = cell.rsplit(' ').next()?;
    last_word.parse().ok()
}

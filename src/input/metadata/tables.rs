//! rocprofv3's `agent_info.csv` and `kernel_trace.csv`.

use std::path::Path;

use super::table::{Row, Table};
use super::{Agent, HostDispatch, Problem, Process};
use crate::model::Nanos;

pub(super) fn read_agents(path: &Path, process: &mut Process) -> Result<(), Problem> {
    let table = Table::read(path, "Agent_Type")?;
    let mut agents = Vec::new();
    for row in table.rows() {
        if row.text("Agent_Type")?.eq_ignore_ascii_case("GPU") {
            agents.push(Agent {
                handle: None,
                node: Some(row.number("Logical_Node_Id")?),
                chip: row.text("Name")?.into(),
                product: row.optional("Product_Name").unwrap_or_default().into(),
                megahertz: Some(row.number("Max_Engine_Clk_Fcompute")?),
            });
        }
    }
    process.agents.append(&mut agents);
    Ok(())
}

pub(super) fn read_dispatches(path: &Path, process: &mut Process) -> Result<(), Problem> {
    let table = Table::read(path, "Dispatch_Id")?;
    let dispatches = table.rows().map(|row| Ok((row.number("Dispatch_Id")?, dispatch(&row)?)));
    for (number, dispatch) in dispatches.collect::<Result<Vec<_>, Problem>>()? {
        process.add_dispatch(number, dispatch);
    }
    Ok(())
}

fn dispatch(row: &Row) -> Result<HostDispatch, Problem> {
    let grid = match row.optional("Grid_Size_X") {
        Some(_) => Some([row.number("Grid_Size_X")?, row.number("Grid_Size_Y")?, row.number("Grid_Size_Z")?]),
        None => None,
    };
    Ok(HostDispatch {
        kernel: Some(row.text("Kernel_Name")?).filter(|name| !name.is_empty()).map(Into::into),
        span: Some(Nanos(row.number("Start_Timestamp")?)..Nanos(row.number("End_Timestamp")?)),
        grid,
        node: row.optional("Agent_Id").and_then(|agent| agent.rsplit(' ').next()?.parse().ok()),
    })
}

//! rocprofv3's `results.db`. Its tables' names end in a GUID, so this reads the views.

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::{Connection, OpenFlags, Row};
use serde::de::DeserializeOwned;

use super::file::MetadataFile;
use super::json::{AgentRecord, Buffers, Dispatch, DispatchInfo, Handle, Records, Run, Size};
use super::process::Process;
use crate::model::{Cause, MetadataProblem};

/// A view is a program, and need not end.
const LONGEST_READ: Duration = Duration::from_secs(20);
/// SQLite looks at the deadline each time that it has run this many of its instructions.
const INSTRUCTIONS_PER_CHECK: i32 = 10_000;

pub(super) fn read(file: MetadataFile, process: &mut Process) -> Result<(), MetadataProblem> {
    let result = file.files.on_disk(file.path, |path| read_from_disk(path, process));
    result.map_err(|error| MetadataProblem::Unreadable(Cause::new(error)))?
}

fn read_from_disk(path: &Path, process: &mut Process) -> Result<(), MetadataProblem> {
    let database = open(path).map_err(MetadataProblem::malformed)?;
    // The run's options only add a check, so a database without them is as good.
    let config = json_records(&database, "rocpd_info_process").unwrap_or_default().pop().unwrap_or_default();
    let records = Records {
        metadata: Run { config },
        agents: json_records(&database, "rocpd_info_agent")?,
        code_objects: json_records(&database, "rocpd_info_code_object")?,
        kernel_symbols: json_records(&database, "rocpd_info_kernel_symbol")?,
        buffer_records: Buffers { kernel_dispatch: dispatches(&database).map_err(MetadataProblem::malformed)? },
    };
    records.add_to(process);
    Ok(())
}

fn open(path: &Path) -> rusqlite::Result<Connection> {
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let deadline = Instant::now() + LONGEST_READ;
    database.progress_handler(INSTRUCTIONS_PER_CHECK, Some(move || Instant::now() > deadline))?;
    Ok(database)
}

/// The records of a view whose column `extdata` holds what `results.json` would.
fn json_records<T: DeserializeOwned>(database: &Connection, view: &str) -> Result<Vec<T>, MetadataProblem> {
    let mut query = database.prepare(&format!("select extdata from {view}")).map_err(MetadataProblem::malformed)?;
    let mut records = Vec::new();
    for text in query.query_map([], |row| row.get(0)).map_err(MetadataProblem::malformed)? {
        let text: String = text.map_err(MetadataProblem::malformed)?;
        records.push(serde_json::from_str(&text).map_err(MetadataProblem::malformed)?);
    }
    Ok(records)
}

fn dispatches(database: &Connection) -> rusqlite::Result<Vec<Dispatch>> {
    let agents = agent_handles(database).unwrap_or_default();
    let mut query = database.prepare("select * from rocpd_kernel_dispatch")?;
    query.query_map([], |row| dispatch(row, &agents))?.collect()
}

/// The agents' handles, by the numbers that the other tables use.
fn agent_handles(database: &Connection) -> rusqlite::Result<HashMap<i64, Option<Handle>>> {
    let mut query = database.prepare("select id, extdata from rocpd_info_agent")?;
    let handle = |text: String| serde_json::from_str(&text).ok().map(|agent: AgentRecord| agent.id);
    query.query_map([], |row| Ok((row.get("id")?, handle(row.get("extdata")?))))?.collect()
}

fn dispatch(row: &Row, agents: &HashMap<i64, Option<Handle>>) -> rusqlite::Result<Dispatch> {
    // SQLite's integers are signed.
    let unsigned = |column: &str| row.get(column).map(i64::cast_unsigned);
    let size = |of: &str| -> rusqlite::Result<Size> {
        let along = |axis: &str| row.get(&*format!("{of}_size_{axis}"));
        Ok(Size { x: along("x")?, y: along("y")?, z: along("z")? })
    };
    Ok(Dispatch {
        start_timestamp: unsigned("start")?,
        end_timestamp: unsigned("end")?,
        dispatch_info: DispatchInfo {
            dispatch_id: unsigned("dispatch_id")?,
            kernel_id: unsigned("kernel_id")?,
            grid_size: size("grid")?,
            workgroup_size: size("workgroup").ok(),
            agent_id: row.get("agent_id").ok().and_then(|number: i64| *agents.get(&number)?),
        },
    })
}

//! rocprofv3's `results.db`. Its tables' names end in a GUID, so this reads the views.

use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::{Connection, OpenFlags};
use serde::de::DeserializeOwned;

use super::json::{Dispatch, DispatchInfo, Records, Size};
use super::{Problem, Process};

/// A view is a program, and need not end.
const LONGEST_READ: Duration = Duration::from_secs(20);

pub(super) fn read(path: &Path, process: &mut Process) -> Result<(), Problem> {
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let deadline = Instant::now() + LONGEST_READ;
    database.progress_handler(10_000, Some(move || Instant::now() > deadline))?;
    let mut records = Records {
        agents: json_rows(&database, "rocpd_info_agent")?,
        code_objects: json_rows(&database, "rocpd_info_code_object")?,
        kernel_symbols: json_rows(&database, "rocpd_info_kernel_symbol")?,
        ..Records::default()
    };
    let mut query = database.prepare(
        "select start, end, dispatch_id, kernel_id, grid_size_x, grid_size_y, grid_size_z from rocpd_kernel_dispatch",
    )?;
    let dispatches = query.query_map([], |row| {
        let number = |column| row.get::<_, i64>(column).map(|value| value as u64);
        let grid_size = Size { x: row.get(4)?, y: row.get(5)?, z: row.get(6)? };
        let dispatch_info = DispatchInfo { dispatch_id: number(2)?, kernel_id: number(3)?, grid_size };
        Ok(Dispatch { start_timestamp: number(0)?, end_timestamp: number(1)?, dispatch_info })
    })?;
    records.buffer_records.kernel_dispatch = dispatches.collect::<Result<_, _>>()?;
    records.add_to(process);
    Ok(())
}

fn json_rows<T: DeserializeOwned>(database: &Connection, view: &str) -> Result<Vec<T>, Problem> {
    let mut query = database.prepare(&format!("select extdata from {view}"))?;
    query.query_map([], |row| row.get::<_, String>(0))?.map(|text| Ok(serde_json::from_str(&text?)?)).collect()
}

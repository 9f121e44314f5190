//! Tells a fault of this machine from one of the input. Another run may not have it, so it is never damage.

use std::error::Error;
use std::io;

use super::temporary::{SpoolError, is_out_of_descriptors};
use crate::model::InputProblem;

/// Whether `error`, or one beneath it, is a failed temporary file or a lack of memory or of file descriptors.
pub(crate) fn is_fault_of_machine(error: &(dyn Error + 'static)) -> bool {
    let beneath = match error.downcast_ref::<io::Error>() {
        Some(error) if error.kind() == io::ErrorKind::OutOfMemory || is_out_of_descriptors(error) => return true,
        // The source of an I/O error passes over the error that it wraps.
        Some(error) => error.get_ref().map(|wrapped| wrapped as &(dyn Error + 'static)),
        None => error.source(),
    };
    error.is::<SpoolError>() || beneath.is_some_and(is_fault_of_machine)
}

impl InputProblem {
    /// Whether this machine is at fault, and not the input: its temporary folder, memory or limit of open files.
    pub fn is_fault_of_machine(&self) -> bool {
        is_fault_of_machine(self)
    }
}

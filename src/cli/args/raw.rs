//! The options for raw buffers and bare streams.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::values::number;
use crate::cli::outcome::Failure;
use crate::{Driver, InputOptions, RawBuffer};

/// Inputs that do not describe themselves.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Raw buffers and bare streams")]
pub struct Raw {
    /// Each input is a driver's whole trace buffer
    #[arg(long, value_name = "DRIVER", hide_short_help = true)]
    raw: Option<RawDriver>,
    /// With --raw: a bit for each enabled shader engine
    #[arg(long, value_name = "MASK", value_parser = number, requires = "raw", hide_short_help = true)]
    se_mask: Option<u64>,
    /// With --raw mesa: the chip's shader engines, disabled ones included
    #[arg(long, value_name = "N", requires = "raw", hide_short_help = true)]
    se_count: Option<u32>,
    /// With --raw: the capacity of an enabled shader engine's region
    #[arg(long, value_name = "BYTES", value_parser = number, requires = "raw", hide_short_help = true)]
    se_bytes: Option<u64>,
    /// With --raw aqlprofile: the size of a disabled one's region [default: 4096]
    #[arg(long, value_name = "BYTES", value_parser = number, requires = "raw", hide_short_help = true)]
    disabled_se_bytes: Option<u64>,
    /// With --raw aqlprofile: the control buffer, which has the write pointers
    #[arg(long, value_name = "FILE", requires = "raw", hide_short_help = true)]
    pub control: Option<PathBuf>,
    /// With --control on gfx11: the buffer's GPU address
    #[arg(long, value_name = "ADDRESS", value_parser = number, requires = "control", hide_short_help = true)]
    buffer_address: Option<u64>,
    /// Take what is not recognised for gfx9 tokens without a header
    #[arg(long, hide_short_help = true)]
    bare_gfx9: bool,
    /// The CU whose instructions a gfx9 stream holds [default: from its header, else worked out]
    #[arg(long, value_name = "CU", value_parser = clap::value_parser!(u8).range(..16), hide_short_help = true)]
    traced_cu: Option<u8>,
    /// The inputs are chunks of one stream, to be joined in the order given
    #[arg(long, hide_short_help = true)]
    chunks: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum RawDriver {
    Aqlprofile,
    Mesa,
}

impl Raw {
    pub fn joins_chunks(&self) -> bool {
        self.chunks
    }

    pub fn add_to(&self, options: &mut InputOptions) -> Result<(), Failure> {
        options.bare_gfx9 = self.bare_gfx9;
        options.traced_cu = self.traced_cu;
        options.raw = match self.raw {
            None => None,
            Some(RawDriver::Aqlprofile) => Some(self.layout(Driver::Aqlprofile)?),
            Some(RawDriver::Mesa) => Some(self.layout(Driver::Mesa)?),
        };
        Ok(())
    }

    fn layout(&self, driver: Driver) -> Result<RawBuffer, Failure> {
        let mut layout = RawBuffer::new(driver);
        layout.se_mask = self.se_mask;
        layout.se_count = self.se_count;
        layout.se_bytes = self.se_bytes;
        layout.address = self.buffer_address;
        if let Some(bytes) = self.disabled_se_bytes {
            layout.disabled_se_bytes = bytes;
        }
        if let Some(path) = &self.control {
            let control =
                std::fs::read(path).map_err(|error| Failure::Failed(format!("{}: {error}", path.display())))?;
            layout.control = Some(control);
        }
        Ok(layout)
    }
}

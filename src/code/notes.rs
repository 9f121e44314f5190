//! A code object's metadata: a MessagePack map in an ELF note. The keys are those of LLVM's AMDGPUUsage.

use std::collections::HashMap;

use object::LittleEndian;
use object::read::elf::SectionHeader;
use serde::Deserialize;

use super::object::Elf;
use crate::model::KernelResources;

const METADATA_NOTE: u32 = 32;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Notes {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<Entry>,
    #[serde(rename = "amdpal.pipelines")]
    pipelines: Vec<Pipeline>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Pipeline {
    #[serde(rename = ".internal_pipeline_hash")]
    hash: [u64; 2],
    #[serde(rename = ".hardware_stages")]
    stages: HashMap<String, Entry>,
}

/// An HSA kernel, or a hardware stage of a PAL pipeline.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Entry {
    #[serde(rename = ".symbol", alias = ".entry_point")]
    symbol: String,
    #[serde(rename = ".vgpr_count")]
    vgprs: u32,
    #[serde(rename = ".agpr_count")]
    agprs: u32,
    #[serde(rename = ".sgpr_count")]
    sgprs: u32,
    #[serde(rename = ".vgpr_spill_count")]
    vgpr_spills: u32,
    #[serde(rename = ".sgpr_spill_count")]
    sgpr_spills: u32,
    #[serde(rename = ".group_segment_fixed_size", alias = ".lds_size")]
    lds_bytes: u32,
    #[serde(rename = ".private_segment_fixed_size", alias = ".scratch_memory_size")]
    scratch_bytes: u32,
    #[serde(rename = ".wavefront_size")]
    pub wave_size: u32,
}

impl Notes {
    /// Metadata that is missing or broken reads as empty.
    pub fn read(elf: &Elf) -> Self {
        for section in elf.elf_section_table().iter() {
            let Ok(Some(mut notes)) = section.notes(LittleEndian, elf.data()) else { continue };
            while let Ok(Some(note)) = notes.next() {
                if note.name() == b"AMDGPU" && note.n_type(LittleEndian).0 == METADATA_NOTE {
                    let mut reader = rmp_serde::Deserializer::from_read_ref(note.desc());
                    reader.set_max_depth(32);
                    return Self::deserialize(&mut reader).unwrap_or_default();
                }
            }
        }
        Self::default()
    }

    pub fn entry(&self, symbol: &str) -> Option<&Entry> {
        let mut entries =
            self.kernels.iter().chain(self.pipelines.iter().flat_map(|pipeline| pipeline.stages.values()));
        entries.find(|entry| entry.symbol.strip_suffix(".kd").unwrap_or(&entry.symbol) == symbol)
    }

    pub fn pipeline_hash(&self) -> Option<u128> {
        self.pipelines.first().map(|pipeline| u128::from(pipeline.hash[1]) << 64 | u128::from(pipeline.hash[0]))
    }
}

impl Entry {
    pub fn resources(&self) -> KernelResources {
        let Self { vgprs, agprs, sgprs, vgpr_spills, sgpr_spills, lds_bytes, scratch_bytes, .. } = *self;
        KernelResources { vgprs, agprs, sgprs, vgpr_spills, sgpr_spills, lds_bytes, scratch_bytes }
    }
}

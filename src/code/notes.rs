//! A code object's metadata: a MessagePack map in an ELF note. The keys are those of LLVM's AMDGPUUsage.

use std::collections::{BTreeMap, HashMap};

use object::LittleEndian;
use object::read::elf::SectionHeader;
use serde::Deserialize;

use super::elf::Elf;
use super::source::KernelNote;
use crate::model::KernelResources;

const NT_AMDGPU_METADATA: u32 = 32;
const DEEPEST_NESTING: usize = 32;

#[derive(Default)]
pub(super) struct Notes {
    /// The key is the symbol of the kernel's code.
    pub kernels: HashMap<String, KernelNote>,
    pub pipeline_hash: Option<u128>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<Entry>,
    #[serde(rename = "amdpal.pipelines")]
    pipelines: Vec<Pipeline>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Pipeline {
    /// The low half comes first.
    #[serde(rename = ".internal_pipeline_hash")]
    hash: [u64; 2],
    #[serde(rename = ".hardware_stages")]
    stages: BTreeMap<String, Entry>,
}

/// An HSA kernel, or a hardware stage of a PAL pipeline.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    #[serde(rename = ".symbol", alias = ".entry_point")]
    symbol: String,
    /// From PAL's version 3.6 on, this is the symbol, and the entry point only names the stage.
    #[serde(rename = ".entry_point_symbol")]
    stage_symbol: Option<String>,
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
    wave_size: u32,
}

impl Notes {
    /// Metadata that is missing or broken reads as empty.
    pub fn read(elf: &Elf) -> Self {
        Self::of(&Metadata::read(elf).unwrap_or_default())
    }

    fn of(metadata: &Metadata) -> Self {
        let stages = metadata.pipelines.iter().flat_map(|pipeline| pipeline.stages.values());
        let mut kernels = HashMap::new();
        for entry in metadata.kernels.iter().chain(stages) {
            // HSA names the kernel's descriptor rather than its code.
            let symbol = entry.stage_symbol.as_ref().unwrap_or(&entry.symbol);
            let symbol = symbol.strip_suffix(".kd").unwrap_or(symbol);
            kernels.entry(symbol.to_owned()).or_insert(entry.note());
        }
        let pipeline_hash = metadata.pipelines.first().map(|pipeline| {
            let [low, high] = pipeline.hash.map(u128::from);
            (high << 64) | low
        });
        Self { kernels, pipeline_hash }
    }
}

impl Metadata {
    fn read(elf: &Elf) -> Option<Self> {
        for section in elf.elf_section_table().iter() {
            let Ok(Some(mut notes)) = section.notes(LittleEndian, elf.data()) else { continue };
            while let Ok(Some(note)) = notes.next() {
                if note.name() == b"AMDGPU" && note.n_type(LittleEndian).0 == NT_AMDGPU_METADATA {
                    let mut reader = rmp_serde::Deserializer::from_read_ref(note.desc());
                    reader.set_max_depth(DEEPEST_NESTING);
                    return Self::deserialize(&mut reader).ok();
                }
            }
        }
        None
    }
}

impl Entry {
    fn note(&self) -> KernelNote {
        let Self { vgprs, agprs, sgprs, vgpr_spills, sgpr_spills, lds_bytes, scratch_bytes, wave_size, .. } = *self;
        let resources = KernelResources { vgprs, agprs, sgprs, vgpr_spills, sgpr_spills, lds_bytes, scratch_bytes };
        KernelNote { resources, wave_size }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stages_symbol_outranks_its_entry_point() {
        let stage =
            serde_json::json!({ ".entry_point": "_amdgpu_cs", ".entry_point_symbol": "main", ".vgpr_count": 9 });
        let metadata = serde_json::json!({ "amdpal.pipelines": [{ ".hardware_stages": { ".cs": stage } }] });
        assert_eq!(Notes::of(&serde_json::from_value(metadata).unwrap()).kernels["main"].resources.vgprs, 9);
    }

    #[test]
    fn a_pipelines_hash_has_its_low_half_first() {
        let metadata = serde_json::json!({ "amdpal.pipelines": [{ ".internal_pipeline_hash": [1, 2] }] });
        let notes = Notes::of(&serde_json::from_value(metadata).unwrap());
        assert_eq!(notes.pipeline_hash, Some((2 << 64) + 1));
    }
}

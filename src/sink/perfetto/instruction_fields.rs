//! The fields of an instruction's slice that are the same for every execution: its name, colour, address and source.

use super::event::EncodedFields;
use super::scene::Scene;
use super::vocabulary::{self, Arg, Colour, SliceCategory, interned_text};
use crate::analysis::{Executed, IdleCause};
use crate::proto::perfetto::{DebugAnnotation, InternedData, SourceLocation, TrackEvent};
use crate::{Class, Listing, Site};

pub(super) struct InstructionFields {
    /// The fields of records that have no instruction.
    by_class: [EncodedFields; Class::ALL.len()],
    /// The fields of the instructions that have been drawn.
    described: Vec<EncodedFields>,
    /// The position in `described` for each site index. Most indices are never drawn, so this is kept small.
    positions: Vec<u32>,
    /// Whether it interns the texts. All shards draw the same instructions, so they leave that to their whole stream.
    interns: bool,
}

impl InstructionFields {
    const NOT_DESCRIBED: u32 = u32::MAX;

    pub fn new() -> Self {
        let by_class = Class::ALL.map(|class| EncodedFields::new(&class_fields(class)));
        Self { by_class, described: Vec::new(), positions: Vec::new(), interns: true }
    }

    pub fn of_shard() -> Self {
        Self { interns: false, ..Self::new() }
    }

    /// Interns the texts of the instructions that a shard has drawn.
    pub fn absorb(&mut self, scene: &mut Scene, shard: &Self, listing: &Listing) {
        let drawn = shard.positions.iter().enumerate().filter(|&(_, &position)| position != Self::NOT_DESCRIBED);
        for site in drawn.filter_map(|(index, _)| listing.site_at(index)) {
            self.of_site(scene, site);
        }
    }

    #[inline(always)]
    pub fn of(&mut self, scene: &mut Scene, executed: &Executed) -> &EncodedFields {
        match executed.site {
            Some(site) => self.of_site(scene, site),
            None => &self.by_class[executed.record.class() as usize],
        }
    }

    #[inline(always)]
    fn of_site(&mut self, scene: &mut Scene, site: Site) -> &EncodedFields {
        let position = match self.positions.get(site.index()) {
            Some(&position) if position != Self::NOT_DESCRIBED => position,
            _ => self.describe(scene, site),
        };
        &self.described[position as usize]
    }

    /// Returns the position of the instruction's fields.
    #[cold]
    fn describe(&mut self, scene: &mut Scene, site: Site) -> u32 {
        if site.index() >= self.positions.len() {
            self.positions.resize(site.index() + 1, Self::NOT_DESCRIBED);
        }
        let position = self.described.len() as u32;
        self.positions[site.index()] = position;
        let (texts, fields) = texts_and_fields(site, scene.frame.code_objects_before);
        if self.interns {
            scene.canvas.intern(texts);
        }
        self.described.push(EncodedFields::new(&fields));
        position
    }
}

fn class_fields(class: Class) -> TrackEvent {
    let iid = vocabulary::class_iid(class);
    TrackEvent {
        category_iids: vec![SliceCategory::Instruction.iid()],
        name_iid: Some(iid),
        correlation_id_str_iid: Some(Colour::of_class(class).iid()),
        debug_annotations: vec![DebugAnnotation { string_value_iid: Some(iid), ..Arg::Class.annotation() }],
        ..Default::default()
    }
}

/// An instruction's texts, and the fields that refer to them once they are interned.
fn texts_and_fields(site: Site, code_objects_before: u64) -> (InternedData, TrackEvent) {
    let code_object = code_objects_before + site.code_object() as u64;
    let iid = vocabulary::instruction_iid(code_object, site.elf_address());

    let mut interned = InternedData::default();
    let mut fields = class_fields(site.class());
    interned.event_names.push(interned_text(iid, site.text()));
    fields.name_iid = Some(iid);
    if site.mnemonic().starts_with("s_endpgm") {
        fields.correlation_id_str_iid = Some(Colour::of_cause(IdleCause::Finish).iid());
    }
    fields.debug_annotations.push(DebugAnnotation { pointer_value: Some(site.elf_address()), ..Arg::Pc.annotation() });

    if let Some((line, callers)) = site.source().split_first() {
        interned.source_locations.push(SourceLocation {
            iid: Some(iid),
            file_name: Some(line.file.to_string()),
            function_name: Some(line.function.to_string()),
            line_number: Some(line.line),
        });
        fields.source_location_iid = Some(iid);
        if !callers.is_empty() {
            let chain: Vec<_> = callers.iter().map(ToString::to_string).collect();
            interned.debug_annotation_string_values.push(interned_text(iid, &chain.join(" -> ")));
            fields
                .debug_annotations
                .push(DebugAnnotation { string_value_iid: Some(iid), ..Arg::InlinedAt.annotation() });
        }
    }
    (interned, fields)
}

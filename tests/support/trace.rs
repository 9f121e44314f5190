//! Reads a trace back as Perfetto would, and fails on what Perfetto would silently get wrong.

use std::collections::{BTreeMap, HashMap};
use std::io::Read;

use prost::Message;

#[allow(clippy::all)]
#[path = "../../src/proto/perfetto.rs"]
pub mod proto;

use proto::track_event::Type;

#[derive(Clone, Debug, Default)]
pub struct Slice {
    pub category: String,
    pub name: String,
    pub track: String,
    pub start: u64,
    pub end: u64,
    /// The category of the slice around it.
    pub parent: Option<String>,
    pub args: BTreeMap<String, String>,
}

impl Slice {
    pub fn number(&self, name: &str) -> u64 {
        self.args[name].parse().unwrap()
    }

    pub fn length(&self) -> u64 {
        self.end - self.start
    }
}

#[derive(Default)]
pub struct Trace {
    pub slices: Vec<Slice>,
    /// Samples by track name.
    pub counters: BTreeMap<String, Vec<(u64, f64)>>,
    /// Indices into `slices`.
    pub flows: Vec<(usize, usize)>,
    pub tracks: HashMap<u64, proto::TrackDescriptor>,
    texts: HashMap<(&'static str, u64), String>,
    /// By track: the latest time, and the open slices.
    stacks: HashMap<u64, (u64, Vec<usize>)>,
    open_flows: HashMap<u64, usize>,
    clock: u64,
}

impl Trace {
    pub fn parse(bytes: &[u8]) -> Self {
        let mut trace = Self::default();
        trace.add_packets(bytes);
        assert!(trace.stacks.values().all(|(_, open)| open.is_empty()), "a slice never ends");
        trace.counters.values_mut().for_each(|samples| samples.sort_by_key(|&(time, _)| time));
        trace
    }

    pub fn of(&self, category: &str) -> Vec<&Slice> {
        self.slices.iter().filter(|slice| slice.category == category).collect()
    }

    fn add_packets(&mut self, bytes: &[u8]) {
        for packet in proto::Trace::decode(bytes).unwrap().packet {
            if let Some(compressed) = &packet.compressed_packets {
                let mut inner = Vec::new();
                flate2::read::ZlibDecoder::new(&compressed[..]).read_to_end(&mut inner).unwrap();
                self.add_packets(&inner);
            }
            self.clock = if packet.clock_snapshot.is_some() { 0 } else { self.clock + packet.timestamp() };
            packet.interned_data.into_iter().for_each(|data| self.intern(data));
            if let Some(track) = packet.track_descriptor {
                assert!(track.parent_uuid.is_none_or(|parent| self.tracks.contains_key(&parent)), "an unknown parent");
                assert!(self.tracks.insert(track.uuid(), track).is_none(), "two tracks have one id");
            }
            packet.track_event.inspect(|event| self.event(event));
        }
    }

    fn intern(&mut self, data: proto::InternedData) {
        let tables = [
            ("category", data.event_categories),
            ("name", data.event_names),
            ("argument", data.debug_annotation_names),
            ("value", data.debug_annotation_string_values),
        ];
        let texts = tables.into_iter().flat_map(|(table, entries)| {
            entries.into_iter().map(move |entry| ((table, entry.iid()), entry.text().to_owned()))
        });
        let sources = data
            .source_locations
            .iter()
            .map(|source| (("source", source.iid()), format!("{}:{}", source.file_name(), source.line_number())));
        for (key, text) in texts.chain(sources) {
            assert!(
                self.texts.insert(key, text.clone()).is_none_or(|earlier| earlier == text),
                "an id has two meanings"
            );
        }
    }

    fn event(&mut self, event: &proto::TrackEvent) {
        let (time, track) = (self.clock, self.tracks[&event.track_uuid()].name().to_owned());
        let (latest, open) = self.stacks.entry(event.track_uuid()).or_default();
        // Perfetto sorts by time, but nests in the order of the file where times are equal.
        assert!(
            std::mem::replace(latest, time) <= time
                || (matches!(event.r#type(), Type::Instant | Type::Counter) && open.is_empty()),
            "time runs backwards on {track}"
        );
        let index = match event.r#type() {
            Type::Counter => {
                return self
                    .counters
                    .entry(track)
                    .or_default()
                    .push((time, event.double_counter_value() + event.counter_value() as f64));
            }
            Type::SliceEnd => open.pop().expect("an end without a begin"),
            kind => {
                let name = event.name.clone().unwrap_or_else(|| self.texts[&("name", event.name_iid())].clone());
                let (category, parent) = (
                    self.texts[&("category", event.category_iids[0])].clone(),
                    open.last().map(|&parent| self.slices[parent].category.clone()),
                );
                open.extend((kind == Type::SliceBegin).then_some(self.slices.len()));
                self.slices.push(Slice { category, name, track, start: time, parent, ..Slice::default() });
                self.slices.len() - 1
            }
        };
        let slice = &mut self.slices[index];
        slice.end = time;
        slice.args.extend(event.source_location_iid.map(|iid| ("source".into(), self.texts[&("source", iid)].clone())));
        for argument in &event.debug_annotations {
            let name = argument.name.clone().unwrap_or_else(|| self.texts[&("argument", argument.name_iid())].clone());
            let number = argument
                .uint_value
                .or(argument.pointer_value)
                .or(argument.bool_value.map(u64::from))
                .map(|number| number.to_string());
            let text = number
                .or(argument.double_value.map(|fraction| fraction.to_string()))
                .or(argument.string_value.clone())
                .unwrap_or_else(|| self.texts[&("value", argument.string_value_iid())].clone());
            slice.args.insert(name, text);
        }
        event
            .flow_ids
            .iter()
            .for_each(|&id| assert!(self.open_flows.insert(id, index).is_none(), "a flow id is used twice"));
        self.flows.extend(
            event
                .terminating_flow_ids
                .iter()
                .map(|id| (self.open_flows.remove(id).expect("a flow has no start"), index)),
        );
    }
}

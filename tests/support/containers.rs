//! Wraps streams in the containers that drivers write.

use ruzstd::encoding::{CompressionLevel, compress_to_vec};

/// Zeros, with little-endian fields put in at given offsets.
pub fn record(length: usize, fields: &[(usize, &[u8])]) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fields.iter().for_each(|&(offset, field)| bytes[offset..offset + field.len()].copy_from_slice(field));
    bytes
}

fn word(value: usize) -> [u8; 4] {
    (value as u32).to_le_bytes()
}

fn long(value: usize) -> [u8; 8] {
    (value as u64).to_le_bytes()
}

/// What an RGP file holds. Streams are as the hardware wrote them.
#[derive(Default)]
pub struct Profile {
    /// Each with its shader engine.
    pub streams: Vec<(usize, Vec<u8>)>,
    pub sqtt_version: usize,
    pub traced_cu: usize,
    /// With its load address.
    pub code: Option<(Vec<u8>, u64)>,
    /// A CPU time and a GPU tick.
    pub calibration: [usize; 2],
    /// The ticks of one submission, at which a counter is sampled too.
    pub submit: [usize; 2],
}

impl Profile {
    pub fn classic(&self) -> Vec<u8> {
        let mut file = record(56, &[(0, b"B00P"), (4, &word(1)), (16, &word(56))]);
        let add = |file: &mut Vec<u8>, kind: u8, index: usize, mut chunk: Vec<u8>| {
            let header = record(16, &[(0, &[kind, index as u8]), (8, &word(chunk.len()))]);
            chunk[..16].copy_from_slice(&header);
            file.extend(chunk);
        };
        add(&mut file, 0, 0, record(768, &[(152, b"Test GPU"), (424, &long(100_000_000))]));
        add(&mut file, 3, 0, record(560, &[(16, &word(1))]));
        add(&mut file, 77, 0, record(21, &[]));
        add(&mut file, 6, 0, record(40, &[(16, &long(self.calibration[0])), (24, &long(self.calibration[1]))]));
        let ticks = self.submit.map(long).concat();
        add(&mut file, 5, 0, record(88, &[(24, &word(1)), (28, &word(56)), (72, &ticks)]));
        let counter = record(28, &[(0, &word(28)), (4, &word(24)), (8, &word(4)), (20, &[1]), (24, b"Busy")]);
        let values = [0f64, 75.0].map(f64::to_le_bytes).concat();
        add(
            &mut file,
            128,
            0,
            [record(44, &[(16, &word(44)), (24, &word(2)), (32, &word(1))]), ticks, counter, values].concat(),
        );
        if let Some((elf, base)) = &self.code {
            add(&mut file, 9, 0, [record(36, &[(28, &word(1)), (32, &word(elf.len()))]), elf.clone()].concat());
            add(&mut file, 10, 0, record(72, &[(24, &word(40)), (28, &word(1)), (40, &base.to_le_bytes())]));
        }
        for (index, (se, stream)) in self.streams.iter().enumerate() {
            add(
                &mut file,
                1,
                index,
                record(32, &[(16, &word(*se)), (20, &word(self.sqtt_version)), (28, &word(self.traced_cu))]),
            );
            let header = record(24, &[(16, &word(file.len() + 24)), (20, &word(stream.len()))]);
            add(&mut file, 2, index, [header, stream.clone()].concat());
        }
        file
    }

    /// Every chunk's data is compressed.
    pub fn rdf(&self) -> Vec<u8> {
        let (mut file, mut index) = (vec![0; 32], Vec::new());
        let mut add = |name: &str, header: Vec<u8>, data: &[u8]| {
            let packed = compress_to_vec(data, CompressionLevel::Fastest);
            let places =
                [file.len(), header.len(), file.len() + header.len(), packed.len(), data.len()].map(long).concat();
            index.extend(record(64, &[(0, name.as_bytes()), (16, &[1]), (20, &word(3)), (24, &places)]));
            file.extend([header, packed].concat());
        };
        add("TraceConfig", Vec::new(), b"{}");
        add("ApiInfo", Vec::new(), &record(8, &[(0, &word(4))]));
        add("AsicInfo", Vec::new(), &record(608, &[(24, &long(100_000_000)), (160, b"Test GPU")]));
        add("ClockCalibration", Vec::new(), &record(24, &[(8, &self.calibration.map(long).concat())]));
        add("QueueEvent", Vec::new(), &record(72, &[(56, &self.submit.map(long).concat())]));
        if let Some((elf, base)) = &self.code {
            add("CodeObject", record(24, &[(8, &long(99))]), elf);
            add("COLoadEvent", word(2).into(), &record(40, &[(8, &base.to_le_bytes()), (16, &long(99))]).repeat(2));
        }
        for (se, stream) in &self.streams {
            add(
                "SqttData",
                record(40, &[(4, &word(*se)), (8, &word(self.sqtt_version)), (20, &word(self.traced_cu))]),
                stream,
            );
        }
        let header = record(32, &[(0, b"AMD_RDF "), (8, &word(3)), (16, &long(file.len())), (24, &long(index.len()))]);
        file[..32].copy_from_slice(&header);
        [file, index].concat()
    }

    /// Regions are filled with this past their stream, and disabled ones throughout.
    const JUNK: u8 = 0xA5;

    pub fn capacity(&self) -> usize {
        self.streams.iter().map(|(_, stream)| stream.len() + 1).max().unwrap().next_multiple_of(4096)
    }

    pub fn se_mask(&self) -> u64 {
        self.streams.iter().map(|(se, _)| 1 << se).sum()
    }

    fn regions(&self, disabled_bytes: usize, mut note: impl FnMut(usize, usize, usize)) -> Vec<u8> {
        let mut buffer = Vec::new();
        for se in 0..=self.streams.last().unwrap().0 + 1 {
            let (start, stream) = (buffer.len(), self.streams.iter().find(|(enabled, _)| *enabled == se));
            stream.inspect(|(_, stream)| note(se, start, stream.len()));
            buffer.extend(stream.iter().flat_map(|(_, stream)| stream));
            buffer.resize(start + if stream.is_some() { self.capacity() } else { disabled_bytes }, Self::JUNK);
        }
        buffer
    }

    /// The data buffer and the control buffer. On gfx11, write pointers count from the buffer's `address`.
    pub fn aqlprofile(&self, disabled_bytes: usize, address: Option<usize>) -> (Vec<u8>, Vec<u8>) {
        let mut control = vec![0; 64 * 32];
        let buffer = self.regions(disabled_bytes, |se, start, length| {
            let pointer = (address.map_or(0, |address| address + start) + length) / 32 % (1 << 29);
            control[32 * se + 8..][..4].copy_from_slice(&word(pointer));
        });
        (buffer, control)
    }

    pub fn mesa(&self) -> Vec<u8> {
        let mut entries = vec![0; 4096];
        let buffer =
            self.regions(self.capacity(), |se, _, length| entries[12 * se..][..4].copy_from_slice(&word(length / 32)));
        [entries, buffer].concat()
    }
}

/// Checks that every container gives the dump of the streams alone.
pub fn expect_same_dumps(profile: &Profile, gfx11: bool) {
    let folder = super::Folder::new();
    let dump = |arguments: &str| {
        folder
            .run(&format!("dump --no-code {arguments}"))
            .ok()
            .out
            .lines()
            .skip(1)
            .filter(|row| !row.starts_with("marker"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    profile.streams.iter().for_each(|(se, stream)| _ = folder.write(&format!("alone/k_se{se}.att"), stream));
    let (expected, mask, capacity) = (dump("alone"), profile.se_mask(), profile.capacity());
    assert!(expected.contains("\ninst\t"));
    folder.write("classic.rgp", profile.classic()).write("rdf.rgp", profile.rdf()).write("mesa.bin", profile.mesa());
    let mut ways = vec!["classic.rgp".into(), "rdf.rgp".into(), format!("mesa.bin --raw mesa --se-bytes {capacity}")];
    ways.push(format!("mesa.bin --raw mesa --se-count {} --se-mask {mask}", mask.ilog2() + 2));
    for disabled in [4096, 0] {
        let (buffer, control) = profile.aqlprofile(disabled, gfx11.then_some(0x7F00_1FFF_F000));
        folder.write(&format!("rocm{disabled}.bin"), buffer).write(&format!("control{disabled}.bin"), control);
        ways.push(format!(
            "rocm{disabled}.bin --raw aqlprofile --se-mask {mask:#x} --se-bytes {capacity} --disabled-se-bytes {disabled} \
             --control control{disabled}.bin --buffer-address 0x7f001ffff000"
        ));
    }
    ways.iter().for_each(|way| assert!(dump(way) == expected, "{way}"));
}

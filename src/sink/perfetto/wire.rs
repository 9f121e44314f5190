//! Writes protobuf fields in place. There are millions of track events, and building each as a message would take most
//! of a conversion's time.

/// The bits of a field's key that hold its wire type.
const WIRE_TYPE_BITS: u32 = 3;
const WIRE_VARINT: u64 = 0;
const WIRE_FIXED64: u64 = 1;
const WIRE_LENGTH_DELIMITED: u64 = 2;

/// Each byte of a varint holds this many bits of the value, and above them a bit that says that another follows.
const VARINT_BITS: u32 = 7;
const ONE_BYTE_LIMIT: u64 = 1 << VARINT_BITS;
const TWO_BYTE_LIMIT: u64 = 1 << (2 * VARINT_BITS);
const LONGEST_VARINT: usize = 10;

pub(super) const fn varint_key(field: u32) -> u64 {
    ((field as u64) << WIRE_TYPE_BITS) | WIRE_VARINT
}

pub(super) const fn fixed64_key(field: u32) -> u64 {
    ((field as u64) << WIRE_TYPE_BITS) | WIRE_FIXED64
}

pub(super) const fn bytes_key(field: u32) -> u64 {
    ((field as u64) << WIRE_TYPE_BITS) | WIRE_LENGTH_DELIMITED
}

/// A place in a buffer. What lies beyond it is scratch space, which lets short fields be written as whole words.
pub(super) struct Cursor<'a> {
    buffer: &'a mut Vec<u8>,
    position: usize,
}

/// A nested message whose length has yet to be written.
#[derive(Clone, Copy)]
pub(super) struct OpenMessage {
    contents_start: usize,
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub fn new(buffer: &'a mut Vec<u8>, position: usize) -> Self {
        Self { buffer, position }
    }

    #[inline(always)]
    pub fn position(&self) -> usize {
        self.position
    }

    #[inline(always)]
    pub fn raw(&mut self, bytes: &[u8]) {
        self.room(bytes.len()).copy_from_slice(bytes);
        self.position += bytes.len();
    }

    /// Writes the first `length` of `bytes`. A copy of a fixed size is quicker than an exact one.
    #[inline(always)]
    pub fn padded<const N: usize>(&mut self, bytes: &[u8; N], length: usize) {
        self.room(N).copy_from_slice(bytes);
        self.position += length;
    }

    /// Lets `write` add a few short fields, which must take under 256 bytes in all.
    #[inline(always)]
    pub fn short<R>(&mut self, write: impl FnOnce(&mut ShortFields) -> R) -> R {
        let start = self.position;
        let room = self.room(ShortFields::ROOM).first_chunk_mut().expect("the room has that length");
        let mut fields = ShortFields { room, start, length: 0 };
        let result = write(&mut fields);
        self.position = start + usize::from(fields.length);
        result
    }

    #[inline(always)]
    pub fn number(&mut self, key: u64, value: u64) {
        self.short(
            #[inline(always)]
            |out| out.number(key, value),
        );
    }

    #[inline(always)]
    pub fn text(&mut self, key: u64, text: &str) {
        self.number(key, text.len() as u64);
        self.raw(text.as_bytes());
    }

    #[inline(always)]
    pub fn close(&mut self, message: OpenMessage) {
        let length = self.position - message.contents_start;
        if (length as u64) < ONE_BYTE_LIMIT {
            self.buffer[message.contents_start - 1] = length as u8;
        } else {
            self.position += widen_length(self.buffer, message.contents_start, length);
        }
    }

    #[inline(always)]
    fn room(&mut self, length: usize) -> &mut [u8] {
        let end = self.position + length;
        if end > self.buffer.len() {
            grow(self.buffer, end);
        }
        &mut self.buffer[self.position..end]
    }
}

/// Writes a few fields with one check for room. Drawing runs a third fewer instructions for it.
pub(super) struct ShortFields<'a> {
    room: &'a mut [u8; ShortFields::ROOM],
    /// The position of the room in its buffer.
    start: usize,
    /// With this type, no write needs a bounds check.
    length: u8,
}

impl ShortFields<'_> {
    const ROOM: usize = u8::MAX as usize + LONGEST_VARINT;

    #[inline(always)]
    pub fn number(&mut self, key: u64, value: u64) {
        self.varint(key);
        self.varint(value);
    }

    #[inline(always)]
    pub fn fixed64(&mut self, key: u64, value: u64) {
        self.varint(key);
        self.padded(value.to_le_bytes(), size_of::<u64>() as u8);
    }

    /// Starts a nested message, and leaves one byte for its length.
    #[inline(always)]
    pub fn open(&mut self, key: u64) -> OpenMessage {
        self.number(key, 0);
        OpenMessage { contents_start: self.start + usize::from(self.length) }
    }

    /// Writes a whole nested message of one or two numbers, whose length therefore fits one byte.
    #[inline(always)]
    pub fn message(&mut self, key: u64, write: impl FnOnce(&mut Self)) {
        self.varint(key);
        let length_field = self.length;
        self.length += 1;
        write(self);
        self.room[usize::from(length_field)] = self.length - length_field - 1;
    }

    #[inline(always)]
    fn varint(&mut self, value: u64) {
        if value < TWO_BYTE_LIMIT {
            // There is no branch on the length, which is as good as random for times.
            let has_second_byte = value >= ONE_BYTE_LIMIT;
            let first = (value % ONE_BYTE_LIMIT) as u16 | (u16::from(has_second_byte) << VARINT_BITS);
            let second = value as u16 >> VARINT_BITS;
            self.padded((first | (second << u8::BITS)).to_le_bytes(), 1 + u8::from(has_second_byte));
        } else {
            self.length += write_long_varint(&mut self.room[usize::from(self.length)..], value);
        }
    }

    #[inline(always)]
    fn padded<const N: usize>(&mut self, bytes: [u8; N], length: u8) {
        self.room[usize::from(self.length)..][..N].copy_from_slice(&bytes);
        self.length += length;
    }
}

/// Returns how many bytes it wrote.
#[cold]
#[inline(never)]
fn write_long_varint(mut room: &mut [u8], value: u64) -> u8 {
    prost::encoding::encode_varint(value, &mut room);
    prost::encoding::encoded_len_varint(value) as u8
}

#[cold]
fn grow(buffer: &mut Vec<u8>, needed: usize) {
    const SMALLEST_STEP: usize = 256;
    buffer.resize(needed + needed / 2 + SMALLEST_STEP, 0);
}

/// Moves a message's contents to make room for a length of several bytes. Returns by how many bytes they moved.
#[cold]
fn widen_length(buffer: &mut Vec<u8>, contents_start: usize, length: usize) -> usize {
    let shift = prost::length_delimiter_len(length) - 1;
    let contents_end = contents_start + length;
    if contents_end + shift > buffer.len() {
        grow(buffer, contents_end + shift);
    }
    buffer.copy_within(contents_start..contents_end, contents_start + shift);
    let mut length_field = &mut buffer[contents_start - 1..];
    prost::encoding::encode_varint(length as u64, &mut length_field);
    shift
}

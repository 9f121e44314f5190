//! Little-endian fields at fixed offsets. Older versions of a chunk are shorter, so any field may be missing.

pub(super) trait Fields {
    fn array<const N: usize>(&self, offset: u64) -> Option<[u8; N]>;
    /// Up to `length` bytes of text, which ends at the first zero.
    fn text(&self, offset: u64, length: u64) -> Option<String>;

    fn u32(&self, offset: u64) -> Option<u32> {
        self.array(offset).map(u32::from_le_bytes)
    }

    /// A 32-bit size, count or offset.
    fn size(&self, offset: u64) -> Option<u64> {
        self.u32(offset).map(u64::from)
    }

    fn u64(&self, offset: u64) -> Option<u64> {
        self.array(offset).map(u64::from_le_bytes)
    }

    fn u128(&self, offset: u64) -> Option<u128> {
        self.array(offset).map(u128::from_le_bytes)
    }
}

impl Fields for [u8] {
    fn array<const N: usize>(&self, offset: u64) -> Option<[u8; N]> {
        self.get(offset.try_into().ok()?..)?.first_chunk().copied()
    }

    fn text(&self, offset: u64, length: u64) -> Option<String> {
        let rest = self.get(offset.try_into().ok()?..)?;
        let text = rest[..rest.len().min(length.min(1024) as usize)].split(|&byte| byte == 0).next()?;
        Some(crate::printable(String::from_utf8_lossy(text).trim())).filter(|text| !text.is_empty())
    }
}

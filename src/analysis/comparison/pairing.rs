//! Decides which kernels of two runs are versions of each other.

use super::version::KernelVersion;

/// For each kernel of `before`, the position of its partner in `after`.
///
/// All full names are tried before any short one, so that an instance of a template finds the same instance. Namesakes go by
/// their captures' names, or else by their order. If one kernel is then left on each side, it was renamed or has no name.
pub(super) fn partners(before: &[KernelVersion], after: &[KernelVersion]) -> Vec<Option<usize>> {
    let mut partners = vec![None; before.len()];
    let mut free: Vec<_> = (0..after.len()).collect();
    let rules: [fn(&KernelVersion, &KernelVersion) -> bool; 3] = [
        |old, new| old.name == new.name && old.full_name == new.full_name && old.capture == new.capture,
        |old, new| old.full_name.is_some() && old.full_name == new.full_name,
        |old, new| old.name == new.name,
    ];
    for are_partners in rules {
        for (old, partner) in before.iter().zip(&mut partners).filter(|(_, partner)| partner.is_none()) {
            *partner = free.iter().position(|&new| are_partners(old, &after[new])).map(|found| free.remove(found));
        }
    }

    let mut single: Vec<_> = partners.iter_mut().filter(|partner| partner.is_none()).collect();
    if let ([partner], &[new]) = (&mut single[..], &free[..]) {
        **partner = Some(new);
    }
    partners
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paired(before: &[&str], after: &[&str]) -> Vec<Option<usize>> {
        let kernel = |full_name: &&str| KernelVersion {
            name: full_name.split('<').next().unwrap().into(),
            full_name: Some(full_name.to_string()),
            ..KernelVersion::default()
        };
        partners(&Vec::from_iter(before.iter().map(kernel)), &Vec::from_iter(after.iter().map(kernel)))
    }

    #[test]
    fn full_names_come_before_short_ones() {
        assert_eq!(paired(&["gemm<64>", "gemm<128>"], &["gemm<128>", "gemm<256>"]), [Some(1), Some(0)]);
    }

    #[test]
    fn strangers_are_paired_only_if_they_are_the_last_two() {
        assert_eq!(paired(&["a", "b"], &["c", "a"]), [Some(1), Some(0)]);
        assert_eq!(paired(&["a", "b"], &["c"]), [None, None]);
    }
}

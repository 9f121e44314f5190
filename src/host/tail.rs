//! Appends to a list in a tight loop.
#![allow(unsafe_code)]

use super::prefetch::prefetch_after;

/// The room that a list has after its items, which they take up when this is dropped.
///
/// A [`Vec`] keeps its length in memory, and each push waits for the one before it. This can stay in registers.
pub(crate) struct Tail<'a, T> {
    list: &'a mut Vec<T>,
    /// Where the next item goes. All places of the list before it hold one.
    next: *mut T,
    /// Where the list's room ends.
    end: *mut T,
}

impl<'a, T> Tail<'a, T> {
    #[inline(always)]
    pub fn of(list: &'a mut Vec<T>) -> Self {
        const { assert!(size_of::<T>() > 0, "places are told apart by their addresses") };
        let first = list.as_mut_ptr();
        Self { next: first.wrapping_add(list.len()), end: first.wrapping_add(list.capacity()), list }
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.next == self.end
    }

    #[inline(always)]
    pub fn has_room_for_two(&self) -> bool {
        !self.is_full() && self.next.wrapping_add(1) != self.end
    }

    /// As [`push_and_prefetch`](super::push_and_prefetch), but there must be room.
    #[inline(always)]
    pub fn push(&mut self, item: T) {
        assert!(!self.is_full(), "the caller has asked for room");
        // SAFETY: the place lies within the list's capacity, which cannot change while the list is borrowed.
        unsafe { self.next.write(item) };
        prefetch_after(self.next);
        self.next = self.next.wrapping_add(1);
    }
}

impl<T> Drop for Tail<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: `next` lies within the list's capacity, and all places before it hold an item.
        unsafe { self.list.set_len(self.next.offset_from_unsigned(self.list.as_ptr())) };
    }
}

#[cfg(test)]
mod tests {
    use super::Tail;

    #[test]
    fn it_fills_the_room_that_a_list_has() {
        let mut list = Vec::with_capacity(8);
        list.push(0);
        let room = list.capacity();
        let mut tail = Tail::of(&mut list);
        for item in 1..room {
            assert!(!tail.is_full());
            assert_eq!(tail.has_room_for_two(), item + 1 < room);
            tail.push(item);
        }
        assert!(tail.is_full() && !tail.has_room_for_two());
        drop(tail);
        assert_eq!(list, Vec::from_iter(0..room));
    }

    #[test]
    #[should_panic = "the caller has asked for room"]
    fn it_never_writes_past_that_room() {
        Tail::of(&mut Vec::new()).push(1);
    }
}

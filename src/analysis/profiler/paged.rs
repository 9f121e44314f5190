//! A table by site index. A kernel uses only a small part of a capture's indices, so memory is taken a page at a time.

const PAGE: usize = 256;

pub(super) struct Paged<T> {
    pages: Vec<Option<Box<[T; PAGE]>>>,
}

impl<T> Default for Paged<T> {
    fn default() -> Self {
        Self { pages: Vec::new() }
    }
}

impl<T: Default> Paged<T> {
    /// Lets `change` change the value at `index`, which is the default until then.
    #[inline(always)]
    pub fn change<R>(&mut self, index: usize, change: impl FnOnce(&mut T) -> R) -> R {
        let page = match self.pages.get_mut(index / PAGE) {
            Some(Some(page)) => page,
            _ => self.add_page(index / PAGE),
        };
        change(&mut page[index % PAGE])
    }

    #[cold]
    #[inline(never)]
    fn add_page(&mut self, number: usize) -> &mut Box<[T; PAGE]> {
        self.pages.resize_with(self.pages.len().max(number + 1), || None);
        self.pages[number].insert(Box::new(std::array::from_fn(|_| T::default())))
    }

    pub fn get(&self, index: usize) -> Option<&T> {
        Some(&self.pages.get(index / PAGE)?.as_ref()?[index % PAGE])
    }

    /// The indices and values of all pages that are in use.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &T)> {
        let pages = self.pages.iter().enumerate().filter_map(|(number, page)| Some((number, page.as_ref()?)));
        pages.flat_map(|(number, page)| (number * PAGE..).zip(page.iter()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_pages_that_are_written_take_room() {
        let mut table = Paged::<u8>::default();
        table.change(100_000, |value| *value = 7);
        table.change(3, |value| *value = 1);
        assert_eq!(Vec::from_iter(table.iter().filter(|(_, value)| **value > 0)), [(3, &1), (100_000, &7)]);
        assert_eq!((table.iter().count(), table.get(4), table.get(5000)), (2 * PAGE, Some(&0), None));
    }
}

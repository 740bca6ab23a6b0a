//! Tables that depend only on a length.

use tsrust_core::Error;

/// Keeps the table of every length below `KEPT`, and that of the latest longer one: long series
/// take so much longer than their tables that more would not pay.
pub(crate) struct LengthCache<T, const KEPT: usize> {
    slots: Vec<Option<(usize, T)>>,
}

impl<T, const KEPT: usize> Default for LengthCache<T, KEPT> {
    fn default() -> Self {
        Self { slots: Vec::new() }
    }
}

impl<T, const KEPT: usize> LengthCache<T, KEPT> {
    #[inline(always)]
    pub fn get(
        &mut self,
        length: usize,
        build: impl FnOnce(usize) -> Result<T, Error>,
    ) -> Result<&T, Error> {
        let slot = length.min(KEPT);
        if slot >= self.slots.len() {
            self.slots.resize_with(slot + 1, || None);
        }
        self.slots[slot].take_if(|(kept, _)| *kept != length);
        match &mut self.slots[slot] {
            Some((_, table)) => Ok(table),
            empty => Ok(&empty.insert((length, build(length)?)).1),
        }
    }
}

use std::mem::MaybeUninit;

use super::LaunchError;

/// A `Vec` on the stack, so that a launch allocates nothing. Aligned for any kernel argument.
#[repr(C, align(16))]
pub(super) struct InlineVec<T: Copy, const CAPACITY: usize> {
    items: [MaybeUninit<T>; CAPACITY],
    len: usize,
}

impl<T: Copy, const CAPACITY: usize> InlineVec<T, CAPACITY> {
    #[inline]
    pub(super) fn new() -> Self {
        Self {
            items: [const { MaybeUninit::uninit() }; CAPACITY],
            len: 0,
        }
    }

    #[inline]
    pub(super) fn extend(&mut self, items: &[T]) -> Result<(), LaunchError> {
        let Some(room) = self.items[self.len..].get_mut(..items.len()) else {
            return Err(LaunchError::TooManyArguments);
        };
        room.write_copy_of_slice(items);
        self.len += items.len();
        Ok(())
    }

    #[inline]
    pub(super) fn as_slice(&self) -> &[T] {
        // SAFETY: `extend` has written the first `len` items.
        unsafe { self.items[..self.len].assume_init_ref() }
    }

    #[inline]
    pub(super) fn as_mut_slice(&mut self) -> &mut [T] {
        // SAFETY: as in `as_slice`.
        unsafe { self.items[..self.len].assume_init_mut() }
    }
}

impl<const CAPACITY: usize> InlineVec<u8, CAPACITY> {
    /// Appends zeros until it has `len` bytes.
    #[inline]
    pub(super) fn pad_to(&mut self, len: usize) -> Result<(), LaunchError> {
        if len > self.len {
            let Some(room) = self.items.get_mut(self.len..len) else {
                return Err(LaunchError::TooManyArguments);
            };
            room.fill(MaybeUninit::new(0));
            self.len = len;
        }
        Ok(())
    }

    /// Appends `bytes` at the next multiple of `align`, or of 16 if that is less.
    #[inline]
    pub(super) fn push_aligned(&mut self, bytes: &[u8], align: usize) -> Result<(), LaunchError> {
        let padding = self.len.wrapping_neg() % align.min(16);
        if padding != 0 && !bytes.is_empty() {
            self.extend(&[0; 16][..padding])?;
        }
        self.extend(bytes)
    }
}

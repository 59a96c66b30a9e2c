//! Atomic operations.
//!
//! All are relaxed, as HIP's are: they order no other access. [`release`] and [`acquire`] do.
//!
//! ```
//! # use redwave_device::prelude::*;
//! # redwave_device::kernels!(@unbuilt);
//! #[kernel]
//! pub fn count_bytes(bytes: &[u8], counts: Atomics<u32>) {
//!     for i in grid::stride(bytes.len()) {
//!         counts[usize::from(bytes[i])].fetch_add(1);
//!     }
//! }
//! # fn main() {}
//! ```

use core::{cell::UnsafeCell, marker::PhantomData, ops::Deref};

use bytemuck::Pod;

use crate::sys;

/// The threads among which an operation is atomic.
pub trait Scope: sealed::Scope + 'static {}

/// The scope of one block. Only [shared memory](crate::shared) has it.
#[derive(Debug)]
pub enum Block {}

/// The scope of one GPU. The launcher takes only that GPU's own memory for it, which is what
/// lets float operations use the hardware's instructions.
#[derive(Debug)]
pub enum Device {}

/// The scope of all GPUs and the host. It works on pinned memory and a peer's memory too.
#[derive(Debug)]
pub enum System {}

macro_rules! scopes {
    ($($scope:ident),*) => {$(
        impl Scope for $scope {}
        impl sealed::Scope for $scope {
            const NUMBER: u32 = redwave_abi::AtomicScope::$scope as u32;
        }
    )*};
}

scopes!(Block, Device, System);

/// Orders this thread's earlier accesses before its later atomic writes, for the threads of `S`.
#[doc(alias = "__threadfence")]
pub fn release<S: Scope>() {
    sys::release_fence(S::NUMBER);
}

/// Orders this thread's earlier atomic reads before its later accesses, for the threads of `S`.
pub fn acquire<S: Scope>() {
    sys::acquire_fence(S::NUMBER);
}

/// A kernel parameter: a slice in which any thread may update any element.
#[derive(Debug)]
pub struct Atomics<'a, T, S = Device>(pub(crate) &'a [Atomic<T, S>]);

impl<T, S> Clone for Atomics<'_, T, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, S> Copy for Atomics<'_, T, S> {}

impl<T, S> Deref for Atomics<'_, T, S> {
    type Target = [Atomic<T, S>];

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

/// One value that the threads of scope `S` update. Each `fetch_` method returns the old value.
#[derive(Debug)]
#[repr(transparent)]
pub struct Atomic<T, S = Device>(UnsafeCell<T>, PhantomData<S>);

/// A type with atomic operations: a 32- or 64-bit integer or float.
pub trait Element: Pod + sealed::Element {}

/// An [`Element`] with bitwise operations.
pub trait Integer: Element + sealed::Integer {}

macro_rules! methods {
    ($($(#[$doc:meta])* $method:ident => $operation:ident,)*) => {$(
        $(#[$doc])*
        pub fn $method(&self, value: T) -> T {
            // SAFETY: `self` is a live cell that only atomic operations of this scope reach.
            unsafe { T::$operation(self.0.get(), value, S::NUMBER) }
        }
    )*};
}

impl<T: Element, S: Scope> Atomic<T, S> {
    /// Reads the value.
    pub fn load(&self) -> T {
        // SAFETY: `self` is a live cell that only atomic operations of this scope reach.
        unsafe { T::load(self.0.get(), S::NUMBER) }
    }

    /// Writes the value.
    pub fn store(&self, value: T) {
        // SAFETY: as for `load`.
        unsafe { T::store(self.0.get(), value, S::NUMBER) }
    }

    /// Writes `new` if the value has the bits of `current`. Either way it returns the old value.
    #[doc(alias = "atomicCAS")]
    pub fn compare_exchange(&self, current: T, new: T) -> Result<T, T> {
        // SAFETY: as for `load`.
        let old = unsafe { T::compare_exchange(self.0.get(), current, new, S::NUMBER) };
        if T::same_bits(old, current) {
            Ok(old)
        } else {
            Err(old)
        }
    }

    methods! {
        /// Writes the value, and returns the old one.
        swap => swap,
        /// Adds. Integers wrap. The hardware's `f32` instruction may treat a subnormal as zero.
        #[doc(alias = "atomicAdd")]
        fetch_add => add,
        /// Subtracts, in the way that [`fetch_add`](Self::fetch_add) adds.
        fetch_sub => sub,
        /// Keeps the lesser value.
        fetch_min => min,
        /// Keeps the greater value.
        fetch_max => max,
    }
}

impl<T: Integer, S: Scope> Atomic<T, S> {
    methods! {
        /// Bitwise and.
        fetch_and => and,
        /// Bitwise or.
        fetch_or => or,
        /// Bitwise exclusive or.
        fetch_xor => xor,
    }
}

pub(crate) mod sealed;

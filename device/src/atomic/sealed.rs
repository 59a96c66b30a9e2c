//! The atomic primitives, per type. As in `sys`, the builder defines them on a GPU.
//!
//! Every function needs `cell` to be valid, and reached by no access but an atomic one of `scope`.

pub trait Scope {
    const NUMBER: u32;
}

pub trait Element: Sized {
    fn same_bits(left: Self, right: Self) -> bool;
    unsafe fn load(cell: *mut Self, scope: u32) -> Self;
    unsafe fn store(cell: *mut Self, value: Self, scope: u32);
    unsafe fn compare_exchange(cell: *mut Self, current: Self, new: Self, scope: u32) -> Self;
    unsafe fn swap(cell: *mut Self, value: Self, scope: u32) -> Self;
    unsafe fn add(cell: *mut Self, value: Self, scope: u32) -> Self;
    unsafe fn sub(cell: *mut Self, value: Self, scope: u32) -> Self;
    unsafe fn min(cell: *mut Self, value: Self, scope: u32) -> Self;
    unsafe fn max(cell: *mut Self, value: Self, scope: u32) -> Self;
}

pub trait Integer: Sized {
    unsafe fn and(cell: *mut Self, value: Self, scope: u32) -> Self;
    unsafe fn or(cell: *mut Self, value: Self, scope: u32) -> Self;
    unsafe fn xor(cell: *mut Self, value: Self, scope: u32) -> Self;
}

/// Defines primitives. The host, with its one thread, computes the cell's next value from `$old`.
macro_rules! primitives {
    ($type:ident, $old:ident: $($name:ident($($operand:ident),*) -> $result:ty = $next:expr => $returned:expr;)*) => {$(
        unsafe fn $name(cell: *mut Self, $($operand: Self,)* _scope: u32) -> $result {
            #[cfg(gpu)]
            {
                unsafe extern "C" {
                    #[link_name = concat!(redwave_abi::symbol!(prefix), "atomic_", stringify!($name), "_", stringify!($type))]
                    fn primitive(cell: *mut $type, $($operand: $type,)* scope: u32) -> $result;
                }
                // SAFETY: the primitive needs what this function does.
                unsafe { primitive(cell, $($operand,)* _scope) }
            }
            #[cfg(not(gpu))]
            // SAFETY: the cell is valid, and `Atomic` is not `Sync`.
            unsafe {
                let $old = cell.read();
                cell.write($next);
                $returned
            }
        }
    )*};
}

macro_rules! elements {
    ($($type:ident: $add:expr, $sub:expr;)*) => {$(
        impl super::Element for $type {}
        impl Element for $type {
            fn same_bits(left: Self, right: Self) -> bool {
                left.to_ne_bytes() == right.to_ne_bytes()
            }

            primitives! { $type, _old:
                load() -> $type = _old => _old;
                store(value) -> () = value => {};
                compare_exchange(current, new) -> $type = if Self::same_bits(_old, current) { new } else { _old } => _old;
                swap(value) -> $type = value => _old;
                add(value) -> $type = $add(_old, value) => _old;
                sub(value) -> $type = $sub(_old, value) => _old;
                min(value) -> $type = _old.min(value) => _old;
                max(value) -> $type = _old.max(value) => _old;
            }
        }
    )*};
}

macro_rules! integers {
    ($($type:ident)*) => {$(
        elements!($type: $type::wrapping_add, $type::wrapping_sub;);
        impl super::Integer for $type {}
        impl Integer for $type {
            primitives! { $type, old:
                and(value) -> $type = old & value => old;
                or(value) -> $type = old | value => old;
                xor(value) -> $type = old ^ value => old;
            }
        }
    )*};
}

integers!(u32 i32 u64 i64);
elements! {
    f32: core::ops::Add::add, core::ops::Sub::sub;
    f64: core::ops::Add::add, core::ops::Sub::sub;
}

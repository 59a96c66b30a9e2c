//! The panic handler, and stand-ins for those of `core`'s panics that format values.
//!
//! The builder sends calls of the function named in each symbol to its stand-in, which must have
//! the same signature. These functions are private to `core`, so the builder checks that
//! [`reach_originals`] still leads to each.

use core::{
    fmt::{self, Debug},
    mem,
    panic::{Location, PanicInfo},
    ptr,
};

use redwave_abi::{ControlBlock, SiteText, ValueType, symbol};

use super::mailbox::{control, site};

unsafe extern "C" {
    /// Records the panic and ends the wave. The builder gives it its body last of all.
    #[link_name = symbol!(panic)]
    safe fn end_wave(
        control: *mut ControlBlock,
        site: u64,
        first: u64,
        second: u64,
        third: u64,
    ) -> !;
}

fn fail_with_message(location: &Location<'_>, message: &str) -> ! {
    end_wave(
        control(),
        site(location, SiteText::Message, message.as_bytes(), 0),
        0,
        0,
        0,
    )
}

#[track_caller]
fn fail_with_values<const N: usize>(kind: SiteText, format: &str, values: [usize; N]) -> ! {
    let types = const {
        let (mut types, mut index) = (0, 0);
        while index < N {
            types |= ValueType::Usize.packed_at(index);
            index += 1;
        }
        types
    };
    let site = site(Location::caller(), kind, format.as_bytes(), types);
    let value = |index: usize| values.get(index).map_or(0, |&value| value as u64);
    end_wave(control(), site, value(0), value(1), value(2))
}

fn fail_with_arguments(location: &Location<'_>, arguments: fmt::Arguments<'_>) -> ! {
    if let Some(message) = arguments.as_str() {
        fail_with_message(location, message);
    }
    // SAFETY: on the pinned toolchain these are two pointers, the template's first. It is never
    // followed here, and the builder reads it only as far as its constant goes.
    let [template, _] = unsafe { mem::transmute::<fmt::Arguments<'_>, [*const u8; 2]>(arguments) };
    end_wave(
        control(),
        site(
            location,
            SiteText::Template,
            ptr::slice_from_raw_parts(template, 0),
            0,
        ),
        0,
        0,
        0,
    )
}

#[panic_handler]
fn handler(info: &PanicInfo<'_>) -> ! {
    fail_with_message(
        info.location().unwrap_or(Location::caller()),
        info.message().as_str().unwrap_or("panic"),
    )
}

#[unsafe(export_name = concat!(symbol!(stand_in), "core::panicking::panic_fmt"))]
#[track_caller]
fn panic_fmt(arguments: fmt::Arguments<'_>) -> ! {
    fail_with_arguments(Location::caller(), arguments)
}

#[unsafe(export_name = concat!(symbol!(stand_in), "core::panicking::panic_bounds_check"))]
#[track_caller]
pub(crate) fn out_of_bounds(index: usize, len: usize) -> ! {
    fail_with_values(
        SiteText::BoundsFormat,
        "index out of bounds: the len is {} but the index is {}",
        [len, index],
    )
}

#[unsafe(export_name = concat!(symbol!(stand_in), "core::slice::index::slice_index_fail"))]
#[track_caller]
fn slice_index_fail(start: usize, end: usize, len: usize) -> ! {
    fail_with_values(
        SiteText::PanicFormat,
        "range from {} to {} is out of bounds for a slice of length {}",
        [start, end, len],
    )
}

#[unsafe(export_name = concat!(symbol!(stand_in), "core::option::expect_failed"))]
#[track_caller]
fn expect_failed(message: &str) -> ! {
    fail_with_message(Location::caller(), message)
}

#[unsafe(export_name = concat!(symbol!(stand_in), "core::result::unwrap_failed"))]
#[track_caller]
fn unwrap_failed(message: &str, _error: &dyn Debug) -> ! {
    fail_with_message(Location::caller(), message)
}

#[unsafe(export_name = concat!(symbol!(stand_in), "core::panicking::assert_failed_inner"))]
#[track_caller]
fn assert_failed(
    kind: u8,
    _left: &dyn Debug,
    _right: &dyn Debug,
    message: Option<fmt::Arguments<'_>>,
) -> ! {
    match (message, kind) {
        (Some(message), _) => fail_with_arguments(Location::caller(), message),
        (None, 0) => fail_with_message(Location::caller(), "assertion `left == right` failed"),
        (None, 1) => fail_with_message(Location::caller(), "assertion `left != right` failed"),
        (None, _) => fail_with_message(Location::caller(), "assertion `left matches right` failed"),
    }
}

/// Uses each of those functions of `core` as a kernel would, since bitcode holds only the ones that
/// are used. Nothing calls this, and the builder drops it after its check.
#[unsafe(export_name = concat!(symbol!(prefix), "reach_originals"))]
fn reach_originals(bytes: &[u8], index: usize, option: Option<()>, result: Result<(), ()>) -> u8 {
    assert_eq!(bytes.is_empty(), option.is_none());
    option.expect("");
    result.expect("");
    bytes[index..][index]
}

/// Ends a failed convergence check, whose site the builder made.
#[unsafe(export_name = symbol!(convergence_panic))]
extern "C" fn convergence_panic(site: u64) -> ! {
    end_wave(control(), site, 0, 0, 0)
}

/// A trap would end the whole process on ROCm 6 and older.
#[unsafe(export_name = concat!(symbol!(stand_in), "llvm.trap"))]
extern "C" fn trap() -> ! {
    fail_with_message(Location::caller(), "aborted")
}

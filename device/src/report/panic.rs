//! The panic handler, and stand-ins for those of `core`'s panics that format values.
//!
//! The builder sends calls of the function named in each symbol to its stand-in, which must have
//! the same signature. These functions are private to `core`, so the builder checks that
//! [`reach_originals`] still leads to each.

use core::{
    fmt, mem,
    panic::{Location, PanicInfo},
    ptr,
};

use redwave_abi::{ControlBlock, SiteText, ValueType, symbol};

use super::mailbox::{control, site, site_with};

unsafe extern "C" {
    /// Records the panic and ends the wave. The builder gives it its body last of all.
    #[link_name = symbol!(panic)]
    safe fn end_wave(
        control: *mut ControlBlock,
        site: u64,
        first: u64,
        second: u64,
        third: u64,
        fourth: u64,
        fifth: u64,
        sixth: u64,
        seventh: u64,
        eighth: u64,
    ) -> !;
}

fn fail(site: u64, [first, second, third]: [u64; 3]) -> ! {
    end_wave(control(), site, first, second, third, 0, 0, 0, 0, 0)
}

fn fail_with_message(location: &Location<'_>, message: &str) -> ! {
    fail(
        site(location, SiteText::Message, message.as_bytes(), 0),
        [0; 3],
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
    fail(site, [value(0), value(1), value(2)])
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
    if let Some(message) = arguments.as_str() {
        fail_with_message(Location::caller(), message);
    }
    // SAFETY: on the pinned toolchain these are two pointers, the template's first. Neither is
    // followed here. The builder reads the template, and fills in the values that it shows.
    let [template, arguments] =
        unsafe { mem::transmute::<fmt::Arguments<'_>, [*const u8; 2]>(arguments) };
    let template = ptr::slice_from_raw_parts(template, 0);
    fail(
        site_with(
            Location::caller(),
            SiteText::Template,
            template,
            0,
            arguments,
        ),
        [0; 3],
    )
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

/// `core`'s own quotes the text, and slices it again to do so.
#[unsafe(export_name = concat!(symbol!(stand_in), "core::str::slice_error_fail"))]
#[track_caller]
fn slice_error_fail(text: &str, start: usize, end: usize) -> ! {
    fail_with_values(
        SiteText::PanicFormat,
        "range from {} to {} is out of bounds or splits a character, in a string of {} bytes",
        [start, end, text.len()],
    )
}

/// Uses each of those functions of `core` as a kernel would, since bitcode holds only the ones that
/// are used. Nothing calls this, and the builder drops it after its check.
#[unsafe(export_name = concat!(symbol!(prefix), "reach_originals"))]
fn reach_originals(text: &str, index: usize) -> u8 {
    assert!(index > 0, "{index}");
    let rest = &text[index..];
    rest.as_bytes()[index..][index]
}

/// Ends a failed check whose site the builder made.
#[unsafe(export_name = symbol!(panic_at))]
extern "C" fn panic_at(site: u64) -> ! {
    fail(site, [0; 3])
}

/// A trap would end the whole process on ROCm 6 and older.
#[unsafe(export_name = concat!(symbol!(stand_in), "llvm.trap"))]
extern "C" fn trap() -> ! {
    fail_with_message(Location::caller(), "aborted")
}

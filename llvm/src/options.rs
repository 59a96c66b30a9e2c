//! The settings that LLVM takes only as a command line, and keeps for the whole process.

use std::{
    ffi::{c_char, c_int, c_void},
    ptr,
};

use crate::{
    Error, Llvm,
    ffi::{StringRef, c_string},
};

/// `llvm::cl::ParseCommandLineOptions`. The C API's wrapper throws away its result, so an option
/// that a new LLVM has renamed would be ignored in silence.
const PARSE: &[u8] = b"_ZN4llvm2cl23ParseCommandLineOptionsEiPKPKcNS_9StringRefEPNS_11raw_ostreamEPNS_3vfs10FileSystemES2_b";
/// `llvm::nulls`, a stream that discards what it is given.
const NULL_STREAM: &[u8] = b"_ZN4llvm5nullsEv";

type Parse = unsafe extern "C" fn(
    count: c_int,
    arguments: *const *const c_char,
    overview: StringRef,
    errors: *mut c_void,
    file_system: *mut c_void,
    variable: *const c_char,
    needs_two_dashes: bool,
) -> bool;
type NullStream = unsafe extern "C" fn() -> *mut c_void;

/// The options that are in force.
#[derive(Default)]
pub(crate) struct Options {
    given: Vec<String>,
    refused: Option<String>,
}

impl Llvm {
    /// Sets options such as `-enable-pre=false`, and checks that LLVM accepts each.
    ///
    /// LLVM reads them without a lock, so they are set once, before any module or target machine
    /// exists. A later call succeeds only if it asks for the same.
    pub fn set_options(&self, options: &[&str]) -> Result<(), Error> {
        // SAFETY: a C++ symbol spells out its parameters, and these types follow them.
        let (parse, null_stream) = unsafe {
            (
                self.library.get::<Parse>(PARSE)?,
                self.library.get::<NullStream>(NULL_STREAM)?,
            )
        };
        let is_accepted = |option: &str| {
            let option = c_string(option);
            let arguments = [c"redwave".as_ptr(), option.as_ptr()];
            // SAFETY: the strings outlive the call, and the last two pointers may be null. Given a
            // stream for errors, it returns instead of ending the process. It runs only inside
            // `get_or_init`, for which everything that reads an option waits.
            unsafe {
                parse(
                    arguments.len() as c_int,
                    arguments.as_ptr(),
                    StringRef::EMPTY,
                    null_stream(),
                    ptr::null_mut(),
                    ptr::null(),
                    false,
                )
            }
        };
        let set = self.options.get_or_init(|| Options {
            given: options.iter().map(|&option| option.to_owned()).collect(),
            refused: (options.iter().find(|option| !is_accepted(option))).map(|&it| it.to_owned()),
        });
        match &set.refused {
            _ if set.given != options => Err(Error::OptionsFrozen),
            Some(option) => Err(Error::OptionRefused(option.clone())),
            None => Ok(()),
        }
    }

    /// Waits for any options to be set, and keeps them from changing. It precedes whatever reads them.
    pub(crate) fn freeze_options(&self) {
        self.options.get_or_init(Options::default);
    }
}

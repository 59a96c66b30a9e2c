use std::ffi::c_void;
use std::fmt;
use std::path::Path;

use crate::{Error, Result};

type Lookup = dyn Fn(&str) -> Option<*const c_void> + Send + Sync;

/// Somewhere to look C functions up by name: a shared library, the simulator, or a stand-in.
pub struct Library {
    name: String,
    lookup: Box<Lookup>,
}

impl Library {
    /// Opens the first of `candidates` that loads. It is never unloaded, since a GPU runtime keeps threads.
    ///
    /// # Errors
    /// [`Error::LibraryNotFound`], with the reason for each candidate.
    ///
    /// # Safety
    /// The library's initialisers run, and its HIP or CUDA functions must behave as documented.
    pub unsafe fn open(candidates: &[impl AsRef<Path>]) -> Result<Self> {
        let mut tried = Vec::new();
        for path in candidates.iter().map(AsRef::as_ref) {
            // SAFETY: the caller vouches for the library.
            match unsafe { libloading::Library::new(path) } {
                Ok(library) => return Ok(Self::loaded(path.display().to_string(), library)),
                Err(error) => tried.push((path.to_owned(), error.to_string())),
            }
        }
        Err(Error::LibraryNotFound { tried })
    }

    /// A library called `name` whose symbols come from `lookup`, which works like `dlsym`.
    ///
    /// # Safety
    /// Each address must stay valid for ever, and have the type and behaviour documented for its name.
    pub unsafe fn from_lookup(
        name: impl Into<String>,
        lookup: impl Fn(&str) -> Option<*const c_void> + Send + Sync + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            lookup: Box::new(lookup),
        }
    }

    pub(crate) fn loaded(name: String, library: libloading::Library) -> Self {
        let library: &'static libloading::Library = Box::leak(Box::new(library));
        let lookup = move |symbol: &str| {
            // SAFETY: the symbol is only read as an address.
            unsafe { library.get::<*const c_void>(symbol.as_bytes()) }
                .ok()
                .map(|address| *address)
        };
        Self {
            name,
            lookup: Box::new(lookup),
        }
    }

    /// The path or name that the library was opened by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The address of any symbol.
    pub fn symbol(&self, name: &str) -> Option<*const c_void> {
        (self.lookup)(name).filter(|address| !address.is_null())
    }

    pub(super) fn require(&self, symbol: &'static str) -> Result<*const c_void> {
        self.symbol(symbol).ok_or_else(|| Error::MissingSymbol {
            library: self.name.clone(),
            symbol,
        })
    }
}

impl fmt::Debug for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Library").field(&self.name).finish()
    }
}

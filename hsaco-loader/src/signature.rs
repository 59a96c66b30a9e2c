//! Redwave's own description of an image's kernels: their parameters, and the places where they panic or print.
//!
//! `docs/abi.md` specifies the format.
//!
//! ```
//! use hsaco_loader::signature::{Parameter, ParameterKind, Signature, Signatures};
//!
//! let x = Parameter::new("x", ParameterKind::Output, 4, 4);
//! let scale = Signature::new("scale", 1234, vec![256], false, vec![x]);
//! let offsets: Vec<_> = scale.arguments().iter().map(|argument| argument.offset).collect();
//! assert_eq!(offsets, [0, 8, 16]);
//!
//! let signatures = Signatures::new(vec![scale], vec![]);
//! assert_eq!(Signatures::from_json(&signatures.to_json())?, signatures);
//! # Ok::<(), hsaco_loader::Error>(())
//! ```

mod layout;
mod render;
mod site;
mod variant;

use std::borrow::Cow;
use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::{Error, Result, limits};

pub use layout::{ArgumentRole, ArgumentSlot};
pub use redwave_abi::{MAX_ARGUMENT_BYTES, ParameterKind, SiteKind, ValueType};
pub use site::Site;
pub use variant::{
    Precondition, Step, StepIndex, VARIANT_SUFFIX, Variant, VariantLaunch, kernel_name,
};

/// The section of a code object that holds the signature data.
pub const SECTION: &str = ".redwave.signatures";
/// The start of the line of PTX that holds the signature data.
pub const PTX_PREFIX: &str = "// redwave.signatures ";
/// The version that this release writes, and the latest that it reads.
pub const VERSION: u64 = 2;

/// The signature data of one image.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signatures {
    /// One signature per kernel.
    pub kernels: Vec<Signature>,
    /// Each place that can panic or print.
    pub sites: Vec<Site>,
}

/// What a launcher must know of one kernel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Signature {
    /// The kernel's name in the image.
    pub name: String,
    /// A hash of the kernel function's source.
    pub fingerprint: u64,
    /// The declared block size, with one to three axes, or empty.
    pub block: Vec<u32>,
    /// Whether the kernel can call `println!`.
    pub prints: bool,
    /// The kernel function's parameters, in order.
    pub parameters: Vec<Parameter>,
    /// Faster code for the launches that allow it. A launcher may ignore it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variant: Option<Variant>,
    /// If its function's name is also that of a kernel in another module, what tells `#[kernel]` the name to use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub renaming: Option<String>,
}

/// One parameter of a kernel function.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name in the source.
    pub name: String,
    /// How it is passed.
    pub kind: ParameterKind,
    /// The size of the value or of one element. For [`ParameterKind::Shared`], of the whole array.
    pub size: u32,
    /// The alignment of the value or of one element.
    pub align: u32,
}

/// The only serialised form of [`Signatures`], so that none is stored without its version or read without validation.
#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    version: u64,
    kernels: Cow<'a, [Signature]>,
    sites: Cow<'a, [Site]>,
}

#[derive(Deserialize)]
struct VersionOnly {
    version: u64,
}

impl Signatures {
    /// Collects an image's signatures and sites.
    pub fn new(kernels: Vec<Signature>, sites: Vec<Site>) -> Self {
        Self { kernels, sites }
    }

    /// The signature of the kernel with this name.
    pub fn kernel(&self, name: &str) -> Option<&Signature> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }

    /// The signature of the entry point with this symbol, which is a kernel's or its variant's.
    pub fn of_symbol(&self, symbol: &str) -> Option<Cow<'_, Signature>> {
        let of_variant = || self.kernel(kernel_name(symbol))?.of_variant();
        (self.kernel(symbol).map(Cow::Borrowed)).or_else(|| of_variant().map(Cow::Owned))
    }

    /// The site with this id.
    pub fn site(&self, id: u64) -> Option<&Site> {
        self.sites.iter().find(|site| site.id == id)
    }

    /// The data as one line of JSON, in ASCII, since PTX allows nothing else even in a comment.
    pub fn to_json(&self) -> String {
        let json = serde_json::to_string(&Stored {
            version: VERSION,
            kernels: Cow::Borrowed(&self.kernels),
            sites: Cow::Borrowed(&self.sites),
        })
        .expect("structs of strings and integers always serialise");
        let escape = |unit: u16| match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
            _ => format!("\\u{unit:04x}"),
        };
        json.encode_utf16().map(escape).collect()
    }

    /// Reads and validates the JSON. Unknown fields are ignored, and a later version is refused.
    pub fn from_json(json: &str) -> Result<Self> {
        Self::from_bytes(json.as_bytes())
    }

    /// Reads the signature line of PTX text, or gives `None` if it has none.
    pub fn from_ptx(ptx: &str) -> Result<Option<Self>> {
        ptx.lines()
            .rev()
            .find_map(|line| line.strip_prefix(PTX_PREFIX))
            .map(Self::from_json)
            .transpose()
    }

    pub(crate) fn from_bytes(mut json: &[u8]) -> Result<Self> {
        limits::check(
            "bytes of signature data",
            json.len() as u64,
            limits::METADATA_BYTES,
        )?;
        // Sections and PTX are often stored as C strings.
        while let [rest @ .., 0] = json {
            json = rest;
        }
        let invalid = |error: serde_json::Error| Error::InvalidSignatures(error.to_string());
        match serde_json::from_slice::<VersionOnly>(json)
            .map_err(invalid)?
            .version
        {
            0 => return Err(Error::InvalidSignatures("there is no version 0".to_owned())),
            1..=VERSION => {}
            later => return Err(Error::NewerSignatures(later)),
        }
        let Stored { kernels, sites, .. } = serde_json::from_slice(json).map_err(invalid)?;
        let signatures = Self::new(kernels.into_owned(), sites.into_owned());
        signatures.validate()?;
        Ok(signatures)
    }

    /// Checks the rules of the format, as every reader does: distinct kernels, valid parameters and block sizes,
    /// arguments that fit, and no site with the id 0.
    pub fn validate(&self) -> Result<()> {
        let mut names = HashSet::new();
        for kernel in &self.kernels {
            let fault = if names.insert(&kernel.name) {
                kernel.fault()
            } else {
                Some("is listed twice".to_owned())
            };
            if let Some(fault) = fault {
                return Err(Error::InvalidSignatures(format!(
                    "kernel `{}` {fault}",
                    kernel.name
                )));
            }
        }
        if self.sites.iter().any(|site| site.id == 0) {
            return Err(Error::InvalidSignatures("a site has the id 0".to_owned()));
        }
        Ok(())
    }
}

impl Signature {
    /// Describes a kernel.
    pub fn new(
        name: impl Into<String>,
        fingerprint: u64,
        block: Vec<u32>,
        prints: bool,
        parameters: Vec<Parameter>,
    ) -> Self {
        Self {
            name: name.into(),
            fingerprint,
            block,
            prints,
            parameters,
            variant: None,
            renaming: None,
        }
    }

    fn fault(&self) -> Option<String> {
        if self.block.len() > 3 || self.block.contains(&0) {
            return Some(format!("has the invalid block size {:?}", self.block));
        }
        for Parameter {
            name,
            kind,
            size,
            align,
        } in &self.parameters
        {
            if !align.is_power_of_two() || !size.is_multiple_of(*align) {
                return Some(format!(
                    "gives `{name}` the impossible size {size} and alignment {align}"
                ));
            }
            if *size == 0 && !matches!(kind, ParameterKind::Value | ParameterKind::Shared) {
                return Some(format!("has zero-sized elements in `{name}`"));
            }
        }
        if let Some(variant) = &self.variant {
            let fault = variant.fault(self).map(str::to_owned);
            return fault.or_else(|| self.of_variant()?.fault());
        }
        let bytes = self.argument_bytes();
        (bytes > MAX_ARGUMENT_BYTES).then(|| {
            format!("has {bytes} bytes of arguments, and the limit is {MAX_ARGUMENT_BYTES}")
        })
    }
}

impl Parameter {
    /// Describes a parameter.
    pub fn new(name: impl Into<String>, kind: ParameterKind, size: u32, align: u32) -> Self {
        Self {
            name: name.into(),
            kind,
            size,
            align,
        }
    }
}

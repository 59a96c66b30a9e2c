//! The places where a kernel can panic or print.

use redwave_abi::{SiteKind, ValueType};
use serde::{Deserialize, Serialize};

/// One place that can panic or print. A kernel reports only the id and the values, and the host formats them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Site {
    /// A non-zero hash of the other fields.
    pub id: u64,
    /// What happens there.
    pub kind: SiteKind,
    /// The kernel that reaches it.
    pub kernel: String,
    /// The source file.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
    /// A Rust format string whose placeholders take the values in order.
    pub format: String,
    /// The type of each value.
    pub types: Vec<ValueType>,
    /// Whether it is a run-time check that threads reach a barrier or a wave operation together. The id does not
    /// cover this.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub convergence: bool,
}

impl Site {
    /// Describes a site and computes its id, which is the same on every machine and in every build.
    pub fn new(
        kind: SiteKind,
        kernel: impl Into<String>,
        file: impl Into<String>,
        line: u32,
        column: u32,
        format: impl Into<String>,
        types: Vec<ValueType>,
    ) -> Self {
        let (kernel, file, format) = (kernel.into(), file.into(), format.into());
        let fields = serde_json::json!([kind, kernel, file, line, column, format, types]);
        let id = fnv1a(fields.to_string().as_bytes()).max(1);
        Self {
            id,
            kind,
            kernel,
            file,
            line,
            column,
            format,
            types,
            convergence: false,
        }
    }

    /// The message, as `format!` would give it for these values.
    ///
    /// Each value holds its type's bits. A placeholder that has no value, or that its type does not support, is
    /// left as written.
    ///
    /// ```
    /// use hsaco_loader::signature::{Site, SiteKind, ValueType};
    ///
    /// let types = vec![ValueType::U8, ValueType::F32];
    /// let site = Site::new(SiteKind::Print, "k", "src/lib.rs", 4, 9, "{:#04x} is {:.2}", types);
    /// assert_eq!(site.render(&[10, 0.5_f32.to_bits().into()]), "0x0a is 0.50");
    /// ```
    pub fn render(&self, values: &[u64]) -> String {
        super::render::render(&self.format, &self.types, values)
    }
}

fn fnv1a(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

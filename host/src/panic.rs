use std::fmt;

/// Where and why a kernel panicked. Of several threads that panic, one is reported.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelPanic {
    /// The kernel's name.
    pub kernel: String,
    /// The source file.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
    /// The block's place in the grid.
    pub block: [u32; 3],
    /// The thread's place in its block.
    pub thread: [u32; 3],
    /// The message.
    pub message: String,
    /// The details of a failed bounds check.
    pub bounds: Option<Bounds>,
}

/// A failed bounds check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    /// The index that was asked for.
    pub index: u64,
    /// The length of what was indexed.
    pub len: u64,
}

/// A place in a grid or block, without its trailing zero axes.
struct Place([u32; 3]);

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [x, 0, 0] => write!(f, "{x}"),
            [x, y, 0] => write!(f, "({x}, {y})"),
            [x, y, z] => write!(f, "({x}, {y}, {z})"),
        }
    }
}

impl fmt::Display for KernelPanic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            kernel,
            file,
            line,
            column,
            message,
            ..
        } = self;
        let (block, thread) = (Place(self.block), Place(self.thread));
        write!(
            f,
            "kernel `{kernel}` panicked at {file}:{line}:{column} in block {block}, thread {thread}: {message}"
        )
    }
}

impl std::error::Error for KernelPanic {}

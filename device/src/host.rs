//! The threads of a kernel that is called as a plain function on the host.
//!
//! There the caller is the only thread of its grid. But a kernel that declares its block may count
//! on that many threads, so it is run once for each of them, one after another.

use core::cell::Cell;

/// The wave size within a declared block.
const LANES: u32 = 32;

/// The thread that is being run.
#[derive(Clone, Copy)]
pub(crate) struct Thread {
    /// The kernel that declared the block.
    kernel: Option<&'static str>,
    pub(crate) block_shape: [u32; 3],
    index: u32,
    pub(crate) blocks: u32,
    pub(crate) block: u32,
}

impl Thread {
    const ALONE: Self = Self {
        kernel: None,
        block_shape: [1; 3],
        index: 0,
        blocks: 1,
        block: 0,
    };

    pub(crate) fn position(self, axis: u32) -> u32 {
        let faster_axes: u32 = self.block_shape[..axis as usize].iter().product();
        self.index / faster_axes % self.block_shape[axis as usize]
    }

    pub(crate) fn wave_size(self) -> u32 {
        if self.block_size() == 1 { 1 } else { LANES }
    }

    pub(crate) fn lanes_before(self, lanes: u64) -> u32 {
        (lanes & !(u64::MAX << (self.index % LANES))).count_ones()
    }

    fn block_size(self) -> u32 {
        self.block_shape.iter().product()
    }
}

std::thread_local! {
    static CURRENT: Cell<Thread> = const { Cell::new(Thread::ALONE) };
}

pub(crate) fn current() -> Thread {
    CURRENT.get()
}

/// Gives `result`, which an operation among several threads has when there is only one.
pub(crate) fn if_alone<T>(result: T) -> T {
    let (thread, threads) = (current(), current().block_size());
    if let Some(kernel) = thread.kernel.filter(|_| threads > 1) {
        panic!(
            "kernel `{kernel}` cannot be called as a plain function: its block of {threads} threads meets at a \
             barrier or a wave operation, and on the host they run one after another. Launch it, which needs no GPU"
        );
    }
    result
}

/// Calls `body` as each thread of the fewest blocks that have `least_threads`, and of one at least.
/// Within another kernel it is a helper of that one's thread, and is called once.
pub fn run_threads(
    kernel: &'static str,
    block_shape: [u32; 3],
    least_threads: usize,
    mut body: impl FnMut(),
) {
    /// The caller is alone again afterwards, even if a thread panics.
    struct Restore;

    impl Drop for Restore {
        fn drop(&mut self) {
            CURRENT.set(Thread::ALONE);
        }
    }

    if current().kernel.is_some() {
        return body();
    }
    let _restore = Restore;
    let threads: u32 = block_shape.iter().product();
    let blocks = u32::try_from(least_threads.div_ceil(threads as usize).max(1)).ok();
    let blocks = blocks.filter(|blocks| blocks.checked_mul(threads).is_some());
    let blocks = blocks.expect("a grid has fewer than 2^32 threads on an axis");
    for (block, index) in (0..blocks).flat_map(|block| (0..threads).map(move |it| (block, it))) {
        CURRENT.set(Thread {
            kernel: Some(kernel),
            block_shape,
            index,
            blocks,
            block,
        });
        body();
    }
}

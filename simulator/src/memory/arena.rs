//! Host pages for allocations, kept far apart and not soon reused.

use std::collections::{BTreeMap, VecDeque};
use std::ptr;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

/// The unit of placement: a multiple of every page size that Linux uses on 64-bit hosts.
const GRANULE: usize = 64 << 10;
/// Small allocations share chunks, since a process may have only about 65,000 mappings.
const SHARED_CHUNK: usize = 128 << 20;
const LARGEST_SHARED: usize = 2 << 20;

/// The address space that goes to catching stray accesses.
struct Margins {
    /// The least distance between two allocations, and the most that a large one adds to that.
    gap: usize,
    widest_gap: usize,
    /// How much stays reserved after its allocations are gone.
    quarantine: usize,
}

/// They are narrow under `ulimit -v`, since the program needs the rest.
static MARGINS: LazyLock<Margins> = LazyLock::new(|| {
    let mut limit = libc::rlimit {
        rlim_cur: libc::RLIM_INFINITY,
        rlim_max: libc::RLIM_INFINITY,
    };
    // SAFETY: the call writes only `limit`.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    let part = |part: u64| (limit.rlim_cur / part) as usize / GRANULE * GRANULE;
    Margins {
        gap: part(1 << 17).clamp(GRANULE, 1 << 20),
        widest_gap: part(256).min(1 << 30),
        quarantine: part(16).min(32 << 30),
    }
});

struct Reserved {
    /// The length of every chunk, live or retired, by its address.
    chunks: BTreeMap<usize, usize>,
    /// The addresses and lengths of dropped chunks, oldest first.
    retired: VecDeque<(usize, usize)>,
}

fn reserved() -> MutexGuard<'static, Reserved> {
    static RESERVED: Mutex<Reserved> = Mutex::new(Reserved {
        chunks: BTreeMap::new(),
        retired: VecDeque::new(),
    });
    RESERVED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether `address` is in, between or left over from allocations, and so is not pageable memory.
pub(crate) fn is_reserved(address: u64) -> bool {
    let address = address as usize;
    reserved()
        .chunks
        .range(..=address)
        .next_back()
        .is_some_and(|(base, len)| address - base < *len)
}

/// Hands out zeroed pages.
#[derive(Default)]
pub(super) struct Arena {
    /// The chunk that small allocations come from, and how much of it is spent.
    open: Option<(Arc<Chunk>, usize)>,
}

impl Arena {
    /// Pages for `len` bytes, or `None` if the host has no room.
    pub(super) fn take(&mut self, len: usize) -> Option<Pages> {
        let len = len.max(1).checked_next_multiple_of(GRANULE)?;
        let Margins {
            gap, widest_gap, ..
        } = *MARGINS;
        let span = len.checked_add(gap + len.min(widest_gap))?;
        if len > LARGEST_SHARED {
            let chunk = Chunk::map(span.checked_add(gap)?, libc::MADV_HUGEPAGE)?;
            return Some(Pages {
                base: chunk.base + gap,
                len,
                _chunk: chunk,
            });
        }
        let (chunk, spent) = match self.open.take() {
            Some((chunk, spent)) if spent + span <= chunk.len => (chunk, spent),
            _ => (Chunk::map(SHARED_CHUNK, libc::MADV_NOHUGEPAGE)?, gap),
        };
        self.open = Some((chunk.clone(), spent + span));
        Some(Pages {
            base: chunk.base + spent,
            len,
            _chunk: chunk,
        })
    }
}

/// Readable and writable pages, returned to the host on drop.
pub(super) struct Pages {
    pub(super) base: usize,
    len: usize,
    _chunk: Arc<Chunk>,
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the range is this value's own part of a chunk that it keeps mapped.
        unsafe { libc::madvise(self.base as *mut _, self.len, libc::MADV_DONTNEED) };
    }
}

struct Chunk {
    base: usize,
    len: usize,
}

impl Chunk {
    const FLAGS: i32 = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;

    fn map(len: usize, advice: i32) -> Option<Arc<Self>> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: a new anonymous mapping at an address of the kernel's choice aliases nothing.
        let base = unsafe { libc::mmap(ptr::null_mut(), len, access, Self::FLAGS, -1, 0) };
        if base == libc::MAP_FAILED {
            return None;
        }
        // SAFETY: the range was just mapped, and the advice only chooses its page size.
        unsafe { libc::madvise(base, len, advice) };
        reserved().chunks.insert(base as usize, len);
        Some(Arc::new(Self {
            base: base as usize,
            len,
        }))
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        let flags = Self::FLAGS | libc::MAP_FIXED;
        // SAFETY: this replaces the chunk's own mapping, of which no pages are in use any more.
        unsafe { libc::mmap(self.base as *mut _, self.len, libc::PROT_NONE, flags, -1, 0) };
        let Reserved { chunks, retired } = &mut *reserved();
        retired.push_back((self.base, self.len));
        while retired.iter().map(|(_, len)| len).sum::<usize>() > MARGINS.quarantine
            && let Some((base, len)) = retired.pop_front()
        {
            chunks.remove(&base);
            // SAFETY: the range is a reservation made above, which nothing refers to.
            unsafe { libc::munmap(base as *mut _, len) };
        }
    }
}

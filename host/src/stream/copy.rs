use super::Stream;
use crate::arg::Element;
use crate::arg::sealed::Place;
use crate::arg::{Destination, Source};
use crate::capturing::unless_capturing;
use crate::driver::{self, Address, CopyKind, Driver, Extent, Rows, StreamHandle};
use crate::memory::{Access, Claims, Mode, Region};
use crate::{Device, Error, Result, queue};

impl Stream {
    /// Copies between any two of: device buffers on any devices, pinned buffers, their views, and host slices.
    ///
    /// Between buffers it only queues the copy. With ordinary host memory on either side it also
    /// waits for the stream. If one side has rows, the other is taken as the same rows without padding.
    ///
    /// # Errors
    /// [`Error::LengthMismatch`] or [`Error::ShapeMismatch`] unless both sides have the same size. [`Error::Panic`] as
    /// for [`download`](Self::download); a copy that is only queued passes the poison on if the panic is not known yet.
    #[doc(
        alias = "hipMemcpyAsync",
        alias = "hipMemcpy2DAsync",
        alias = "hipMemcpyPeerAsync"
    )]
    pub fn copy<T: Element>(
        &self,
        from: impl Source<T>,
        mut to: impl Destination<T>,
    ) -> Result<()> {
        let transfer = Transfer::between(self.device(), &from, &mut to)?;
        if transfer.is_tracked() {
            self.copy_later(&transfer)
        } else {
            self.copy_now(&transfer)
        }
    }

    /// As [`copy`](Self::copy), but it always waits, and tells HIP that the direction is `kind`.
    ///
    /// # Errors
    /// Also [`Error::WrongCopyKind`], unless `kind` is the real direction or [`CopyKind::Default`].
    #[doc(alias = "hipMemcpyWithStream")]
    pub fn copy_blocking<T: Element>(
        &self,
        from: impl Source<T>,
        mut to: impl Destination<T>,
        kind: CopyKind,
    ) -> Result<()> {
        let transfer = Transfer::between(self.device(), &from, &mut to)?;
        if kind != transfer.kind && kind != CopyKind::Default {
            return Err(Error::WrongCopyKind {
                stated: kind,
                actual: transfer.kind,
            });
        }
        self.copy_now(&Transfer { kind, ..transfer })
    }

    /// Copies a buffer or view to a new `Vec`, row after row if it has rows, and waits for the stream.
    ///
    /// # Errors
    /// [`Error::Panic`] if any of the data comes from a launch that panicked, until it is written again. Also, once,
    /// for a launch on this stream that has no output to poison.
    pub fn download<T: Element>(&self, from: impl Source<T>) -> Result<Vec<T>> {
        let from = from.locate().0;
        let len = from.bytes().checked_div(size_of::<T>()).unwrap_or(0);
        let mut elements = reserve::<T>(len)?;
        let to = Place::Pageable(elements.as_mut_ptr().into(), from.bytes());
        self.copy_now(&Transfer::new(self.device(), from, to, size_of::<T>())?)?;
        // SAFETY: the copy has written them all, from a source that holds only valid elements.
        unsafe { elements.set_len(len) };
        Ok(elements)
    }

    fn copy_later(&self, transfer: &Transfer<'_>) -> Result<()> {
        let ([Some(from), Some(to)], 1..) = (transfer.accesses(), transfer.from.bytes()) else {
            return Ok(());
        };
        let driver = self.device().driver();
        // Only the plain copy is known to be capturable, and it tells the devices from the addresses.
        let peers = transfer.peers().filter(|_| self.open_capture().is_none());
        self.enqueue(&[from, to], &mut |stream| {
            let (to, from, bytes) = (
                transfer.to.address(),
                transfer.from.address(),
                transfer.from.bytes(),
            );
            // SAFETY: both sides are tracked and have the same size.
            unsafe {
                match (transfer.rows, peers) {
                    (Some((to, from, extent)), _) => {
                        driver.copy_2d_async(to, from, extent, transfer.kind, stream)
                    }
                    (None, Some([source, target])) => {
                        driver.copy_peer_async((to, target), (from, source), bytes, stream)
                    }
                    (None, None) => driver.copy_async(to, from, bytes, transfer.kind, stream),
                }
            }
        })
    }

    fn copy_now(&self, transfer: &Transfer<'_>) -> Result<()> {
        let queue = self.live_queue("a copy that waits, as one of ordinary host memory does")?;
        let accesses: Vec<_> = transfer.accesses().into_iter().flatten().collect();
        let _current = queue.device.enter()?;
        // The copy itself blocks, so it is made outside the queue's lock. The claims cover it until it is over.
        let (_, claims) = queue.submit(&accesses, &mut |_| Ok(()))?;
        // SAFETY: both sides are borrowed and ordered, and the stream is drained before they are given back.
        let copied = unsafe { transfer.on_stream(queue.device.driver(), queue.handle) };
        let finished = queue.finish();
        let read = transfer.from.access(Mode::Read);
        let through = copied.map_err(Error::from).and(finished)?;
        let poison = read.map_or(Ok(Vec::new()), |read| read.poison())?;
        drop(claims);
        queue.dismiss(&poison);
        queue::report(&poison)?;
        queue::report(&queue.take_failures(through, |panic| !panic.has_output)?)?;
        queue.device.finish_drops()
    }
}

/// An empty `Vec` with room for `len` elements.
pub(super) fn reserve<T>(len: usize) -> Result<Vec<T>> {
    let mut elements = Vec::new();
    let bytes = len.saturating_mul(size_of::<T>());
    (elements.try_reserve_exact(len)).map_err(|_| Error::OutOfHostMemory(bytes))?;
    Ok(elements)
}

impl Device {
    /// As [`Stream::copy`], with no stream: it waits for the work on both sides, copies, and waits for the copy.
    #[doc(alias = "hipMemcpy", alias = "hipMemcpy2D", alias = "hipMemcpyPeer")]
    pub fn copy<T: Element>(
        &self,
        from: impl Source<T>,
        mut to: impl Destination<T>,
    ) -> Result<()> {
        self.copy_now(&Transfer::between(self, &from, &mut to)?)
    }

    fn copy_now(&self, transfer: &Transfer<'_>) -> Result<()> {
        let accesses: Vec<_> = transfer.accesses().into_iter().flatten().collect();
        let _claims = Claims::all(&accesses);
        accesses.iter().try_for_each(Access::wait_on_host)?;
        let _current = self.enter()?;
        // SAFETY: both sides are borrowed and idle, and the copy is over before they are given back.
        let copy = || unsafe {
            let copied = transfer.on_null_stream(self.driver());
            let drained = queue::drain(self, StreamHandle::NULL);
            copied?;
            drained
        };
        // These calls would ruin any capture in the process.
        let Some(copied) = unless_capturing(copy) else {
            return self.stream()?.copy_now(transfer);
        };
        copied?;
        if let Some(written) = transfer.to.access(Mode::Overwrite) {
            written.allocation.uses().marks.clear(&written.span);
        }
        Ok(())
    }
}

impl<'a> Place<'a> {
    pub(crate) fn region(&self) -> Option<Region<'a>> {
        match self {
            Self::Pageable(..) => None,
            Self::Linear(region) => Some(*region),
            Self::Rows(plane) => Some(plane.region),
        }
    }

    pub(crate) fn access(&self, mode: Mode) -> Option<Access<'a>> {
        match self {
            Self::Pageable(..) => None,
            Self::Linear(region) => Some(region.access(mode)),
            Self::Rows(plane) => Some(plane.access(mode)),
        }
    }

    fn address(&self) -> Address {
        match self {
            Self::Pageable(address, _) => *address,
            Self::Linear(region) => region.address(),
            Self::Rows(plane) => plane.region.address(),
        }
    }

    /// Without padding.
    fn bytes(&self) -> usize {
        match self {
            Self::Pageable(_, bytes) => *bytes,
            Self::Linear(region) => region.bytes,
            Self::Rows(plane) => plane.extent.width * plane.extent.height,
        }
    }

    /// The device whose own memory it is.
    fn device(&self) -> Option<&'a Device> {
        self.region()
            .filter(|region| !region.allocation.is_pinned)
            .map(|region| &region.allocation.device)
    }

    fn rows(&self, extent: Extent) -> Rows {
        match self {
            Self::Rows(plane) => plane.rows(),
            _ => Rows {
                address: self.address(),
                pitch: extent.width,
            },
        }
    }
}

/// A copy whose two sides fit.
struct Transfer<'a> {
    from: Place<'a>,
    to: Place<'a>,
    kind: CopyKind,
    /// For a 2-D copy: to, from and size.
    rows: Option<(Rows, Rows, Extent)>,
}

impl<'a> Transfer<'a> {
    fn between<T: Element>(
        device: &Device,
        from: &'a impl Source<T>,
        to: &'a mut impl Destination<T>,
    ) -> Result<Self> {
        Self::new(device, from.locate().0, to.locate_mut().0, size_of::<T>())
    }

    fn new(device: &Device, from: Place<'a>, to: Place<'a>, element_size: usize) -> Result<Self> {
        let elements = |bytes| bytes / element_size;
        let extent = match (from, to) {
            (Place::Rows(from), Place::Rows(to)) if from.extent != to.extent => {
                let [from, to] =
                    [from.extent, to.extent].map(|extent| (elements(extent.width), extent.height));
                return Err(Error::ShapeMismatch { from, to });
            }
            _ if from.bytes() != to.bytes() => {
                return Err(Error::LengthMismatch {
                    from: elements(from.bytes()),
                    to: elements(to.bytes()),
                });
            }
            (Place::Rows(plane), _) | (_, Place::Rows(plane)) => Some(plane.extent),
            _ => None,
        };
        for region in [from, to].iter().filter_map(Place::region) {
            match extent {
                // HIP may make a 2-D copy with a kernel.
                Some(_) => region.allocation.check_reach(device)?,
                None => device.check_runtime(&region.allocation.device)?,
            }
        }
        let kind = match (from.device(), to.device()) {
            (None, None) => CopyKind::HostToHost,
            (None, Some(_)) => CopyKind::HostToDevice,
            (Some(_), None) => CopyKind::DeviceToHost,
            (Some(_), Some(_)) => CopyKind::DeviceToDevice,
        };
        Ok(Self {
            from,
            to,
            kind,
            rows: extent.map(|extent| (to.rows(extent), from.rows(extent), extent)),
        })
    }

    fn accesses(&self) -> [Option<Access<'a>>; 2] {
        [
            self.from.access(Mode::Read),
            self.to.access(Mode::Overwrite),
        ]
    }

    fn is_tracked(&self) -> bool {
        self.from.region().is_some() && self.to.region().is_some()
    }

    /// The ordinals of the source and the target, if they are two devices.
    fn peers(&self) -> Option<[u32; 2]> {
        let (from, to) = self.from.device().zip(self.to.device())?;
        (from != to).then_some([from.0.ordinal, to.0.ordinal])
    }

    /// # Safety
    /// As [`driver::Memory::copy_with_stream`]. The copy may outlast the call.
    unsafe fn on_stream(&self, driver: &dyn Driver, stream: StreamHandle) -> driver::Result<()> {
        // SAFETY: by the caller's promise, and `new` checked the sizes.
        unsafe {
            match (self.rows, self.from.bytes()) {
                (_, 0) => Ok(()),
                (Some((to, from, extent)), _) => {
                    driver.copy_2d_async(to, from, extent, self.kind, stream)
                }
                (None, bytes) => driver.copy_with_stream(
                    self.to.address(),
                    self.from.address(),
                    bytes,
                    self.kind,
                    stream,
                ),
            }
        }
    }

    /// # Safety
    /// As [`driver::Memory::copy`]. The copy may outlast the call.
    unsafe fn on_null_stream(&self, driver: &dyn Driver) -> driver::Result<()> {
        let (to, from, bytes) = (self.to.address(), self.from.address(), self.from.bytes());
        // SAFETY: by the caller's promise, and `new` checked the sizes.
        unsafe {
            match (self.rows, self.peers()) {
                _ if bytes == 0 => Ok(()),
                (Some((to, from, extent)), _) => driver.copy_2d(to, from, extent, self.kind),
                (None, Some([source, target])) => {
                    driver.copy_peer((to, target), (from, source), bytes)
                }
                (None, None) => driver.copy(to, from, bytes, self.kind),
            }
        }
    }
}

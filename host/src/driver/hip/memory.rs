use std::ffi::c_int;

use super::HipDriver;
use crate::driver::*;

impl Memory for HipDriver {
    fn allocate(&self, bytes: usize) -> Result<Address> {
        let mut address = Address::NULL;
        call!(self.hipMalloc(&mut address.0, bytes)).map(|()| address)
    }

    fn allocate_pitched(&self, extent: Extent) -> Result<Rows> {
        let mut rows = Rows {
            address: Address::NULL,
            pitch: extent.width,
        };
        call!(self.hipMallocPitch(
            &mut rows.address.0,
            &mut rows.pitch,
            extent.width,
            extent.height
        ))
        .map(|()| rows)
    }

    unsafe fn free(&self, address: Address) -> Result<()> {
        call!(self.hipFree(address.0))
    }

    fn allocate_pinned(&self, bytes: usize, flags: PinnedFlags) -> Result<Address> {
        let mut host = Address::NULL;
        call!(self.hipHostMalloc(&mut host.0, bytes, named_bits(flags))).map(|()| host)
    }

    unsafe fn pinned_device_address(&self, host: Address) -> Result<Address> {
        let mut address = Address::NULL;
        call!(self.hipHostGetDevicePointer(&mut address.0, host.0, 0)).map(|()| address)
    }

    unsafe fn free_pinned(&self, host: Address) -> Result<()> {
        call!(self.hipHostFree(host.0))
    }

    unsafe fn copy(&self, to: Address, from: Address, bytes: usize, kind: CopyKind) -> Result<()> {
        call!(self.hipMemcpy(to.0, from.0, bytes, kind as u32))
    }

    unsafe fn copy_async(
        &self,
        to: Address,
        from: Address,
        bytes: usize,
        kind: CopyKind,
        stream: StreamHandle,
    ) -> Result<()> {
        call!(self.hipMemcpyAsync(to.0, from.0, bytes, kind as u32, stream.0))
    }

    unsafe fn copy_with_stream(
        &self,
        to: Address,
        from: Address,
        bytes: usize,
        kind: CopyKind,
        stream: StreamHandle,
    ) -> Result<()> {
        call!(self.hipMemcpyWithStream(to.0, from.0, bytes, kind as u32, stream.0))
    }

    unsafe fn copy_peer(
        &self,
        to: (Address, u32),
        from: (Address, u32),
        bytes: usize,
    ) -> Result<()> {
        call!(self.hipMemcpyPeer(to.0.0, to.1 as c_int, from.0.0, from.1 as c_int, bytes))
    }

    unsafe fn copy_peer_async(
        &self,
        to: (Address, u32),
        from: (Address, u32),
        bytes: usize,
        stream: StreamHandle,
    ) -> Result<()> {
        call!(self.hipMemcpyPeerAsync(
            to.0.0,
            to.1 as c_int,
            from.0.0,
            from.1 as c_int,
            bytes,
            stream.0
        ))
    }

    unsafe fn copy_2d(&self, to: Rows, from: Rows, extent: Extent, kind: CopyKind) -> Result<()> {
        let Extent { width, height } = extent;
        call!(self.hipMemcpy2D(
            to.address.0,
            to.pitch,
            from.address.0,
            from.pitch,
            width,
            height,
            kind as u32
        ))
    }

    unsafe fn copy_2d_async(
        &self,
        to: Rows,
        from: Rows,
        extent: Extent,
        kind: CopyKind,
        stream: StreamHandle,
    ) -> Result<()> {
        let Extent { width, height } = extent;
        call!(self.hipMemcpy2DAsync(
            to.address.0,
            to.pitch,
            from.address.0,
            from.pitch,
            width,
            height,
            kind as u32,
            stream.0
        ))
    }

    unsafe fn fill(&self, to: Address, byte: u8, bytes: usize) -> Result<()> {
        call!(self.hipMemset(to.0, byte.into(), bytes))
    }

    unsafe fn fill_async(
        &self,
        to: Address,
        byte: u8,
        bytes: usize,
        stream: StreamHandle,
    ) -> Result<()> {
        call!(self.hipMemsetAsync(to.0, byte.into(), bytes, stream.0))
    }

    unsafe fn fill_words_async(
        &self,
        to: Address,
        word: u32,
        words: usize,
        stream: StreamHandle,
    ) -> Result<()> {
        call_optional!(self.hipMemsetD32Async(to.0, word as c_int, words, stream.0))
    }

    unsafe fn fill_2d_async(
        &self,
        to: Rows,
        byte: u8,
        extent: Extent,
        stream: StreamHandle,
    ) -> Result<()> {
        call!(self.hipMemset2DAsync(
            to.address.0,
            to.pitch,
            byte.into(),
            extent.width,
            extent.height,
            stream.0
        ))
    }
}

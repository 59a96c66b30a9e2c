use std::ffi::c_uint;
use std::ptr::null_mut;

use super::CudaDriver;
use crate::driver::*;
use crate::raw::code;
use crate::raw::cuda::{Memcpy2d, Memcpy2dSide};

// CUmemorytype.
const HOST: c_uint = 1;
const DEVICE: c_uint = 2;
const UNIFIED: c_uint = 4;

/// The flags that CUDA shares with HIP.
const PINNED_FLAGS: u32 = 0b111;

fn copy_2d(to: Rows, from: Rows, extent: Extent, kind: CopyKind) -> Memcpy2d {
    let (from_type, to_type) = match kind {
        CopyKind::HostToHost => (HOST, HOST),
        CopyKind::HostToDevice => (HOST, DEVICE),
        CopyKind::DeviceToHost => (DEVICE, HOST),
        CopyKind::DeviceToDevice => (DEVICE, DEVICE),
        CopyKind::Default => (UNIFIED, UNIFIED),
    };
    let side = |Rows { address, pitch }, memory_type| {
        let (host, device) = if memory_type == HOST {
            (address.0, null_mut())
        } else {
            (null_mut(), address.0)
        };
        Memcpy2dSide {
            x: 0,
            y: 0,
            memory_type,
            host,
            device,
            array: null_mut(),
            pitch,
        }
    };
    Memcpy2d {
        from: side(from, from_type),
        to: side(to, to_type),
        width: extent.width,
        height: extent.height,
    }
}

impl Memory for CudaDriver {
    fn allocate(&self, bytes: usize) -> Result<Address> {
        let cuda = self.ready()?;
        let mut address = Address::NULL;
        call!(cuda.cuMemAlloc_v2(&mut address.0, bytes)).map(|()| address)
    }

    fn allocate_pitched(&self, extent: Extent) -> Result<Rows> {
        let cuda = self.ready()?;
        let mut rows = Rows {
            address: Address::NULL,
            pitch: extent.width,
        };
        call!(cuda.cuMemAllocPitch_v2(
            &mut rows.address.0,
            &mut rows.pitch,
            extent.width,
            extent.height,
            16
        ))
        .map(|()| rows)
    }

    unsafe fn free(&self, address: Address) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuMemFree_v2(address.0))
    }

    fn allocate_pinned(&self, bytes: usize, flags: PinnedFlags) -> Result<Address> {
        if flags.contains(PinnedFlags::COHERENT | PinnedFlags::NON_COHERENT) {
            let detail = "memory cannot be both coherent and non-coherent".to_owned();
            return Err(self.failure("cuMemHostAlloc", code::INVALID_VALUE, Some(detail)));
        }
        // HIP's pinned memory is always portable and mapped, so CUDA's is made to match.
        let flags = (flags | PinnedFlags::PORTABLE | PinnedFlags::MAPPED).bits() & PINNED_FLAGS;
        let cuda = self.ready()?;
        let mut host = Address::NULL;
        call!(cuda.cuMemHostAlloc(&mut host.0, bytes, flags)).map(|()| host)
    }

    unsafe fn pinned_device_address(&self, host: Address) -> Result<Address> {
        let cuda = self.ready()?;
        let mut address = Address::NULL;
        call!(cuda.cuMemHostGetDevicePointer_v2(&mut address.0, host.0, 0)).map(|()| address)
    }

    unsafe fn free_pinned(&self, host: Address) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuMemFreeHost(host.0))
    }

    unsafe fn copy(&self, to: Address, from: Address, bytes: usize, _: CopyKind) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuMemcpy(to.0, from.0, bytes))
    }

    unsafe fn copy_async(
        &self,
        to: Address,
        from: Address,
        bytes: usize,
        _: CopyKind,
        stream: StreamHandle,
    ) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuMemcpyAsync(to.0, from.0, bytes, stream.0))
    }

    unsafe fn copy_with_stream(
        &self,
        to: Address,
        from: Address,
        bytes: usize,
        _: CopyKind,
        stream: StreamHandle,
    ) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuMemcpyAsync(to.0, from.0, bytes, stream.0))?;
        call!(cuda.cuStreamSynchronize(stream.0))
    }

    unsafe fn copy_peer(
        &self,
        to: (Address, u32),
        from: (Address, u32),
        bytes: usize,
    ) -> Result<()> {
        let (cuda, target, source) = (self.ready()?, self.context(to.1)?, self.context(from.1)?);
        call!(cuda.cuMemcpyPeer(to.0.0, target, from.0.0, source, bytes))
    }

    unsafe fn copy_peer_async(
        &self,
        to: (Address, u32),
        from: (Address, u32),
        bytes: usize,
        stream: StreamHandle,
    ) -> Result<()> {
        let (cuda, target, source) = (self.ready()?, self.context(to.1)?, self.context(from.1)?);
        call!(cuda.cuMemcpyPeerAsync(to.0.0, target, from.0.0, source, bytes, stream.0))
    }

    unsafe fn copy_2d(&self, to: Rows, from: Rows, extent: Extent, kind: CopyKind) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuMemcpy2DUnaligned_v2(&copy_2d(to, from, extent, kind)))
    }

    unsafe fn copy_2d_async(
        &self,
        to: Rows,
        from: Rows,
        extent: Extent,
        kind: CopyKind,
        stream: StreamHandle,
    ) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuMemcpy2DAsync_v2(&copy_2d(to, from, extent, kind), stream.0))
    }

    unsafe fn fill(&self, to: Address, byte: u8, bytes: usize) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuMemsetD8_v2(to.0, byte, bytes))
    }

    unsafe fn fill_async(
        &self,
        to: Address,
        byte: u8,
        bytes: usize,
        stream: StreamHandle,
    ) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuMemsetD8Async(to.0, byte, bytes, stream.0))
    }

    unsafe fn fill_words_async(
        &self,
        to: Address,
        word: u32,
        words: usize,
        stream: StreamHandle,
    ) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuMemsetD32Async(to.0, word, words, stream.0))
    }

    unsafe fn fill_2d_async(
        &self,
        to: Rows,
        byte: u8,
        extent: Extent,
        stream: StreamHandle,
    ) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuMemsetD2D8Async(
            to.address.0,
            to.pitch,
            byte,
            extent.width,
            extent.height,
            stream.0
        ))
    }
}

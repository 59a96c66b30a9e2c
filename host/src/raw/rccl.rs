//! RCCL's functions, which have NCCL's names and types.

use std::ffi::{c_int, c_void};

/// `ncclUniqueId`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct UniqueId(pub [u8; 128]);

/// `ncclComm_t`.
pub type Comm = *mut c_void;
type Stream = *mut c_void;

function_table! {
    /// RCCL or NCCL. The integers after a count are its `ncclDataType_t`, and then an `ncclRedOp_t` or a rank.
    Rccl
    required {
        ncclGetUniqueId(*mut UniqueId);
        ncclCommInitRank(*mut Comm, c_int, UniqueId, c_int);
        ncclCommDestroy(Comm);
        ncclAllReduce(*const c_void, *mut c_void, usize, c_int, c_int, Comm, Stream);
        ncclBroadcast(*const c_void, *mut c_void, usize, c_int, c_int, Comm, Stream);
        ncclAllGather(*const c_void, *mut c_void, usize, c_int, Comm, Stream);
        ncclSend(*const c_void, usize, c_int, c_int, Comm, Stream);
        ncclRecv(*mut c_void, usize, c_int, c_int, Comm, Stream);
        ncclGroupStart();
        ncclGroupEnd();
    }
    optional {}
}

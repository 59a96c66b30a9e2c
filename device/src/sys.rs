//! The operations that depend on the processor.
//!
//! On a GPU each is an undefined function until the builder links in its definition for one
//! processor, which is how one run of rustc serves them all. On the host each has the body given
//! here, for the thread that `host` says the caller is.

#[cfg(not(gpu))]
use crate::host::{current, if_alone};

macro_rules! primitives {
    ($($(#[$doc:meta])* $safety:ident fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? $host:block)*) => {
        #[cfg(gpu)]
        unsafe extern "C" {$(
            $(#[$doc])*
            #[link_name = redwave_abi::symbol!(primitive $name)]
            pub(crate) $safety fn $name($($argument: $type),*) $(-> $result)?;
        )*}

        $(#[cfg(not(gpu))] primitives!(@host $safety $name($($argument: $type),*) $(-> $result)? $host);)*
    };
    (@host safe $name:ident $arguments:tt $(-> $result:ty)? $body:block) => {
        #[inline]
        pub(crate) fn $name $arguments $(-> $result)? $body
    };
    (@host unsafe $name:ident $arguments:tt $(-> $result:ty)? $body:block) => {
        #[inline]
        #[allow(unsafe_op_in_unsafe_fn, reason = "the primitive's own promise covers its body")]
        pub(crate) unsafe fn $name $arguments $(-> $result)? $body
    };
}

primitives! {
    /// The kernel's declared block size along an axis: 0 if it declares none.
    safe fn declared_block_size(_axis: u32) -> u32 { 0 }
    /// How many axes the kernel's grid can use.
    safe fn grid_axes() -> u32 { 3 }
    safe fn thread_position(axis: u32) -> u32 { current().position(axis) }
    safe fn block_position(axis: u32) -> u32 { if axis == 0 { current().block } else { 0 } }
    safe fn block_size(axis: u32) -> u32 { current().block_shape[axis as usize] }
    safe fn grid_size(axis: u32) -> u32 { if axis == 0 { current().blocks } else { 1 } }
    /// `value`, which is a position along y that the kernel's own code gets to see. If the kernel uses
    /// one and declares no block, the builder expects a launch in two dimensions.
    safe fn on_second_axis(value: u32) -> u32 { value }
    /// `true` only where the builder has proved `condition`, for which it may make it a precondition
    /// of the kernel's specialised variant. It is a constant in the compiled kernel.
    safe fn proved(_condition: bool) -> bool { false }

    /// Starts an operation that needs the whole block. The builder then checks once for all its parts.
    safe fn whole_block() { if_alone(()) }
    /// The same for the wave.
    safe fn whole_wave() { if_alone(()) }
    /// `value`, which the builder may take to be the same in all of the block's threads.
    unsafe fn same_in_block(value: u32) -> u32 { value }

    /// Waits for the block, and orders all of its memory accesses.
    safe fn barrier() { if_alone(()) }
    /// Waits for the block, and orders its accesses to shared memory.
    safe fn shared_barrier() { if_alone(()) }
    /// Shared memory, aligned to 16, for the block to write before its next barrier and to read before
    /// the one after. There is a slot for each of `waves`, and the size of one must be a constant.
    safe fn block_scratch(_waves: u32, _slot_bytes: u32) -> *mut u8 { core::ptr::null_mut() }
    /// Waits for the block, and lends it shared memory, aligned to 1024, until `release_workspace`. The size must be a constant.
    safe fn claim_workspace(_bytes: u32) -> *mut u8 { panic!("a block's matrix products need shared memory, which the host lacks: launch the kernel on the simulator") }
    safe fn release_workspace() {}
    /// Orders the accesses of a wave's lanes to shared memory.
    safe fn wave_barrier() { if_alone(()) }
    /// A hint: the loop that has this `counter` is to be unrolled completely.
    safe fn unroll_loop(_counter: usize) {}
    /// A hint: the compiler is to move no instruction across this.
    safe fn keep_order() {}
    safe fn acquire_fence(_scope: u32) { core::sync::atomic::fence(core::sync::atomic::Ordering::Acquire) }
    safe fn release_fence(_scope: u32) { core::sync::atomic::fence(core::sync::atomic::Ordering::Release) }

    /// `value`, as something new to the optimiser. What a cold branch computes from it cannot be
    /// hoisted out of that branch, to where every thread would pay for it.
    safe fn opaque(value: u64) -> u64 { value }
    /// As `opaque`, for 32 bits.
    safe fn opaque_word(value: u32) -> u32 { value }
    /// `value`, computed as it is written: no arithmetic is moved across this, at no cost.
    safe fn kept(value: u32) -> u32 { value }

    /// A plain load that gives some fixed bits even if another thread is writing.
    unsafe fn cell_read_8(cell: *const u8) -> u8 { *cell }
    unsafe fn cell_read_16(cell: *const u16) -> u16 { *cell }
    unsafe fn cell_read_32(cell: *const u32) -> u32 { *cell }
    unsafe fn cell_read_64(cell: *const u64) -> u64 { *cell }
    /// A plain store, which may race with those loads and with other such stores.
    unsafe fn cell_write_8(cell: *mut u8, value: u8) { *cell = value }
    unsafe fn cell_write_16(cell: *mut u16, value: u16) { *cell = value }
    unsafe fn cell_write_32(cell: *mut u32, value: u32) { *cell = value }
    unsafe fn cell_write_64(cell: *mut u64, value: u64) { *cell = value }
    /// Such a load and such a store of 16 aligned bytes.
    unsafe fn cell_copy_128(from: *const [u32; 4], to: *mut [u32; 4]) { *to = *from }

    safe fn wave_size() -> u32 { current().wave_size() }
    safe fn ballot(vote: bool) -> u64 { if_alone(vote.into()) }
    /// How many of `lanes` are before this one.
    safe fn lanes_before(lanes: u64) -> u32 { current().lanes_before(lanes) }
    safe fn shuffle(value: u32, _lane: u32) -> u32 { if_alone(value) }
    /// As `shuffle`, for a `lane` that the whole wave agrees on.
    safe fn read_lane(value: u32, _lane: u32) -> u32 { if_alone(value) }
    /// A value that the whole wave has, moved to a scalar register.
    safe fn uniform(value: u32) -> u32 { value }
    /// The previous lane's `value`, or `fill` in the first lane.
    safe fn previous_lane(_value: u32, fill: u32) -> u32 { if_alone(fill) }
    /// What a lane puts in front of its running `value` in one of a scan's log2(wave size) steps.
    safe fn scan_step(_step: u32, _value: u32, identity: u32) -> u32 { if_alone(identity) }

    /// `x`, rounded to an `f32` before whatever is done with it next.
    safe fn rounded_first(x: f32) -> f32 { x }
    safe fn f16_to_f32(bits: u32) -> f32 { half::f16::from_bits(bits as u16).to_f32() }
    safe fn f32_to_f16(x: f32) -> u32 { half::f16::from_f32(x).to_bits().into() }
    safe fn f32_to_bf16(x: f32) -> u32 { half::bf16::from_f32(x).to_bits().into() }
    /// Two values as `f16` or `bf16`, in one word.
    safe fn matrix_pack(low: f32, high: f32, is_brain: bool) -> u32 { let round = if is_brain { f32_to_bf16 } else { f32_to_f16 }; round(low) | round(high) << 16 }
    /// `sum` plus the products of two pairs of `f16`.
    safe fn dot_f16(a: u32, b: u32, sum: f32) -> f32 { f16_to_f32(a >> 16).mul_add(f16_to_f32(b >> 16), f16_to_f32(a).mul_add(f16_to_f32(b), sum)) }

    safe fn fma_f32(a: f32, b: f32, c: f32) -> f32 { a.mul_add(b, c) }
    safe fn fma_f64(a: f64, b: f64, c: f64) -> f64 { a.mul_add(b, c) }
    safe fn sqrt_f32(x: f32) -> f32 { x.sqrt() }
    safe fn sqrt_f64(x: f64) -> f64 { x.sqrt() }
    safe fn floor_f32(x: f32) -> f32 { x.floor() }
    safe fn floor_f64(x: f64) -> f64 { x.floor() }
    safe fn ceil_f32(x: f32) -> f32 { x.ceil() }
    safe fn ceil_f64(x: f64) -> f64 { x.ceil() }
    safe fn trunc_f32(x: f32) -> f32 { x.trunc() }
    safe fn trunc_f64(x: f64) -> f64 { x.trunc() }
    safe fn round_ties_even_f32(x: f32) -> f32 { x.round_ties_even() }
    safe fn round_ties_even_f64(x: f64) -> f64 { x.round_ties_even() }
    safe fn ldexp_f32(x: f32, exponent: i32) -> f32 { libm::ldexpf(x, exponent) }
    safe fn ldexp_f64(x: f64, exponent: i32) -> f64 { libm::ldexp(x, exponent) }

    safe fn fast_exp2_f32(x: f32) -> f32 { x.exp2() }
    safe fn fast_log2_f32(x: f32) -> f32 { x.log2() }
    safe fn fast_sin_f32(x: f32) -> f32 { x.sin() }
    safe fn fast_cos_f32(x: f32) -> f32 { x.cos() }
    safe fn fast_recip_f32(x: f32) -> f32 { x.recip() }
    safe fn fast_rsqrt_f32(x: f32) -> f32 { x.sqrt().recip() }
    safe fn fast_sqrt_f32(x: f32) -> f32 { x.sqrt() }
}

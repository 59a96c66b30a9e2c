#![no_std]
#![feature(core_intrinsics)]
use redwave_device::prelude::*;

//= barrier_under_recursion
fn waits(n: u32) -> u32 {
    block::barrier(); //~ can reach a barrier
    if n < 2 { n } else { waits(n - 1) + waits(n - 2) } //~ which is recursive
}
#[kernel]
pub fn series(n: u32, out: Output<u32, Packed>) { //~ kernel `series`
    out.fill(waits(n)); //~ `barrier_under_recursion::waits` at src/lib.rs:11:14
}

//= named_like_a_static
mod table {
    #[unsafe(no_mangle)]
    pub static weights: [u32; 2] = [1, 2];
}
#[kernel]
pub fn weights(out: Output<u32, Packed>) { //~ the name of a `no_mangle` static
    out.fill(table::weights[thread::index() % 2]);
}

//= undefined_function
unsafe extern "C" { safe fn rand() -> u32; }
fn roll() -> u32 {
    rand() % 6 //~ calls `rand` at src/lib.rs:7:5
}
#[kernel]
pub fn dice(out: Output<u32, Packed>) {
    out.fill(roll());
}

//= undefined_static
unsafe extern "C" { safe static errno: u32; } //~ undefined symbol `errno`
#[kernel]
pub fn last_error(out: Output<u32, Packed>) {
    out.fill(errno);
}

//= inexact_intrinsic
fn swing(x: f64) -> f64 {
    core::intrinsics::sinf64(x) //~ uses `llvm.sin.f64` at src/lib.rs:6:5
}
#[kernel]
pub fn pendulum(x: f64, out: Output<f64, Packed>) {
    out.fill(swing(x));
}

//= uses_std
extern crate std; //~ a GPU has neither `std` nor `alloc`

//= uses_alloc
extern crate alloc; //~ a GPU has neither `std` nor `alloc`

//= too_much_shared_memory
#[kernel]
pub fn greedy(out: Output<u32, Packed>, all: Shared<[u32; 20_000]>) { //~ greedy
    out.fill(block::sync(all.fill(|i| i as u32))[thread::index() + 1]); //~ 80000
}

//= too_many_argument_bytes
#[kernel]
pub fn bulky(table: [u32; 1024], out: Output<u32, Packed>) { //~ bulky
    out.fill(table[thread::index()]); //~ 4096
}

//= no_kernels
pub fn plain() {} //~ is not a kernel crate

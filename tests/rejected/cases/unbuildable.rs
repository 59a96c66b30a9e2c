#![no_std]
#![feature(core_intrinsics)]
use redwave_device::prelude::*;

//= recursion
fn fibonacci(n: u32) -> u32 {
    if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) } //~ recursive function `recursion::fibonacci`
}
#[kernel]
pub fn series(n: u32, out: Output<u32, Packed>) { //~ kernel `series`
    out.fill(fibonacci(n));
}

//= trait_object
trait Step { fn step(&self) -> u32; }
impl Step for u8 { fn step(&self) -> u32 { 1 } }
impl Step for u16 { fn step(&self) -> u32 { 2 } }
impl Step for u32 { fn step(&self) -> u32 { 3 } }
fn choose(n: usize) -> u32 {
    [&0_u8 as &dyn Step, &0_u16, &0_u32][n].step() //~ `dyn` or a function pointer in `trait_object::choose`
}
#[kernel]
pub fn steps(n: usize, out: Output<u32, Packed>) {
    out.fill(choose(n));
}

//= function_pointer
static TABLE: [fn(u32) -> u32; 3] = [u32::count_ones, u32::leading_zeros, u32::swap_bytes];
fn choose(n: u32) -> u32 {
    TABLE[n as usize](n) //~ function pointer in `function_pointer::choose`
}
#[kernel]
pub fn bits(n: u32, out: Output<u32, Packed>) {
    out.fill(choose(n));
}

//= barrier_behind_a_pointer
fn wait(n: u32) -> u32 { block::barrier(); n }
fn pass(n: u32) -> u32 { n + 1 }
static STEPS: [fn(u32) -> u32; 2] = [wait, pass];
#[kernel]
pub fn waits(n: u32, out: Output<u32, Packed>) { //~ kernel `waits`
    // The choice is constant only once the processor is known, which is after the checks.
    out.fill(STEPS[usize::from(wave::size() > 64)](n)); //~ cannot be checked that the threads are together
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
    rand() % 6 //~ calls `rand` in `undefined_function::roll`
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
    core::intrinsics::sinf64(x) //~ uses `llvm.sin.f64` in `inexact_intrinsic::swing`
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

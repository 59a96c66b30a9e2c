//= reference_parameter
#[kernel] pub fn k(x: &f32) {} //~ a kernel cannot borrow from the host

//= mutable_slice_parameter
#[kernel] pub fn k(x: &mut [f32]) {} //~ every thread would hold this `&mut`

//= reference_inside_a_struct
#[derive(Clone, Copy)]
pub struct Hidden(&'static f32);
#[kernel] pub fn k(x: Hidden) {} //~ a kernel cannot take `Hidden` by value

//= enum_whose_bits_cannot_be_checked
use redwave_device::bytemuck;
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[bytemuck(crate = "bytemuck")]
#[repr(u8)]
pub enum Mode { Fast }
#[kernel] pub fn k(x: Mode) {} //~ derive `Pod` or `CheckedBitPattern`

//= reference_behind_an_alias
type Alias = &'static [f32];
#[kernel] pub fn k(x: Alias) {} //~ not plain data

//= raw_pointer_parameter
#[kernel] pub fn k(x: *mut f32) {} //~ a kernel cannot take `*mut f32` by value

//= slice_of_references
#[kernel] pub fn k(x: &[&'static f32]) {} //~ Pod

//= output_with_invalid_bit_patterns
#[kernel] pub fn k(x: Output<char>) {} //~ a kernel cannot write `char`

//= slice_of_cells
#[kernel] pub fn k(x: &[core::cell::Cell<u32>]) {} //~ a kernel cannot read a slice of `Cell<u32>`

//= zero_sized_elements
#[kernel] pub fn k(x: Output<()>) {} //~ cannot hold a zero-sized type

//= return_value
#[kernel] pub fn k() -> u32 { 1 } //~ a kernel returns nothing

//= generic_without_instances
#[kernel] pub fn k<T: Pod>(x: T) {} //~ list the instances to compile

//= block_too_large
#[kernel(block = (64, 32))] pub fn k() {} //~ a block has from 1 to 1024 threads

//= block_of_nothing
#[kernel(block = 0)] pub fn k() {} //~ a block has from 1 to 1024 threads

//= misspelt_option
#[kernel(blocks = 64)] pub fn k() {} //~ expected `block = …`
#[kernel(min_blocks = 2)] pub fn unsized_blocks() {} //~ `min_blocks` needs a declared `block`

//= block_scope_on_global_memory
#[kernel] pub fn k(x: Atomics<u32, redwave_device::atomic::Block>) {} //~ `Device` or `System`

//= device_scope_disguised_as_system
use redwave_device::atomic::Device as System;
#[kernel] pub fn k(x: Atomics<f32, System>) {} //~ mismatched types

//= own_scope
pub struct Mine;
impl redwave_device::atomic::Scope for Mine {} //~ sealed

//= atomic_bytes
#[kernel] pub fn k(x: Atomics<u8>) {} //~ Element

//= bitwise_float_atomic
pub fn k(x: Atomics<f32>) { x[0].fetch_or(1.0); } //~ Integer

//= shuffled_reference
pub fn k(x: &mut f32) { wave::shuffle(x, 0); } //~ Pod

//= printed_string
pub fn k(x: &[u8]) { println!("{:?}", x); } //~ a kernel cannot print

//= printed_with_a_run_time_width
pub fn k(x: u8, width: usize) { println!("{x:width$}"); } //~ constant width and precision

//= launchers_on_a_struct_written_by_hand
pub struct Kernels(redwave::Module);
impl Kernels { fn module(&self) -> &redwave::Module { &self.0 } }
#[kernel] pub fn k(x: Output<u8>) {} //~ was not declared by `redwave_device::kernels!()`

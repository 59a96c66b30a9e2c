use redwave::{DeviceBuffer, Grid, PinnedBuffer, Stream};

#[derive(Clone, Copy)]
pub struct Settings(f32);
#[kernel]
pub fn scale(a: f32, x: &[f32], y: Output<f32>) {}
#[kernel]
pub fn pair(x: Output<f32>, y: Output<f32>) {}
#[kernel]
pub fn total(sum: Atomics<f32>) {}
#[kernel]
pub fn image(x: View2d<f32>) {}
#[kernel(instances(f32))]
pub fn generic<T: Pod>(x: T) {}

pub struct Host {
    kernels: Kernels,
    stream: Stream,
    grid: Grid,
    x: DeviceBuffer<f32>,
    y: DeviceBuffer<f32>,
    integers: DeviceBuffer<u32>,
    pinned: PinnedBuffer<f32>,
}

//= wrong_element_type
fn run(mut h: Host) {
    h.kernels.scale(&h.stream, h.grid, 2.0, &h.integers, &mut h.y); //~ not GPU memory that a kernel can read as `[f32]`
}

//= wrong_value_type
fn run(mut h: Host) {
    h.kernels.scale(&h.stream, h.grid, 2_u32, &h.x, &mut h.y); //~ expected `f32`, found `u32`
}

//= missing_argument
fn run(mut h: Host) {
    h.kernels.scale(&h.stream, h.grid, 2.0, &h.x); //~ takes 5 arguments but 4 arguments were supplied
}

//= host_reference
fn run(mut h: Host) {
    h.kernels.scale(&h.stream, h.grid, &Settings(2.0), &h.x, &mut h.y); //~ expected `f32`, found `&Settings`
}

//= host_slice_as_input
fn run(mut h: Host) {
    h.kernels.scale(&h.stream, h.grid, 2.0, &[1.0_f32][..], &mut h.y); //~ a kernel cannot use ordinary host memory
}

//= host_vector_as_output
fn run(mut h: Host) {
    h.kernels.scale(&h.stream, h.grid, 2.0, &h.x, &mut vec![0.0_f32]); //~ not GPU memory that a kernel can write
}

//= shared_borrow_as_output
fn run(mut h: Host) {
    h.kernels.scale(&h.stream, h.grid, 2.0, &h.x, &h.y); //~ an output must be borrowed with `&mut`
}

//= one_buffer_as_input_and_output
fn run(mut h: Host) {
    h.kernels.scale(&h.stream, h.grid, 2.0, &h.x, &mut h.x); //~ cannot borrow `h.x` as mutable
}

//= one_buffer_as_two_outputs
fn run(mut h: Host) {
    h.kernels.pair(&h.stream, h.grid, h.x.view_mut(), h.x.view_mut()); //~ as mutable more than once
}

//= pinned_memory_for_device_atomics
fn run(mut h: Host) {
    h.kernels.total(&h.stream, h.grid, &mut h.pinned); //~ native float atomics are not correct on pinned memory
}

//= rows_without_a_width
fn run(mut h: Host) {
    h.kernels.image(&h.stream, h.grid, &h.x); //~ give a linear buffer a width
}

//= unlisted_instance
fn run(mut h: Host) {
    h.kernels.generic::<u8>(&h.stream, h.grid, 1); //~ kernel `generic` has no such instance
}

//= forged_instance
impl HasGeneric<u8> for Kernels { const SIGNATURE: &'static redwave::__private::Signature = <Self as HasGeneric<f32>>::SIGNATURE; } //~ requires an `unsafe impl`

//= launchers_on_another_module
fn run(module: redwave::Module) -> Kernels {
    Kernels(module) //~ private fields
}

//= own_kind_of_input
#[derive(Clone, Copy, Pod, Zeroable)]
#[bytemuck(crate = "redwave_device::bytemuck")]
#[repr(transparent)]
pub struct Own(u32);
impl redwave::arg::Read<Own> for Vec<Own> { type Memory = (); fn view(&self) -> redwave::Slice<'_, Own, ()> { loop {} } } //~ sealed

//= current_device_from_another_driver
fn run(one: &dyn redwave::driver::Driver, other: &dyn redwave::driver::Driver) {
    other.leave(one.enter(0).unwrap().unwrap()); //~ call to unsafe function
}

//= foreign_image_without_unsafe
fn run(device: &redwave::Device) {
    Kernels::from_image(device, b"anything"); //~ call to unsafe function
}

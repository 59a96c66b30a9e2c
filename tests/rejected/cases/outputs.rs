use redwave_device::output::{Elements, Share, Slot, Strided};

//= forged_from_fields
pub fn k(y: Output<f32>) -> Output<f32> {
    Output { ..y } //~ private
}

//= forged_with_the_constructor
pub fn k(x: &[f32]) -> Output<f32> {
    Output::new(x.as_ptr().cast_mut(), x.len()) //~ is private
}

//= forged_from_arguments
pub fn k(mut arguments: redwave_device::__private::Arguments) {
    arguments.output::<f32, Strided>(); //~ call to unsafe function
}

//= forged_from_zeros
pub fn k() {
    let y: Output<f32> = redwave_device::bytemuck::Zeroable::zeroed(); //~ Zeroable
}

//= forged_from_an_input
pub fn k(x: &[f32]) {
    let y: Output<f32> = x.into(); //~ From<&[f32]>
}

//= copied
pub fn k(y: Output<f32, PerThread>) {
    let (first, second) = (y.element(), y.element()); //~ use of moved value: `y`
}

//= cloned
pub fn k(y: Output<f32>) {
    let twin = y.clone(); //~ no method named `clone`
}

//= cloned_iterator
pub fn k(y: Output<f32>) {
    let twice = y.into_iter().cycle(); //~ Clone` is not satisfied
}

//= cloned_run
pub fn k(run: Share<f32, Runs<4>>) {
    let twin = Clone::clone(&run); //~ Clone` is not satisfied
}

//= reborrowed_twice
pub fn k(mut y: Output<f32>) {
    let both = y.reborrow().into_iter().zip(y.reborrow()); //~ as mutable more than once
}

//= passed_to_another_lane
pub fn k(y: Output<f32>) {
    wave::broadcast(y, 0); //~ Pod` is not satisfied
}

//= element_passed_through_shared_memory
#[kernel] pub fn k(mailbox: Shared<[&'static mut f32; 4]>) {} //~ Pod

//= static_lifetime
#[kernel] pub fn k(y: Output<'static, f32>) {} //~ must outlive `'static`

//= static_input
#[kernel] pub fn k(x: &'static [f32]) {} //~ must outlive `'static`

//= leaked_to_a_static
static LEAK: std::sync::Mutex<Option<&'static mut f32>> = std::sync::Mutex::new(None);
#[kernel]
pub fn k(y: Output<f32, PerThread>) {
    *LEAK.lock().unwrap() = y.element().map(|(_, y)| y); //~ must outlive `'static`
}

//= kept_in_a_static
static LEAK: std::sync::Mutex<Option<Output<'static, f32>>> = std::sync::Mutex::new(None); //~ cannot be sent between threads safely

//= look_alike_output
pub struct Output<'a, T>(&'a mut [T]);
#[kernel] pub fn k(y: Output<f32>) {} //~ mismatched types

//= alias_of_a_mutable_slice
type Output<'a, T> = &'a mut [T];
#[kernel] pub fn k(y: Output<f32>) {} //~ mismatched types

//= output_disguised_as_a_view
type View2d<'a, T> = Output2d<'a, T>;
#[kernel] pub fn k(y: View2d<f32>) {} //~ mismatched types

//= indexed
pub fn k(mut y: Output<f32>) {
    y[0] = 1.0; //~ write `for (i, y) in y { *y = ... }`
}

//= scattered_without_unsafe
pub fn k(mut y: Output<f32, Scatter>) {
    y.write(0, 1.0); //~ call to unsafe function
}

//= scattered_on_another_partition
pub fn k(mut y: Output<f32>) {
    y.as_mut_ptr(); //~ no method named `as_mut_ptr`
}

//= partition_chosen_per_thread
pub fn k(y: Output<f32>) {
    if thread::index() % 2 == 1 {
        y.element(); //~ no method named `element`
    }
}

//= run_length_chosen_per_thread
fn by_fours(y: Output<f32, Runs<4>>) {}
pub fn k(mut y: Output<f32, Runs<2>>) {
    if thread::index() % 2 == 1 {
        by_fours(y.reborrow()); //~ expected `4`, found `2`
    }
}

//= row_width_chosen_per_thread
pub fn k(mut y: Output2d<f32>) {
    y.region.extent[0] = 4 + thread::index() % 2; //~ is private
}

//= rows_made_from_a_line
pub fn k(y: Output<f32>) {
    let rows: Output2d<f32> = y.into(); //~ From<
}

//= slot_written_by_every_thread
pub fn k(slot: Slot<f32>) {
    *slot = 1.0; //~ cannot be dereferenced
}

//= run_of_nothing
#[kernel] pub fn k(y: Output<f32, Runs<0>>) {} //~ from 1 to 1024 elements

//= tile_of_nothing
#[kernel] pub fn k(y: Output2d<f32, Tiles<4, 0>>) {} //~ from 1 to 1024 elements

//= own_partition
pub struct Everything;
impl redwave_device::output::Partition for Everything {} //~ sealed

//= own_layout_without_unsafe
pub struct Everything;
impl redwave_device::layout::Layout for Everything { //~ requires an `unsafe impl` declaration
    type Shape = [(); 1];
    fn tile(_: redwave_device::layout::BlockShape) -> [usize; 1] { [1] }
    fn origin() -> [usize; 1] { [0] }
}

//= layout_changed_by_subtyping
pub fn k<'a>(y: Output<'a, f32, for<'b> fn(&'b u8)>) -> Output<'a, f32, fn(&'static u8)> {
    y //~ mismatched types
}

//= share_of_another_layout
pub fn k(share: Share<f32, Stripes<1, 4>>) -> Share<f32, redwave_device::layout::BlockStripes<1, 4>> {
    share //~ mismatched types
}

//= share_used_whole_and_by_stripes
pub fn k(mut share: Share<f32, redwave_device::layout::BlockStripes<1, 1>>) {
    let stripes = share.into_iter();
    share.store([[1.0]]); //~ moved value: `share`
}

//= layout_of_another_rank
#[kernel] pub fn k(y: Output2d<f32, Runs<4>>) {} //~ not a layout

//= view_written
pub fn k(x: View2d<f32>) {
    x[0][0] = 1.0; //~ cannot assign
}

//= atomic_written_plainly
pub fn k(mut x: Atomics<u32>) {
    *x[0].0.get_mut() = 1; //~ is private
}

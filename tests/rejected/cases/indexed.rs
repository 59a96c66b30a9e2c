use redwave_device::{cell::Cell, output::{Point, Strided}, shared::Read};

//= cells_forged_from_an_input
pub fn k(x: &[f32]) -> Cells<f32> {
    x.into() //~ From<&[f32]>
}

//= cells_forged_from_fields
pub fn k<'a>(x: &'a [Cell<f32>]) -> Cells<'a, f32> {
    Cells(x) //~ private
}

//= cell_forged_from_a_value
pub fn k() {
    let cell = Cell(core::cell::UnsafeCell::new(true)); //~ private
}

//= cell_lends_no_reference
pub fn k(x: Cells<'_, f32>) -> &f32 {
    &x[0] //~ mismatched types
}

//= cells_kept_while_their_elements_are_borrowed
pub fn k(x: &mut [f32]) -> f32 {
    let cells = Cells::from(&mut *x);
    let first = &x[0]; //~ cannot borrow `x[_]` as immutable
    cells[0].set(1.0);
    *first
}

//= cells_that_a_race_could_make_invalid
#[kernel] pub fn k(x: Cells<char>) {} //~ `char: Pod` is not satisfied

//= cells_of_an_input
#[kernel] pub fn k(x: ViewNd<Cell<f32>, 2>) {} //~ `redwave_device::cell::Cell<f32>: Pod` is not satisfied

//= shared_cells_before_written
pub fn k(tile: Shared<[u32; 4]>) {
    tile.then_cells(); //~ no method named `then_cells`
}

//= shared_cell_kept_past_the_barrier
pub fn k(tile: Shared<[u32; 4], Read>) {
    let cells = block::sync(tile.then_cells());
    let kept = &cells[0];
    let read = block::sync(cells); //~ cannot move out of `cells` because it is borrowed
    kept.set(read[1]);
}

//= view_forged_from_fields
pub fn k(x: ViewNd<f32, 2>) -> ViewNd<f32, 2> {
    ViewNd { ..x } //~ private
}

//= view_outlives_its_elements
pub fn k() -> ViewNd<'static, f32, 2> {
    let own = [0.0; 4];
    ViewNd::new(&own, [2, 2]).transposed() //~ cannot return value referencing local variable
}

//= view_written
pub fn k(mut x: ViewNd<f32, 2>) {
    x[[0, 0]] = 1.0; //~ cannot assign
}

//= view_indexed_by_another_rank
pub fn k(x: ViewNd<f32, 3>) -> f32 {
    x[[0, 0]] //~ mismatched types
}

//= output_forged_from_fields
pub fn k(y: OutputNd<f32, 3>) -> OutputNd<f32, 3> {
    OutputNd { ..y } //~ private
}

//= output_gone_over_twice_at_once
pub fn k(mut y: OutputNd<f32, 3>) {
    for ((_, a), (_, b)) in y.reborrow().into_iter().zip(y.reborrow()) {} //~ cannot borrow `y` as mutable more than once
}

//= output_copied
pub fn k(y: OutputNd<f32, 3>) {
    let both = (y, y); //~ use of moved value: `y`
}

//= output_transposed_by_one_thread
pub fn k(y: OutputNd<f32, 2>) {
    y.transposed(); //~ no method named `transposed`
}

//= element_of_a_point_taken_twice
pub fn k(point: Point<f32, 3>) {
    let both = (point.element(), point.element()); //~ use of moved value: `point`
}

//= row_walked_twice_at_once
pub fn k(y: Output2d<f32, Rows<1>>) {
    for (_, mut row) in y {
        for (a, b) in row.elements().zip(row.elements()) {} //~ cannot borrow `row` as mutable more than once
    }
}

//= struct_with_a_static_slice
#[derive(Parameter)] pub struct Kept { x: &'static [f32] } //~ 'static
#[kernel] pub fn k(kept: Kept) {}

//= struct_with_a_mutable_slice
#[derive(Parameter)] pub struct Both<'a> { x: &'a mut [f32] } //~ every thread would hold this `&mut`

//= struct_with_shared_memory
#[derive(Parameter)] pub struct Two<'a> { a: Shared<'a, [f32; 4]>, b: Shared<'a, [f32; 4]> } //~ must be a parameter of its own

//= struct_with_an_output_that_looks_like_an_input
type View2d<'a, T> = Output2d<'a, T>;
#[derive(Parameter)] pub struct Hidden<'a> { y: View2d<'a, f32> } //~ mismatched types

//= struct_with_a_buffer_as_input_and_output
#[derive(Parameter)] pub struct Both<'a> { x: &'a [f32], y: Output<'a, f32> }
#[kernel] pub fn k(both: Both) {}
pub fn launch(kernels: &Kernels, stream: &redwave::Stream, mut x: redwave::DeviceBuffer<f32>) {
    kernels.k(stream, redwave::Grid::auto(), &mut BothArgument { x: &x, y: &mut x }); //~ cannot borrow `x` as mutable
}

//= struct_with_an_output_passed_as_shared
#[derive(Parameter)] pub struct Results<'a> { y: Output<'a, f32> }
#[kernel] pub fn k(a: Results, b: Results) {}
pub fn launch(kernels: &Kernels, stream: &redwave::Stream, mut results: ResultsArgument) {
    kernels.k(stream, redwave::Grid::auto(), &mut results, &results); //~ types differ in mutability
}

//= optional_slice_that_is_also_an_output
#[kernel] pub fn k(x: Option<&[f32]>, y: Cells<f32>) {}
pub fn launch(kernels: &Kernels, stream: &redwave::Stream, mut x: redwave::DeviceBuffer<f32>) {
    kernels.k(stream, redwave::Grid::auto(), Some(&x), &mut x); //~ cannot borrow `x` as mutable
}

//= broadcast_view_as_an_output
#[kernel] pub fn k(y: OutputNd<f32, 2>) {}
pub fn launch(kernels: &Kernels, stream: &redwave::Stream, mut y: redwave::BufferNd<f32, 1>) {
    kernels.k(stream, redwave::Grid::auto(), &mut y.view().broadcast([4, 4]).unwrap()); //~ is not GPU memory that a kernel can write
}

//= plain_data_with_padding
#[derive(Clone, Copy, Pod, Zeroable)] #[repr(C)] pub struct Gap(u8, u32); //~ padding

//= plain_data_with_a_reference
#[derive(Clone, Copy, CheckedBitPattern)] #[repr(C)] pub enum Hidden { Some(&'static f32) } //~ is not satisfied

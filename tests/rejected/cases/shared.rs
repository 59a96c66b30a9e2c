use redwave_device::shared::{Advance, Before, Read};

//= read_before_written
pub fn k(tile: Shared<[f32; 4]>) -> f32 {
    tile[0] //~ cannot be indexed before the block has filled it
}

//= assigned_by_index
pub fn k(mut tile: Shared<[f32; 4]>) {
    tile[thread::index()] = 1.0; //~ write `let tile = block::sync(tile.fill(|i| ...));`
}

//= read_before_the_barrier
pub fn k(tile: Shared<[f32; 4]>) -> f32 {
    tile.fill(|_| 1.0)[0] //~ cannot index into a value
}

//= read_while_filled
pub fn k(tile: Shared<[f32; 4]>) {
    let read = block::sync(tile.fill(|_| 1.0));
    block::sync(read).fill(|i| read[3 - i]); //~ moved value: `read`
}

//= barrier_without_a_fill
pub fn k(tile: Shared<[f32; 4]>) {
    block::sync(tile); //~ `block::sync` cannot move
}

//= filled_while_readable
pub fn k(tile: Shared<[f32; 4], Read>) {
    tile.fill(|_| 1.0); //~ expected `f32`, found closure
}

//= written_while_readable
pub fn k(mut tile: Shared<[f32; 4], Read>) {
    tile[0] = 1.0; //~ cannot assign
}

//= element_kept_past_the_barrier
pub fn k(tile: Shared<[f32; 4], Read>) -> f32 {
    let kept = &tile[0];
    block::sync(tile).fill(|_| 1.0); //~ cannot move out of `tile` because it is borrowed
    *kept
}

//= atomic_kept_past_the_barrier
pub fn k(tile: Shared<[u32; 4], redwave_device::shared::Atomic>) {
    let kept = &tile[0];
    let read = block::sync(tile); //~ cannot move out of `tile` because it is borrowed
    kept.store(read[1]);
}

//= atomic_before_written
pub fn k(tile: Shared<[u32; 4]>) {
    tile.then_atomic(); //~ no method named `then_atomic`
}

//= copied_array
pub fn k(tile: Shared<[f32; 4]>) {
    let filled = (tile.fill(|_| 1.0), tile.fill(|_| 2.0)); //~ use of moved value: `tile`
}

//= layout_chosen_per_thread
pub fn k(tile: Shared<[u32; 4]>) {
    let written = if thread::index() % 2 == 1 { tile.store::<Runs<2>>([1; 2]) } else { tile.fill(|_| 1) }; //~ incompatible types
}

//= layout_chosen_per_thread_and_hidden_by_atomics
pub fn k(tile: Shared<[u32; 4]>) {
    let written = if thread::index() % 2 == 1 { tile.store::<Runs<2>>([1; 2]).then_atomic() } else { tile.fill(|_| 1).then_atomic() }; //~ incompatible types
}

//= barrier_on_a_borrow
pub fn k(tile: Shared<[f32; 4], Read>) {
    block::sync(&tile); //~ `block::sync` cannot move
}

//= advanced_without_a_barrier
pub fn k(tile: Shared<[f32; 4], Before<Read>>) {
    tile.advance(); //~ call to unsafe function
}

//= own_phase_change
pub struct Skip<'a>(Shared<'a, [f32; 4]>);
impl<'a> Advance for Skip<'a> { type Next = (); } //~ sealed

//= parameter_that_starts_readable
#[kernel] pub fn k(tile: Shared<[f32; 4], Read>) {} //~ mismatched types

//= swapped_per_thread
#[kernel]
pub fn k(mut a: Shared<[f32; 4]>, mut b: Shared<[f32; 4]>) {
    if thread::index() % 2 == 1 {
        core::mem::swap(&mut a, &mut b); //~ lifetime may not live long enough
    }
}

//= chosen_per_thread
#[kernel]
pub fn k(a: Shared<[f32]>, b: Shared<[f32]>) {
    let mine = if thread::index() % 2 == 1 { a } else { b }; //~ lifetime may not live long enough
}

//= two_arrays_with_one_lifetime
#[kernel] pub fn k<'a>(a: Shared<'a, [f32; 4]>, b: Shared<'a, [f32; 4]>) {} //~ lifetime may not live long enough

//= two_static_arrays
#[kernel] pub fn k(a: Shared<'static, [f32; 4]>, b: Shared<'static, [f32; 4]>) {} //~ must outlive `'static`

//= alias_that_hides_the_lifetime
type Shared<A> = redwave_device::shared::Shared<'static, A>;
#[kernel] pub fn k(a: Shared<[f32; 4]>) {} //~ must outlive `'static`

use redwave_device::{operator::Operator, prelude::*};

/// Composes maps `x -> a * x + b`, which does not commute.
#[derive(Clone, Copy, Default)]
pub struct Compose;

impl Operator<[u64; 2]> for Compose {
    const IDENTITY: [u64; 2] = [1, 0];

    fn combine([a, b]: [u64; 2], [c, d]: [u64; 2]) -> [u64; 2] {
        [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
    }
}

#[kernel(instances(
    (u32, Sum), (u8, Sum), (i16, Min), (i64, Max), (usize, Sum), (f32, Max), (f32, Sum), (f64, Min), ([u64; 2], Compose)
))]
pub fn combine<T: Pod, O: Operator<T> + Default>(x: &[T], out: Output<[[T; 4]; 2], PerThread>) {
    let (x, operator) = (x[thread::global_index()], O::default());
    let (wave, block) = (wave::scan(x, operator), block::scan(x, operator));
    let results = [
        [
            wave.exclusive,
            wave.inclusive,
            wave.total,
            wave::reduce(x, operator),
        ],
        [
            block.exclusive,
            block.inclusive,
            block.total,
            block::reduce(x, operator),
        ],
    ];
    if let Some((_, out)) = out.element() {
        *out = results;
    }
}

#[kernel(instances(u8, u32, f64, [u16; 5]))]
pub fn exchange<T: Pod>(x: &[T], lanes: &[usize], lane: usize, out: Output<[T; 2], PerThread>) {
    let i = thread::global_index();
    let results = [wave::shuffle(x[i], lanes[i]), wave::broadcast(x[i], lane)];
    if let Some((_, out)) = out.element() {
        *out = results;
    }
}

#[kernel]
pub fn vote(votes: &[u8], out: Output<[u64; 4], PerThread>) {
    let vote = votes[thread::global_index()] != 0;
    let results = [
        wave::ballot(vote),
        wave::any(vote).into(),
        wave::all(vote).into(),
        wave::reduce(vote.into(), Sum),
    ];
    if let Some((_, out)) = out.element() {
        *out = results;
    }
}

/// With a declared size, the compiler knows where the short wave ends.
#[kernel(block = (10, 7))]
pub fn count_declared(out: Output<[u32; 2], PerThread>) {
    let results = [wave::reduce(1, Sum), block::scan(1, Sum).inclusive];
    if let Some((_, out)) = out.element() {
        *out = results;
    }
}

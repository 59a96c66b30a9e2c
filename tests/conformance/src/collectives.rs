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
    (u32, Sum), (u8, Sum), (i16, Min), (i64, Max), (usize, Sum), (f32, Max), (f32, Sum), (f64, Min), ([u64; 2], Compose),
    ([i32; 3], Min)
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

#[kernel(instances(0, 3, 32))]
pub fn find_peers<const BITS: usize>(x: &[u32], out: Output<[u64; 3], PerThread>) {
    let peers = wave::matching::<BITS>(x[thread::global_index()]);
    let results = [
        peers,
        wave::count_before(peers) as u64,
        peers.trailing_zeros().into(),
    ];
    if let Some((_, out)) = out.element() {
        *out = results;
    }
}

#[kernel]
pub fn combine_waves(x: &[[u64; 2]], out: Output<[[u64; 2]; 3], PerThread>) {
    let scan = block::scan_waves(x[thread::global_index()], Compose);
    if let Some((_, out)) = out.element() {
        *out = [scan.exclusive, scan.inclusive, scan.total];
    }
}

/// Makes `EACH` reductions in every round, and one more in the rounds that `extra` has a bit for.
#[kernel(block = 256, instances((1, false), (2, false), (3, false), (2, true)))]
pub fn reduce_in_rounds<const EACH: usize, const EXTRA: bool>(
    rounds: u32,
    extra: u32,
    out: Output<u32, PerThread>,
) {
    let mut total = 0_u32;
    let mut reduce = || {
        total = block::reduce(
            (total >> 9 | 1).wrapping_mul(thread::index() as u32 + 77),
            Sum,
        )
    };
    for round in 0..rounds {
        redwave_device::unroll::<EACH>(|_| reduce());
        if EXTRA && extra >> round & 1 == 1 {
            reduce();
        }
    }
    if let Some((_, out)) = out.element() {
        *out = total;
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

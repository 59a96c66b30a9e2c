//! Calls through pointers, and recursion.

use core::hint::black_box;

use redwave_device::prelude::*;

pub trait Step {
    fn apply(&self, x: u32) -> u32;

    fn twice(&self, x: u32) -> u32 {
        self.apply(self.apply(x))
    }
}

struct Add(u32);
struct Rotate;
/// Holds further steps, so its method can reach itself through the vtable.
struct Both<'a>(&'a dyn Step, &'a dyn Step);

impl Step for Add {
    fn apply(&self, x: u32) -> u32 {
        x.wrapping_add(self.0)
    }
}

impl Step for Rotate {
    fn apply(&self, x: u32) -> u32 {
        x.rotate_left(5)
    }

    fn twice(&self, x: u32) -> u32 {
        !x
    }
}

impl Step for Both<'_> {
    fn apply(&self, x: u32) -> u32 {
        self.1.twice(self.0.apply(x)) ^ 1
    }
}

static TABLE: [fn(f32) -> f32; 3] = [|x| x * x, |x| x + 0.5, Float::sqrt];

fn fibonacci(n: u32) -> u32 {
    if n < 2 {
        n
    } else {
        fibonacci(n - 1) + fibonacci(n - 2)
    }
}

fn ackermann(m: u32, n: u32) -> u32 {
    match (m, n) {
        (0, _) => n + 1,
        (_, 0) => ackermann(m - 1, 1),
        _ => ackermann(m - 1, ackermann(m, n - 1)),
    }
}

/// Two functions that call each other, and lend each call an array of their own.
fn outer(depth: u32, parent: &mut [u32; 3]) -> (u8, f64) {
    let mut own = [depth; 3];
    let (count, sum) = (0..depth % 3).fold((0_u8, 0.5), |(count, sum), branch| {
        let wide = inner(depth - 1, branch as usize, &mut own);
        (
            count.wrapping_add((wide >> 64) as u8),
            sum * 0.25 + f64::from(wide as u32),
        )
    });
    parent[depth as usize % 3] ^= own.iter().fold(0_u32, |all, x| all.wrapping_mul(31) ^ x);
    (count, sum)
}

fn inner(depth: u32, index: usize, parent: &mut [u32; 3]) -> u128 {
    parent[index] = parent[index].wrapping_mul(7) + 1;
    let (count, sum) = outer(depth, parent);
    let more = if depth > 3 {
        inner(depth - 3, 2 - index, parent)
    } else {
        1 << 64
    };
    (u128::from(count) << 64 | u128::from(sum.to_bits() >> 32)).wrapping_add(more)
}

/// A list whose links are on the stack.
struct Link<'a>(u32, Option<&'a Link<'a>>);

fn chain(n: u32, tail: Option<&Link>) -> u32 {
    match n {
        0 => core::iter::successors(tail, |link| link.1)
            .fold(0_u32, |all, link| all.wrapping_mul(3) ^ link.0),
        _ => chain(n - 1, Some(&Link(n * n, tail))),
    }
}

/// Takes no stack, however deep it goes.
fn count_down(n: u32, sum: u32) -> u32 {
    if n == 0 {
        sum
    } else {
        count_down(n - 1, sum.rotate_left(1) ^ n)
    }
}

pub fn called(i: usize) -> [u32; 10] {
    let (n, add) = (i as u32, Add(i as u32));
    let pair = Both(&add, &Rotate);
    let steps: [&dyn Step; 4] = [&add, &Rotate, &pair, &Both(&pair, &pair)];
    let mut seen = 0;
    let (mut count, mut double) = (
        |x: u32| {
            seen += x;
            x
        },
        |x: u32| 2 * x,
    );
    let closures: [&mut dyn FnMut(u32) -> u32; 2] = [&mut count, &mut double];
    let result = closures[i / 2 % 2](n);
    let mut top = [0; 3];
    let (count, sum) = outer(n % 9, &mut top);
    [
        steps[i % 4].twice(n),
        TABLE[i % 3](n as f32).to_bits(),
        result << 16 | seen,
        fibonacci(n % 12),
        ackermann(n % 3, n % 4),
        count.into(),
        (sum as f32).to_bits(),
        top[0] ^ top[1] ^ top[2],
        chain(n % 20, None),
        count_down(n * 20, 0),
    ]
}

#[kernel(block = 64)]
pub fn calls(out: Output<[u32; 10]>) {
    for (i, out) in out {
        *out = called(i);
    }
}

/// With [`pong`], a cycle that has no direct call until the constant indices are folded.
fn ping(depth: u32, x: u32) -> u32 {
    static PLAYERS: [fn(u32, u32) -> u32; 2] = [ping, pong];
    if depth == 0 {
        return x;
    }
    let [near, far] = [1, x as usize % 2].map(|index| PLAYERS[index]);
    near(depth - 1, x + 1) ^ far(depth - 1, x / 3).rotate_left(3)
}

fn pong(depth: u32, x: u32) -> u32 {
    let (back, on) = (|x| ping(depth, x), |x| pong(depth - 1, x));
    let returns: [&dyn Fn(u32) -> u32; 2] = [&back, &on];
    match depth {
        0 => !x,
        _ => returns[x as usize % 2](x * 5).wrapping_add(returns[1](x + 2)),
    }
}

/// Its states name each other, but none calls another.
struct State(fn(&mut u32) -> State);

fn halve(x: &mut u32) -> State {
    *x /= 2;
    State([halve, triple][*x as usize % 2])
}

fn triple(x: &mut u32) -> State {
    *x = 3 * *x + 1;
    State(halve)
}

pub fn referred(i: usize) -> [u32; 2] {
    let mut x = i as u32;
    let mut state = halve(&mut x);
    for _ in 0..i % 7 {
        state = state.0(&mut x);
    }
    [ping(i as u32 % 4, i as u32), x]
}

#[kernel(block = 64)]
pub fn cycles_of_references(out: Output<[u32; 2], PerThread>) {
    if let Some((i, out)) = out.element() {
        *out = referred(i);
    }
}

pub fn descend(depth: u32) -> u32 {
    match depth {
        0 => 1,
        _ => descend(depth - 1).rotate_left(3) ^ depth, // the recursive call
    }
}

#[kernel]
pub fn descend_by_default(depths: &[u32], out: Output<u32>) {
    for (i, out) in out {
        *out = descend(depths[i]);
    }
}

#[kernel(stack = 16_384)]
pub fn descend_far(depths: &[u32], out: Output<u32>) {
    for (i, out) in out {
        *out = descend(depths[i]);
    }
}

fn largest(x: &[u32], start: usize, end: usize) -> u32 {
    match end - start {
        1 => x[start], // the check
        len => largest(x, start, start + len / 2)
            .max(largest(x, start + len / 2, end).saturating_sub(1)),
    }
}

/// Recursion between barriers, with a check in it.
#[kernel(block = 64)]
pub fn recurse_between_barriers(x: &[u32], out: Output<u32, PerBlock>, tile: Shared<[u32; 64]>) {
    let tile = block::sync(tile.fill(|i| largest(x, 0, i + 1)));
    let total = block::reduce(largest(&*tile, thread::index(), 64), Sum);
    out.into_iter().for_each(|(_, out)| out.set(total));
}

pub fn expected_between_barriers(x: &[u32]) -> u32 {
    let tile: [u32; 64] = core::array::from_fn(|i| largest(x, 0, i + 1));
    (0..64).map(|i| largest(&tile, i, 64)).sum()
}

/// The threads of a block meet only if they all choose the first.
#[kernel(block = 64)]
pub fn choose_a_collective(choices: &[u32], out: Output<u32, PerThread>) {
    let steps: [fn(u32) -> u32; 2] = [|x| block::reduce(x, Sum), |x| x + 1];
    let result = black_box(steps)[choices[thread::index()] as usize](1);
    out.element().into_iter().for_each(|(_, out)| *out = result);
}

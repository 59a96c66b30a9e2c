// Chooses launches for each function, runs every element of each, and prints what must happen.
//
// A first run with long slices finds how much of them a function needs. The lengths are then chosen
// around that, so that checks pass by a hair, or fail in the last, a middle or the first iteration.

use std::cell::{Cell, RefCell};
use std::panic::{catch_unwind, resume_unwind};

type Function = fn([usize; 3], Numbers, &[u32], &[u8]) -> u32;

thread_local! {
    /// The least index that has memory behind it.
    static FLOOR: Cell<usize> = Cell::new(0);
    static NEEDED: Cell<[usize; 2]> = Cell::new([0; 2]);
    static FUEL: Cell<u32> = Cell::new(0);
    static PANIC: RefCell<Option<(u32, u32, Option<(u64, u64)>)>> = RefCell::new(None);
}

/// Gives up a launch that cannot be run on the GPU. The panic hook does not see this.
fn give_up() -> ! {
    resume_unwind(Box::new(()))
}

fn at(slice: usize, index: usize) -> usize {
    if index < FLOOR.get() { give_up() }
    let mut needed = NEEDED.get();
    needed[slice] = needed[slice].max(index.saturating_add(1));
    NEEDED.set(needed);
    index
}

fn until(slice: usize, end: usize) -> usize {
    if end > FLOOR.get() { at(slice, end - 1); }
    end
}

fn tick() {
    FUEL.set(FUEL.get().checked_sub(1).unwrap_or_else(|| give_up()));
}

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 += 1;
        digest([self.0]) as usize % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

/// The digest of the results, or of each panic. `None` if the launch cannot be run.
fn outcome(function: Function, shape: Shape, launch: &Launch, (words, bytes): (&[u32], &[u8])) -> Option<Result<u32, Vec<u32>>> {
    let floor = launch.floor();
    FLOOR.set(floor);
    // Only the elements from the floor on exist, and `at` sees to it that no other is read.
    let (a, b) = unsafe {
        (
            &*std::ptr::slice_from_raw_parts(words.as_ptr().wrapping_sub(floor), launch.lens[0]),
            &*std::ptr::slice_from_raw_parts(bytes.as_ptr().wrapping_sub(floor), launch.lens[1]),
        )
    };
    let (mut results, mut panics) = (Vec::new(), Vec::new());
    for (x, y) in (0..launch.height).flat_map(|y| (0..launch.width).map(move |x| (x, y))) {
        FUEL.set(300);
        match catch_unwind(|| function([x, y, launch.width], launch.numbers, a, b)) {
            Ok(result) => results.push(result.into()),
            Err(_) => {
                let (line, column, bounds) = PANIC.take()?;
                panics.push(panic_digest(line, column, bounds, [x % launch.threads(shape)[0], y]));
            }
        }
    }
    Some(if panics.is_empty() { Ok(digest(results)) } else { Err(panics) })
}

fn choose(random: &mut Random, shape: Shape) -> Launch {
    let size = |random: &mut Random| match random.below(14) {
        0 => random.pick(&[0, 255, 256, 65_537, i32::MAX as u32, 1 << 31, u32::MAX - 1, u32::MAX]),
        _ => 1 + random.below(7) as u32,
    };
    let (n, m) = (size(random), size(random));
    let shift = if random.below(12) == 0 { random.pick(&[i32::MIN, i32::MAX]) } else { random.below(7) as i32 - 3 };
    // The slices then end on either side of a limit of 32-bit offsets, lengths or indices.
    let limit: usize = random.pick(&[(1 << 30) - (1 << 18), 1 << 30, 1 << 31, (1 << 32) - (1 << 20), 1 << 32]);
    let base = match random.below(4) {
        0 if shape.has_base => limit - random.pick(&[0, 1, 30, 200, DATA]),
        1 if shape.has_base => random.below(5),
        _ => 0,
    };
    let (width, height) = match (shape.is_2d, random.below(3)) {
        (true, _) => (1 + random.below(20), 1 + random.below(18)),
        (false, 0) => ((n as usize % 8 * (m as usize % 8)).max(1) * (1 + random.below(4)), 1),
        (false, _) if shape.is_element_wise => (1 + random.below(2600), 1),
        (false, _) => (1 + random.below(100), 1),
    };
    Launch {
        numbers: (n, m, shift, random.pick(&[0.0, 0.5, 0.75, 1.0, 2.5, -1.0, 3e9, f32::NAN]), base),
        lens: [0; 2],
        width,
        height,
        blocks: if shape.strides && random.below(8) == 0 { 1 } else { usize::MAX },
        skew: if random.below(2) == 0 { [random.below(4); 3] } else { [0; 3].map(|_| random.below(4)) },
    }
}

fn main() {
    std::panic::set_hook(Box::new(|info| {
        let text = info.payload_as_str().unwrap_or_default();
        let bounds = text.strip_prefix("index out of bounds: the len is ").and_then(|it| it.split_once(" but the index is "));
        let place = info.location().unwrap();
        PANIC.set(Some((place.line(), place.column(), bounds.map(|(len, index)| (len.parse().unwrap(), index.parse().unwrap())))));
    }));
    let (words, bytes) = data();
    for (number, &(function, shape, seed)) in FUNCTIONS.iter().enumerate() {
        let random = &mut Random(seed << 20);
        for _ in 0..5 {
            let mut launch = choose(random, shape);
            let (base, end) = (launch.numbers.4, launch.floor() + DATA);
            launch.lens = [end; 2];
            NEEDED.set([base; 2]);
            outcome(function, shape, &launch, (&words, &bytes));
            let needed = NEEDED.get().map(|it| if it > end { base + random.below(400) } else { it });
            let short = random.below(2);
            let cut = random.pick(&[1, 1, 1, 2, (needed[short] - base) / 2, needed[short] - base]);
            for cut in [0, cut] {
                launch.lens = needed;
                launch.lens[short] = needed[short].saturating_sub(cut).max(launch.floor());
                match outcome(function, shape, &launch, (&words, &bytes)) {
                    Some(Ok(digest)) => println!("{number} {launch} = {digest}"),
                    Some(Err(panics)) => println!("{number} {launch} ! {}", Vec::from_iter(panics.iter().map(u32::to_string)).join(" ")),
                    None => {}
                }
            }
        }
    }
}

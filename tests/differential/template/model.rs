// A block of threads on the CPU, with the part of `redwave-device` that generated functions call. It is
// written from the manual and shares no code with that crate. A thread is a future, and waits by yielding.

use model::{Atomic, Max, Min, Operator, Shared, Sum, block, thread, wave};

mod model {
    use std::cell::Cell;
    use std::ops::{Deref, Range};
    use std::pin::Pin;
    use std::task::{Context, Poll, Waker};

    const MOST_THREADS: usize = 256;

    // The program has one thread of its own.
    static mut BLOCK: usize = 0;
    static mut BLOCK_SIZE: usize = 0;
    static mut WAVE_SIZE: usize = 0;
    static mut THREAD: usize = 0;
    static mut SHARED: [u64; 8192] = [0; 8192];
    /// The meeting of each wave, and last of the block.
    static mut MEETINGS: [Meeting; MOST_THREADS / 32 + 1] = [const { Meeting::NONE }; _];

    pub fn start_block(index: usize, size: usize, wave_size: usize) {
        unsafe { (BLOCK, BLOCK_SIZE, WAVE_SIZE) = (index, size, wave_size) };
    }

    pub fn switch_to(thread: usize) {
        unsafe { THREAD = thread };
    }

    /// Runs each thread in turn until it waits, until all have ended.
    pub fn run(mut threads: Vec<Pin<Box<dyn Future<Output = [u64; 4]>>>>) -> Vec<[u64; 4]> {
        let (mut results, mut context) = (vec![None; threads.len()], Context::from_waker(Waker::noop()));
        for _ in 0..100_000 {
            for (index, thread) in threads.iter_mut().enumerate() {
                switch_to(index);
                if results[index].is_none() && let Poll::Ready(result) = thread.as_mut().poll(&mut context) {
                    results[index] = Some(result);
                }
            }
            if !results.contains(&None) {
                return results.into_iter().flatten().collect();
            }
        }
        panic!("threads wait for one that never comes");
    }

    /// Where the threads of a wave or a block exchange values.
    struct Meeting {
        brought: [u64; MOST_THREADS],
        arrived: usize,
        /// How many times all have met, and what came of the last time.
        round: usize,
        outcome: [u64; MOST_THREADS],
    }

    impl Meeting {
        const NONE: Self = Self { brought: [0; _], arrived: 0, round: 0, outcome: [0; _] };
    }

    /// A wave or a block, as one of its threads sees it.
    #[derive(Clone, Copy)]
    struct Group {
        meeting: usize,
        size: usize,
        rank: usize,
    }

    impl Group {
        fn wave() -> Self {
            let size = wave::size().min(block::size() - wave::index() * wave::size());
            Self { meeting: wave::index(), size, rank: wave::lane() }
        }

        fn block() -> Self {
            Self { meeting: MOST_THREADS / 32, size: block::size(), rank: thread::index() }
        }

        /// Waits for every thread's value. The last to come applies `work` to them, and all get the outcome.
        async fn meet(self, value: u64, work: &dyn Fn(&mut [u64])) -> &'static [u64] {
            let meeting = move || unsafe { &mut MEETINGS[self.meeting] };
            let (it, round) = (meeting(), meeting().round);
            it.brought[self.rank] = value;
            it.arrived += 1;
            if it.arrived == self.size {
                (it.outcome, it.arrived, it.round) = (it.brought, 0, round + 1);
                work(&mut it.outcome[..self.size]);
            }
            std::future::poll_fn(|_| if meeting().round == round { Poll::Pending } else { Poll::Ready(()) }).await;
            &meeting().outcome[..self.size]
        }

        /// The exclusive scan, the inclusive scan and the total, where this thread stands for `ranks`.
        async fn scan(self, value: u64, ranks: Range<usize>, identity: u64, combine: fn(u64, u64) -> u64) -> [u64; 3] {
            let all = self.meet(value, &|all| (1..all.len()).for_each(|i| all[i] = combine(all[i - 1], all[i]))).await;
            [if ranks.start == 0 { identity } else { all[ranks.start - 1] }, all[ranks.end - 1], all[self.size - 1]]
        }

        /// A bit for each thread that has this one's value.
        async fn matching(self, value: u64) -> u64 {
            self.meet(value, &|all| {
                let (values, mut done) = (all.to_vec(), 0_u64);
                for first in 0..all.len() {
                    if done >> first & 1 == 0 {
                        let same = (first..all.len()).filter(|&i| values[i] == values[first]);
                        let lanes = same.clone().map(|i| 1 << i).sum();
                        same.for_each(|i| all[i] = lanes);
                        done |= lanes;
                    }
                }
            }).await[self.rank]
        }
    }

    // Values that threads exchange have at most eight bytes.
    fn pack<T: Copy>(value: T) -> u64 {
        const { assert!(size_of::<T>() <= 8) };
        let mut word = 0;
        unsafe { *(&raw mut word as *mut T) = value };
        word
    }

    fn unpack<T: Copy>(word: u64) -> T {
        unsafe { *(&raw const word as *const T) }
    }

    pub trait Operator<T>: Copy {
        const IDENTITY: T;
        fn combine(left: T, right: T) -> T;
    }

    #[derive(Clone, Copy)]
    pub struct Sum;
    #[derive(Clone, Copy)]
    pub struct Min;
    #[derive(Clone, Copy)]
    pub struct Max;

    pub struct Scan<T> {
        pub exclusive: T,
        pub inclusive: T,
        pub total: T,
    }

    async fn scan<T: Copy, O: Operator<T>>(group: Group, value: T, ranks: Range<usize>) -> Scan<T> {
        let combine = |left, right| pack(O::combine(unpack(left), unpack(right)));
        let [exclusive, inclusive, total] = group.scan(pack(value), ranks, pack(O::IDENTITY), combine).await;
        Scan { exclusive: unpack(exclusive), inclusive: unpack(inclusive), total: unpack(total) }
    }

    pub mod thread {
        pub fn index() -> usize { unsafe { super::THREAD } }
        pub fn global_index() -> usize { super::block::index() * super::block::size() + index() }
    }

    pub mod wave {
        use super::*;

        pub fn size() -> usize { unsafe { WAVE_SIZE } }
        pub fn lane() -> usize { thread::index() % size() }
        pub fn index() -> usize { thread::index() / size() }
        pub fn count() -> usize { block::size().div_ceil(size()) }
        pub fn count_before(lanes: u64) -> usize { (lanes & !(!0 << lane())).count_ones() as usize }

        pub async fn ballot(vote: bool) -> u64 {
            Group::wave().meet(u64::from(vote) << lane(), &|all| all[0] = all.iter().sum()).await[0]
        }

        pub async fn any(vote: bool) -> bool { ballot(vote).await != 0 }
        pub async fn all(vote: bool) -> bool { ballot(!vote).await == 0 }

        pub async fn matching<const BITS: usize>(value: u32) -> u64 {
            Group::wave().matching(u64::from(value) % (1 << BITS)).await
        }

        pub async fn shuffle<T: Copy>(value: T, lane: usize) -> T {
            unpack(Group::wave().meet(pack(value), &|_| {}).await[lane % size()])
        }

        pub use shuffle as broadcast;

        pub fn scan<T: Copy, O: Operator<T>>(value: T, _: O) -> impl Future<Output = Scan<T>> {
            super::scan::<T, O>(Group::wave(), value, lane()..lane() + 1)
        }

        pub async fn reduce<T: Copy>(value: T, operator: impl Operator<T>) -> T { scan(value, operator).await.total }
    }

    pub mod block {
        use super::*;

        pub fn size() -> usize { unsafe { BLOCK_SIZE } }
        pub fn index() -> usize { unsafe { BLOCK } }
        pub async fn barrier() { Group::block().meet(0, &|_| {}).await; }

        pub async fn sync<S: Advance>(shared: S) -> S::Next {
            barrier().await;
            shared.advance()
        }

        pub fn scan<T: Copy, O: Operator<T>>(value: T, _: O) -> impl Future<Output = Scan<T>> {
            super::scan::<T, O>(Group::block(), value, thread::index()..thread::index() + 1)
        }

        pub fn scan_waves<T: Copy, O: Operator<T>>(value: T, _: O) -> impl Future<Output = Scan<T>> {
            let (first, lanes) = (wave::index() * wave::size(), Group::wave().size);
            let value = if wave::lane() == lanes - 1 { value } else { O::IDENTITY };
            super::scan::<T, O>(Group::block(), value, first..first + lanes)
        }

        pub async fn reduce<T: Copy>(value: T, operator: impl Operator<T>) -> T { scan(value, operator).await.total }
    }

    /// The block's one shared array. Of its phases, only the atomic one needs a type of its own here.
    pub struct Shared<A>(*mut A);
    pub struct BeforeAtomic<A>(*mut A);
    pub struct SharedAtomics<A>(*mut A);

    impl<T, const N: usize> Shared<[T; N]> {
        pub fn new() -> Self {
            Self((&raw mut SHARED).cast())
        }

        pub fn fill(self, mut element: impl FnMut(usize) -> T) -> Self {
            let mut index = thread::index();
            while index < N {
                unsafe { (*self.0)[index] = element(index) };
                index += block::size();
            }
            self
        }

        pub fn then_atomic(self) -> BeforeAtomic<[T; N]> {
            BeforeAtomic(self.0)
        }
    }

    impl<A> Deref for Shared<A> {
        type Target = A;
        fn deref(&self) -> &A { unsafe { &*self.0 } }
    }

    impl<T, const N: usize> Deref for SharedAtomics<[T; N]> {
        type Target = [Atomic<T>; N];
        fn deref(&self) -> &Self::Target { unsafe { &*self.0.cast() } }
    }

    pub trait Advance {
        type Next;
        fn advance(self) -> Self::Next;
    }

    macro_rules! phases {
        ($($from:ident => $to:ident),*) => { $(impl<A> Advance for $from<A> {
            type Next = $to<A>;
            fn advance(self) -> $to<A> { $to(self.0) }
        })* };
    }
    phases!(Shared => Shared, BeforeAtomic => SharedAtomics, SharedAtomics => Shared);

    #[repr(transparent)]
    pub struct Atomic<T>(Cell<T>);

    macro_rules! numbers {
        ($($($type:ident)*: $add:ident, $sub:ident, $least:ident, $most:ident;)*) => { $($(
            impl Operator<$type> for Sum {
                const IDENTITY: $type = 0 as $type;
                fn combine(left: $type, right: $type) -> $type { left.$add(right) }
            }

            impl Operator<$type> for Min {
                const IDENTITY: $type = $type::$most;
                fn combine(left: $type, right: $type) -> $type { left.min(right) }
            }

            impl Operator<$type> for Max {
                const IDENTITY: $type = $type::$least;
                fn combine(left: $type, right: $type) -> $type { left.max(right) }
            }

            impl Atomic<$type> {
                pub fn load(&self) -> $type { self.0.get() }
                pub fn store(&self, value: $type) { self.0.set(value) }
                pub fn swap(&self, value: $type) -> $type { self.0.replace(value) }
                pub fn fetch_add(&self, value: $type) -> $type { self.swap(self.load().$add(value)) }
                pub fn fetch_sub(&self, value: $type) -> $type { self.swap(self.load().$sub(value)) }
                pub fn fetch_min(&self, value: $type) -> $type { self.swap(self.load().min(value)) }
                pub fn fetch_max(&self, value: $type) -> $type { self.swap(self.load().max(value)) }

                pub fn compare_exchange(&self, current: $type, new: $type) -> Result<$type, $type> {
                    if pack(self.load()) == pack(current) { Ok(self.swap(new)) } else { Err(self.load()) }
                }
            }
        )*)* };
    }
    use std::ops::{Add, BitAnd, BitOr, BitXor, Sub};
    numbers! {
        u8 u16 u32 u64 i8 i16 i32 i64: wrapping_add, wrapping_sub, MIN, MAX;
        f32 f64: add, sub, NEG_INFINITY, INFINITY;
    }

    impl<T: Copy + BitAnd<Output = T> + BitOr<Output = T> + BitXor<Output = T>> Atomic<T> {
        pub fn fetch_and(&self, value: T) -> T { self.0.replace(self.0.get() & value) }
        pub fn fetch_or(&self, value: T) -> T { self.0.replace(self.0.get() | value) }
        pub fn fetch_xor(&self, value: T) -> T { self.0.replace(self.0.get() ^ value) }
    }
}


//! A random kernel as a tree, which `source.rs` spells in Rust and the test's model runs.
//!
//! Each thread has a running value `a`, and reads four words of its own. Whether those differ
//! between threads is up to the launch, so one kernel runs both with its threads together and apart.

use fastrand::Rng;

/// How many words of the input a thread has.
pub(crate) const WORDS: usize = 4;

pub(crate) struct Program {
    pub(crate) seed: u64,
    /// The declared block size.
    pub(crate) block: Option<usize>,
    pub(crate) body: Vec<Statement>,
    /// Each loop has a number below this, and a counter.
    pub(crate) loops: usize,
}

#[derive(Clone, Copy)]
pub(crate) enum Source {
    Parameter,
    BlockIndex,
    /// The last total of the block.
    BlockTotal,
    WaveIndex,
    /// The last total of the wave.
    WaveTotal,
    /// One of the thread's words, which is loaded where it is used.
    Word(usize),
    Counter(usize),
    Running,
}

/// Two bits of the product of a source and a constant, so from 0 to 3.
#[derive(Clone, Copy)]
pub(crate) struct Number(pub(crate) Source, pub(crate) u32);

pub(crate) enum Condition {
    Below(Number, u32),
    Both(Box<[Self; 2]>),
    Either(Box<[Self; 2]>),
}

#[derive(Clone, Copy)]
pub(crate) enum Collective {
    Barrier,
    BlockReduce,
    BlockScan,
    /// Takes the next thread's value through shared memory.
    Rotate,
    WaveReduce,
    WaveScan,
    Ballot,
    Broadcast,
    Shuffle,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    For,
    While,
    /// A `loop` that tests at its end, so that an inner loop can be its first statement.
    Repeat,
}

#[derive(Clone, Copy)]
pub(crate) enum Exit {
    Break(usize),
    Continue(usize),
    Return,
    Panic,
}

pub(crate) enum Statement {
    Mix(Number),
    Collective(Collective),
    If(Condition, Vec<Self>, Vec<Self>),
    /// Has an arm for each of the number's values, the last for all that are left.
    Match(Number, Vec<Vec<Self>>),
    Loop {
        number: usize,
        form: Form,
        rounds: Number,
        body: Vec<Self>,
    },
    /// An exit is always under a condition of its own, since a collective on the way out of a loop
    /// counts as after the loop.
    ExitIf(Condition, Exit),
}

impl Program {
    pub(crate) fn random(seed: u64) -> Self {
        let mut generator = Generator {
            rng: Rng::with_seed(seed),
            open: Vec::new(),
            loops: 0,
            budget: 16,
        };
        let block =
            [None, None, Some(64), Some(96), Some(130), Some(256)][generator.rng.usize(..6)];
        let mut body = generator.statements(0);
        body.push(generator.collective());
        Self {
            seed,
            block,
            body,
            loops: generator.loops,
        }
    }
}

struct Generator {
    rng: Rng,
    /// The loops around the statement that is being made.
    open: Vec<(usize, Form)>,
    loops: usize,
    /// How many more statements may have others within them, or be collectives.
    budget: u32,
}

impl Generator {
    fn statements(&mut self, depth: u32) -> Vec<Statement> {
        let count = self.rng.usize(1..4) + usize::from(depth == 0);
        (0..count).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: u32) -> Statement {
        let choice = match self.budget.checked_sub(1) {
            Some(rest) => {
                self.budget = rest;
                self.rng.u32(..if depth < 4 { 20 } else { 10 })
            }
            None => self.rng.u32(..5),
        };
        match choice {
            ..3 => Statement::Mix(self.number()),
            3..6 => Statement::ExitIf(self.rare_condition(), self.exit()),
            6..10 => self.collective(),
            10..12 => Statement::If(self.condition(), self.statements(depth + 1), Vec::new()),
            12..14 => {
                let [then, otherwise] = [(); 2].map(|()| self.statements(depth + 1));
                Statement::If(self.condition(), then, otherwise)
            }
            14 => {
                let arms = (0..3).map(|_| self.statements(depth + 1)).collect();
                Statement::Match(self.number(), arms)
            }
            _ => {
                let form = [Form::For, Form::While, Form::Repeat][self.rng.usize(..3)];
                let (number, rounds) = (self.loops, self.number());
                self.loops += 1;
                self.open.push((number, form));
                let body = self.statements(depth + 1);
                self.open.pop();
                Statement::Loop {
                    number,
                    form,
                    rounds,
                    body,
                }
            }
        }
    }

    fn collective(&mut self) -> Statement {
        use Collective::*;
        let all = [
            Barrier,
            BlockReduce,
            BlockScan,
            Rotate,
            WaveReduce,
            WaveScan,
            Ballot,
            Broadcast,
            Shuffle,
        ];
        Statement::Collective(all[self.rng.usize(..all.len())])
    }

    fn exit(&mut self) -> Exit {
        match (
            self.rng.choice(self.open.iter().copied()),
            self.rng.u32(..12),
        ) {
            (Some((number, form)), ..5) if form != Form::Repeat => Exit::Continue(number),
            (Some((number, _)), ..9) => Exit::Break(number),
            (_, 11) => Exit::Panic,
            _ => Exit::Return,
        }
    }

    fn number(&mut self) -> Number {
        let counter = self.rng.choice(self.open.iter().map(|&(number, _)| number));
        let source = match (self.rng.u32(..20), counter) {
            (..3, Some(number)) => Source::Counter(number),
            (..5, _) => Source::Parameter,
            (5, _) => Source::BlockIndex,
            (6, _) => Source::BlockTotal,
            (7, _) => Source::WaveIndex,
            (8, _) => Source::WaveTotal,
            (9, _) => Source::Running,
            _ => Source::Word(self.rng.usize(..WORDS)),
        };
        Number(source, self.rng.u32(..) | 1)
    }

    fn condition(&mut self) -> Condition {
        match self.rng.u32(..8) {
            0 => Condition::Both(Box::new([self.condition(), self.condition()])),
            1 => Condition::Either(Box::new([self.condition(), self.condition()])),
            _ => Condition::Below(self.number(), self.rng.u32(1..4)),
        }
    }

    /// Keeps enough threads in the kernel for the rest of it to run.
    fn rare_condition(&mut self) -> Condition {
        let unlikely = Condition::Below(self.number(), 1);
        if self.rng.bool() {
            unlikely
        } else {
            Condition::Both(Box::new([self.condition(), unlikely]))
        }
    }
}

//! A block on the CPU. Its threads take each statement together, and those that a branch or an exit
//! has sent elsewhere sit it out.

use crate::program::*;

/// Why a block does not run to its end.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Stop {
    /// Only some threads reached a collective.
    Parted,
    Panicked,
}

#[derive(Clone)]
struct Thread {
    a: u32,
    block_total: u32,
    wave_total: u32,
    counters: Vec<u32>,
    /// The exit that it has taken and not yet arrived from.
    exit: Option<Exit>,
}

pub(crate) struct Block<'a> {
    pub(crate) index: usize,
    pub(crate) wave_size: usize,
    pub(crate) parameter: u32,
    /// Each thread's words.
    pub(crate) words: &'a [[u32; WORDS]],
}

struct Run<'a> {
    block: &'a Block<'a>,
    threads: Vec<Thread>,
}

impl Block<'_> {
    /// Each thread's result.
    pub(crate) fn run(&self, program: &Program) -> Result<Vec<u32>, Stop> {
        let size = self.words.len();
        let thread = |index| Thread {
            a: (self.index * size + index) as u32,
            block_total: 1,
            wave_total: 2,
            counters: vec![0; program.loops],
            exit: None,
        };
        let mut run = Run {
            block: self,
            threads: (0..size).map(thread).collect(),
        };
        run.statements(&program.body, (0..size).collect())?;
        Ok(run.threads.iter().map(|thread| thread.a).collect())
    }
}

impl Run<'_> {
    /// `active` has the indices of the threads that get here, in order.
    fn statements(&mut self, list: &[Statement], mut active: Vec<usize>) -> Result<(), Stop> {
        for statement in list {
            self.statement(statement, &active)?;
            active.retain(|&thread| self.threads[thread].exit.is_none());
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Statement, active: &[usize]) -> Result<(), Stop> {
        match statement {
            Statement::Mix(by) => {
                for &thread in active {
                    let (a, by) = (self.threads[thread].a, self.number(*by, thread));
                    self.threads[thread].a = a.wrapping_mul(31).wrapping_add(by);
                }
            }
            Statement::Collective(operation) => self.collective(*operation, active)?,
            Statement::If(test, then, otherwise) => {
                let (yes, no) = active.iter().partition(|&&it| self.holds(test, it));
                self.statements(then, yes)?;
                self.statements(otherwise, no)?;
            }
            Statement::Match(by, arms) => {
                let mut takers = vec![Vec::new(); arms.len()];
                for &thread in active {
                    takers[(self.number(*by, thread) as usize).min(arms.len() - 1)].push(thread);
                }
                for (arm, takers) in arms.iter().zip(takers) {
                    self.statements(arm, takers)?;
                }
            }
            Statement::Loop {
                number,
                form,
                rounds,
                body,
            } => self.repeat(*number, *form, *rounds, body, active)?,
            Statement::ExitIf(test, exit) => {
                for &index in active {
                    if self.holds(test, index) {
                        if let Exit::Panic = exit {
                            return Err(Stop::Panicked);
                        }
                        self.threads[index].a ^= 5;
                        self.threads[index].exit = Some(*exit);
                    }
                }
            }
        }
        Ok(())
    }

    fn repeat(
        &mut self,
        number: usize,
        form: Form,
        rounds: Number,
        body: &[Statement],
        entering: &[usize],
    ) -> Result<(), Stop> {
        // A `for` works out its bound once, and the others in every round.
        let first_bounds: Vec<_> = (0..self.threads.len())
            .map(|it| self.number(rounds, it))
            .collect();
        let has_more = |run: &Self, thread: usize| {
            let bound = match form {
                Form::For => first_bounds[thread],
                _ => run.number(rounds, thread),
            };
            run.threads[thread].counters[number] < bound
        };
        let count = |run: &mut Self, active: &[usize]| {
            (active.iter()).for_each(|&thread| run.threads[thread].counters[number] += 1);
        };

        let mut active = entering.to_vec();
        active.retain(|&thread| form == Form::Repeat || has_more(self, thread));
        while !active.is_empty() {
            if form == Form::While {
                count(self, &active);
            }
            self.statements(body, active.clone())?;
            active.retain(|&thread| {
                let exit = &mut self.threads[thread].exit;
                exit.take_if(|it| matches!(*it, Exit::Continue(it) if it == number));
                exit.is_none()
            });
            if form != Form::While {
                count(self, &active);
            }
            active.retain(|&thread| has_more(self, thread));
        }
        for &index in entering {
            let thread = &mut self.threads[index];
            (thread.exit).take_if(|it| matches!(*it, Exit::Break(it) if it == number));
            // An exit to an outer loop skips the line that resets the counter.
            if thread.exit.is_none() || form == Form::For {
                thread.counters[number] = 0;
            }
        }
        Ok(())
    }

    fn collective(&mut self, operation: Collective, active: &[usize]) -> Result<(), Stop> {
        use Collective::*;
        let group_size = match operation {
            Barrier | BlockReduce | BlockScan | Rotate => self.threads.len(),
            _ => self.block.wave_size,
        };
        for (index, group) in self.threads.chunks_mut(group_size).enumerate() {
            match active
                .iter()
                .filter(|&&it| it / group_size == index)
                .count()
            {
                0 => continue,
                present if present < group.len() => return Err(Stop::Parted),
                _ => {}
            }
            let values: Vec<u32> = group.iter().map(|thread| thread.a).collect();
            let sum = |values: &[u32]| values.iter().fold(0_u32, |sum, &it| sum.wrapping_add(it));
            let votes = values.iter().filter(|&&a| a & 2 == 0).count() as u32;
            let total = sum(&values);
            for (member, thread) in group.iter_mut().enumerate() {
                let a = thread.a;
                match operation {
                    Barrier => {}
                    BlockReduce => (thread.block_total, thread.a) = (total, a ^ total),
                    BlockScan | WaveScan => thread.a = sum(&values[..=member]),
                    Rotate => thread.a = values[(member + 1) % values.len()],
                    WaveReduce => (thread.wave_total, thread.a) = (total, a ^ total),
                    Ballot => (thread.wave_total, thread.a) = (votes, a ^ votes),
                    Broadcast => {
                        (thread.wave_total, thread.a) = (values[1], a.wrapping_add(values[1]))
                    }
                    Shuffle => thread.a ^= values[member / 2] >> 1,
                }
            }
        }
        Ok(())
    }

    fn holds(&self, test: &Condition, thread: usize) -> bool {
        match test {
            Condition::Below(value, limit) => self.number(*value, thread) < *limit,
            Condition::Both(pair) => pair.iter().all(|it| self.holds(it, thread)),
            Condition::Either(pair) => pair.iter().any(|it| self.holds(it, thread)),
        }
    }

    fn number(&self, Number(source, factor): Number, index: usize) -> u32 {
        let (block, thread) = (self.block, &self.threads[index]);
        let value = match source {
            Source::Parameter => block.parameter,
            Source::BlockIndex => block.index as u32,
            Source::BlockTotal => thread.block_total,
            Source::WaveIndex => (index / block.wave_size) as u32,
            Source::WaveTotal => thread.wave_total,
            Source::Word(word) => block.words[index][word],
            Source::Counter(number) => thread.counters[number],
            Source::Running => thread.a,
        };
        value.wrapping_add(1).wrapping_mul(factor) >> 30
    }
}

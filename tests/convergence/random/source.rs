//! A random kernel in Rust, with a line for each branch and each collective.

use crate::program::*;

pub(crate) fn kernel(program: &Program) -> String {
    let Program { seed, block, .. } = program;
    let block = block.map_or_else(String::new, |size| format!("(block = {size})"));
    let counters: String = (0..program.loops)
        .map(|number| format!("let mut i{number} = 0_u32;\n"))
        .collect();
    let body = statements(&program.body);
    format!(
        "
#[kernel{block}]
fn seed_{seed}(p: u32, x: &[u32], out: Output<u32, PerThread>, mut tile: Shared<[u32; 256]>) {{
let (me, mut b, mut w) = (thread::global_index(), 1_u32, 2_u32);
let mut a = me as u32;
{counters}'all: {{
{body}}}
if let Some((_, out)) = out.element() {{ *out = a; }}
}}
"
    )
}

fn statements(list: &[Statement]) -> String {
    list.iter().map(statement).collect()
}

fn statement(statement: &Statement) -> String {
    match statement {
        Statement::Mix(by) => format!("a = a.wrapping_mul(31).wrapping_add({});\n", number(*by)),
        Statement::Collective(operation) => format!("{} // meets\n", collective(*operation)),
        Statement::If(test, then, otherwise) => format!(
            "if {} {{ // parts\n{}}} else {{\n{}}}\n",
            condition(test),
            statements(then),
            statements(otherwise)
        ),
        Statement::Match(by, arms) => {
            let pattern = |index: usize| Some(index).filter(|_| index + 1 < arms.len());
            let arms = arms.iter().enumerate().map(|(index, arm)| {
                let pattern = pattern(index).map_or("_".to_owned(), |it| it.to_string());
                format!("{pattern} => {{\n{}}}\n", statements(arm))
            });
            format!(
                "match {} {{ // parts\n{}}}\n",
                number(*by),
                String::from_iter(arms)
            )
        }
        Statement::Loop {
            number: n,
            form,
            rounds,
            body,
        } => {
            let (rounds, body) = (number(*rounds), statements(body));
            match form {
                Form::For => format!("'l{n}: for i{n} in 0..{rounds} {{ // parts\n{body}}}\n"),
                Form::While => format!(
                    "'l{n}: while i{n} < {rounds} {{ // parts\ni{n} += 1;\n{body}}}\ni{n} = 0;\n"
                ),
                Form::Repeat => format!(
                    "'l{n}: loop {{\n{body}i{n} += 1;\nif i{n} >= {rounds} {{ break; }} // parts\n}}\ni{n} = 0;\n"
                ),
            }
        }
        Statement::ExitIf(test, exit) => {
            let exit = match exit {
                Exit::Break(number) => format!("break 'l{number}"),
                Exit::Continue(number) => format!("continue 'l{number}"),
                Exit::Return => "break 'all".to_owned(),
                Exit::Panic => "panic!(\"on purpose\")".to_owned(),
            };
            format!("if {} {{ a ^= 5; {exit}; }} // parts\n", condition(test))
        }
    }
}

fn collective(operation: Collective) -> &'static str {
    match operation {
        Collective::Barrier => "block::barrier();",
        Collective::BlockReduce => "b = block::reduce(a, Sum); a ^= b;",
        Collective::BlockScan => "a = block::scan(a, Sum).inclusive;",
        Collective::Rotate => {
            "let all = block::sync(tile.fill(|_| a)); a = all[(thread::index() + 1) % block::size()]; tile = block::sync(all);"
        }
        Collective::WaveReduce => "w = wave::reduce(a, Sum); a ^= w;",
        Collective::WaveScan => "a = wave::scan(a, Sum).inclusive;",
        Collective::Ballot => "w = wave::ballot(a & 2 == 0).count_ones(); a ^= w;",
        Collective::Broadcast => "w = wave::broadcast(a, 1); a = a.wrapping_add(w);",
        Collective::Shuffle => "a ^= wave::shuffle(a, wave::lane() / 2) >> 1;",
    }
}

fn condition(test: &Condition) -> String {
    match test {
        Condition::Below(value, limit) => format!("{} < {limit}", number(*value)),
        Condition::Both(pair) => format!("({} && {})", condition(&pair[0]), condition(&pair[1])),
        Condition::Either(pair) => format!("({} || {})", condition(&pair[0]), condition(&pair[1])),
    }
}

fn number(Number(source, factor): Number) -> String {
    let source = match source {
        Source::Parameter => "p".to_owned(),
        Source::BlockIndex => "(block::index() as u32)".to_owned(),
        Source::BlockTotal => "b".to_owned(),
        Source::WaveIndex => "(wave::index() as u32)".to_owned(),
        Source::WaveTotal => "w".to_owned(),
        Source::Word(word) => format!("x[me * {WORDS} + {word}]"),
        Source::Counter(number) => format!("i{number}"),
        Source::Running => "a".to_owned(),
    };
    format!("({source}.wrapping_add(1).wrapping_mul({factor}) >> 30)")
}

//! Turning a sum of the products of two words' bytes into one instruction.

use std::collections::HashMap;

use hsaco_loader::ByteDot;
use redwave_llvm::{Before, Call, Instruction, Module, Opcode::*, Value};

use crate::{
    Result, Target,
    compiler::{
        analysis::{calls::is_intrinsic, data_flow::definition},
        unit::{Backend, Unit},
    },
};

/// A sum with more terms is taken a part at a time.
const MOST_TERMS: usize = 256;

/// Four bytes of an integer or a vector.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Word<'m> {
    source: Value<'m>,
    index: u32,
    is_signed: bool,
}

pub(crate) fn run(unit: &mut Unit, Backend { target, .. }: &Backend) -> Result<()> {
    for function in unit.kernel_functions()? {
        let is_root = |it: &Instruction<'_>| {
            is_sum(*it) && it.value().integer_bits() == Some(32) && !is_inner_sum(*it)
        };
        for sum in Vec::from_iter(function.instructions().filter(is_root)) {
            rewrite(&unit.module, sum, target);
        }
    }
    Ok(())
}

/// Whether it adds two numbers, two vectors, or the elements of one vector.
fn is_sum(instruction: Instruction<'_>) -> bool {
    instruction.opcode() == Add || is_intrinsic(instruction.value(), &["vector.reduce.add"])
}

/// Whether it is a sum that serves only as a term of another.
fn is_inner_sum(sum: Instruction<'_>) -> bool {
    is_sum(sum)
        && matches!(sum.value().users()[..], [user] if is_sum(user) && user.block() == sum.block())
}

/// What `sum` adds up. A vector stands for all its elements.
fn terms<'m>(sum: Instruction<'m>) -> Vec<Value<'m>> {
    let operands =
        |it: Instruction<'m>| it.as_call().map_or_else(|| it.operands(), Call::arguments);
    let (mut pending, mut terms) = (operands(sum), Vec::new());
    while let Some(term) = pending.pop() {
        match term
            .as_instruction()
            .filter(|&it| is_inner_sum(it) && terms.len() + pending.len() < MOST_TERMS)
        {
            Some(inner) => pending.extend(operands(inner)),
            None => terms.push(term),
        }
    }
    terms
}

fn rewrite<'m>(module: &'m Module, sum: Instruction<'m>, target: &Target) {
    let (mut terms, at) = (
        Vec::from_iter(terms(sum).into_iter().map(Some)),
        sum.before(),
    );
    // For each pair of words, the place among the terms of each byte's product.
    let mut pairs: HashMap<[Word<'m>; 2], [Option<usize>; 4]> = HashMap::new();
    let mut whole = Vec::new();
    for place in 0..terms.len() {
        if let Some(([a, b], byte)) = terms[place].and_then(product_of_bytes) {
            let words = if pairs.contains_key(&[b, a]) {
                [b, a]
            } else {
                [a, b]
            };
            let places = pairs.entry(words).or_default();
            places[byte] = Some(place);
            if places.iter().all(Option::is_some) && has_instruction(target, words) {
                let places = std::mem::take(places).into_iter().flatten();
                places.for_each(|place| terms[place] = None);
                whole.push(words);
            }
        } else if let Some(vectors) = terms[place].and_then(product_of_vectors)
            && has_instruction(target, vectors)
        {
            let count = vectors[0].source.elements() / 4;
            whole.extend((0..count).map(|index| vectors.map(|it| Word { index, ..it })));
            terms[place] = None;
        }
    }
    if !whole.is_empty() {
        let total = |term: Value<'m>| match term.integer_bits() {
            Some(_) => term,
            None => at.intrinsic("llvm.vector.reduce.add", &[term], &[term]),
        };
        let rest = (terms.into_iter().flatten().map(total)).reduce(|a, b| at.binary(Add, a, b));
        let add = |sum, words| dot_product(module, at, target, words, sum);
        sum.replace_with(whole.into_iter().fold(rest.unwrap_or(module.int32(0)), add));
    }
}

/// The first words of the two vectors of bytes, each a whole number of words, whose extended elements `term` multiplies.
fn product_of_vectors(term: Value<'_>) -> Option<[Word<'_>; 2]> {
    let (Mul, factors) = definition(term).filter(|_| term.elements().is_multiple_of(4))? else {
        return None;
    };
    let bytes = |factor| match definition(factor)? {
        (opcode @ (ZExt | SExt), from) if from[0].element_bits() == 8 => Some(Word {
            source: from[0],
            index: 0,
            is_signed: opcode == SExt,
        }),
        _ => None,
    };
    Some([bytes(factors[0])?, bytes(factors[1])?])
}

fn product_of_bytes(term: Value<'_>) -> Option<([Word<'_>; 2], usize)> {
    let (Mul, factors) = definition(term)? else {
        return None;
    };
    let [(a, left), (b, right)] = [byte_of(factors[0])?, byte_of(factors[1])?];
    (left == right).then_some(([a, b], left))
}

/// The word of which `value` is a byte, extended, and which byte.
fn byte_of(value: Value<'_>) -> Option<(Word<'_>, usize)> {
    let (opcode, operands) = definition(value).filter(|_| value.integer_bits().is_some())?;
    let (inner, constant) = (
        *operands.first()?,
        operands.get(1).and_then(|it| it.as_integer()),
    );
    let top = inner.integer_bits()?.checked_sub(8)?;
    let (source, start) = match opcode {
        Trunc => return byte_of(inner),
        SExt | ZExt if top == 0 => origin(inner, 0),
        And if constant == Some(255) => origin(inner, 0),
        AShr | LShr if constant == Some(top.into()) => origin(inner, top),
        _ => return None,
    };
    let word = Word {
        source,
        index: start / 32,
        is_signed: matches!(opcode, SExt | AShr),
    };
    (start % 8 == 0).then_some((word, start as usize % 32 / 8))
}

/// Follows the eight bits from `start` in `value` back through shifts and truncations.
fn origin(value: Value<'_>, start: u32) -> (Value<'_>, u32) {
    let earlier = definition(value).and_then(|(opcode, operands)| {
        let distance = || u32::try_from(operands[1].as_integer()?).ok();
        let start = match opcode {
            Trunc => start,
            AShr | LShr => start.checked_add(distance()?)?,
            Shl => start.checked_sub(distance()?)?,
            _ => return None,
        };
        (start <= operands[0].element_bits() - 8).then_some((operands[0], start))
    });
    earlier.map_or((value, start), |(value, start)| origin(value, start))
}

fn has_instruction(target: &Target, [a, b]: [Word<'_>; 2]) -> bool {
    target.isa().is_none_or(|isa| match isa.byte_dot {
        ByteDot::None => false,
        ByteDot::Signed => a.is_signed == b.is_signed,
        ByteDot::Mixed => true,
    })
}

/// Inserts `sum` plus the dot product.
fn dot_product<'m>(
    module: &'m Module,
    at: Before<'m>,
    target: &Target,
    words: [Word<'m>; 2],
    sum: Value<'m>,
) -> Value<'m> {
    let [a, b] = words.map(|Word { source, index, .. }| {
        at.resize(at.with(LShr, at.to_bits(source), (32 * index).into()), 32)
    });
    let [left, right] = words.map(|it| it.is_signed);
    let [is_left_signed, is_right_signed, saturates] =
        [left, right, false].map(|it| module.boolean(it));
    let nvidia = match (left, right) {
        (true, true) => "llvm.nvvm.idp4a.s.s",
        (true, false) => "llvm.nvvm.idp4a.s.u",
        (false, true) => "llvm.nvvm.idp4a.u.s",
        (false, false) => "llvm.nvvm.idp4a.u.u",
    };
    match target.isa().map(|isa| isa.byte_dot) {
        None => at.intrinsic(nvidia, &[], &[a, b, sum]),
        Some(ByteDot::Mixed) => at.intrinsic(
            "llvm.amdgcn.sudot4",
            &[],
            &[is_left_signed, a, is_right_signed, b, sum, saturates],
        ),
        Some(_) if left => at.intrinsic("llvm.amdgcn.sdot4", &[], &[a, b, sum, saturates]),
        Some(_) => at.intrinsic("llvm.amdgcn.udot4", &[], &[a, b, sum, saturates]),
    }
}

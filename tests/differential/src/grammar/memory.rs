//! Accesses to the array `$`, which has `LEN` elements of type `T`.
//!
//! `COMBINE` is an operator that cannot overflow. `EXACT` is a `T` that adds up exactly in any order.

/// Ways from the integer `$` to one near it.
pub(crate) const STEP: &[&str] = &[
    "$",
    "$",
    "$",
    "$",
    "$.wrapping_«add;add;sub»(«1;1;1;2;3;4;16;64»)",
    "$.wrapping_«add;add;sub»(«1;1;1;2;3;4;16;64»)",
    "$.wrapping_«add;add;sub»(«1;1;1;2;3;4;16;64»)",
    "$.«wrapping_add;wrapping_sub;wrapping_mul;saturating_add»(«T»)",
    "$.wrapping_«add;sub»(«bool» as «:T»)",
    "$.wrapping_«mul;shl»(«2;3;4»)",
    "($ «^;|» «1;2;7»)",
    "«$.wrapping_neg();(!$)»",
];

/// How a private array starts, and how the result comes to depend on all of it.
pub(crate) const SHORT_PRIVATE: [&str; 2] = [
    "let mut $: [«:T»; LEN] = { let first = «T»; core::array::from_fn(|i| first COMBINE (i + 1) as «:T») };\n",
    "for i in 0..LEN { see(&mut seen[«#4»], $[i]); }\n",
];
/// LLVM would unroll loops of a constant length, which takes it long.
pub(crate) const LONG_PRIVATE: [&str; 2] = [
    "let (mut $, first) = ([0 as «:T»; LEN], «T»); for i in 0..unknown(LEN, u) { $[i.min(LEN - 1)] = first COMBINE i as «:T»; }\n",
    "for i in 0..unknown(LEN, u) { see(&mut seen[«#4»], $[i.min(LEN - 1)]); }\n",
];

pub(crate) const LOAD: &[&str] = &[
    "$[«@LEN»]",
    "$[«@LEN»]",
    "$[«@LEN»]",
    "($[«@LEN»] COMBINE $[«@LEN»])",
    "($[«@LEN»] COMBINE $[«@LEN»])",
    "$.get(«?LEN»).copied().unwrap_or(«=T»)",
    "{ let i = «?LEN»; if i < LEN - 1 { $[i] COMBINE $[i + 1] } else { «T» } }",
    "$[«?LEN».min(LEN - 1)]",
    "*(if «bool» { &$[«@LEN»] } else { &$[«@LEN»] })",
    "{ let other = «T»; *$.get(«?LEN»).unwrap_or(&other) }",
];

pub(crate) const STORE: &[&str] = &[
    "$[«@LEN»] = «T»;",
    "$[«@LEN»] = «T»;",
    "$[«@LEN»] = «T»; $[«@LEN»] = «T»;",
    "$[«@LEN»] = $[«@LEN»];",
    "{ let (i, value) = («@LEN», «T»); $[i] = $[i] COMBINE value; }",
    "{ let (i, j) = («@LEN», «@LEN»); $.swap(i, j); }",
    "{ let (i, value) = («?LEN», «T»); if let Some(slot) = $.get_mut(i) { *slot = value; } }",
    "{ let (i, a, b) = («?LEN», «T», «T»); if i < LEN - 1 { $[i] = a; $[i + 1] = b; } }",
    "{ let (mut at, value) = («i8», «T»); for _ in 0..«u8» % 5 { \
       if let Some(slot) = $.get_mut((at as isize + «0;2;128») as usize) { *slot = *slot COMBINE value; } \
       at = at.wrapping_«add;sub»(«1;1;3;64»); } }",
];

/// A `T` from the slice `s`, the `T` `k`, and `n`, which is a `usize` below 4.
pub(crate) const READ_RUN: &[&str] = &[
    "s.«first;last»().copied().unwrap_or(k)",
    "s.iter()«;.rev();.skip(n);.take(n);.step_by(n + 1);.rev().skip(1)».fold(k, |a, b| a COMBINE *b)",
    "s.iter().«copied;cloned»().reduce(|a, b| if b «<;>=» a { b } else { a }).unwrap_or(k)",
    "s.iter().«position;rposition»(|e| *e «<;==;>» k).map_or(k, |i| i as «:T»)",
    "s.iter()«;.rev()».«filter;take_while;skip_while»(|e| **e «<;!=;>» k).count() as «:T»",
    "*s.iter().«find;rfind»(|e| **e «<;>=» k).unwrap_or(&k)",
    "*s.iter().«nth;nth_back»(n).unwrap_or(&k)",
    "s.iter().«any;all»(|e| *e «<;!=;>» k) as u8 as «:T»",
    "s.«contains(&k);is_sorted();starts_with(&[k]);ends_with(&[k])» as u8 as «:T»",
    "s.iter().zip(s.iter()«.rev();.skip(1)»).fold(k, |a, (b, c)| a COMBINE (*b COMBINE *c))",
    "s.iter().enumerate()«;.rev()».fold(k, |a, (i, b)| if i & 1 == n & 1 { a COMBINE *b } else { a })",
    "s.«windows(2);chunks(2);chunks_exact(3);rchunks(2);chunks(n + 1)».fold(k, |a, c| a COMBINE c[c.len() - 1])",
    "s.iter().chain(&[k]).fold(«=T», |a, b| a COMBINE *b)",
    "s.iter().cycle().take(n + 2).fold(k, |a, b| a COMBINE *b)",
    "s.iter().scan(k, |a, b| { *a = *a COMBINE *b; (*b != k).then_some(*a) }).last().unwrap_or(k)",
    "s.split_at_checked(n).map_or(k, |(a, b)| *a.last().or(b.first()).unwrap_or(&k))",
    "match *s { [] => k, [a] => a, [a, b] => a COMBINE b, [a, .., b, c] => (a COMBINE b) COMBINE c }",
    "s.«first;last»_chunk::<«2;3;4»>().map_or(k, |c| c.iter().fold(k, |a, b| a COMBINE *b))",
    "s.split(|e| *e < k).«count();next().map_or(9, <[_]>::len)» as «:T»",
    "s.split_at_checked(s.len() / 2).is_some_and(|(a, b)| a «==;<;>=» b) as u8 as «:T»",
];

pub(crate) const READ_INTEGERS: &[&str] = &[
    "*s.iter().«min;max»().unwrap_or(&k)",
    "*s.iter().«min;max»_by_key(|e| «**e ^ k;e.count_ones();e.abs_diff(k)»).unwrap_or(&k)",
    "s.iter().fold(k, |a, b| a.«wrapping_add;wrapping_mul;saturating_add;saturating_sub;rotate_left(3).wrapping_sub»(*b))",
    "s.iter().map(|e| *e as «i8;u8;i16» as i32).sum::<i32>() as «:T»",
    "s.iter().map(|e| core::num::Wrapping(*e)).«sum;product»::<core::num::Wrapping<_>>().0",
    "s.iter().try_fold(k, |a, b| a.checked_«add;sub;mul»(*b)).unwrap_or(«=T»)",
    "s.iter().zip(s.iter().rev()).fold(0_i32, |a, (b, c)| a + *b as i8 as i32 * *c as «i8;u8» as i32) as «:T»",
    "s.iter().flat_map(|e| e.to_«le;be»_bytes()).take(n + 3).fold(k, |a, b| a.rotate_left(5) ^ b as «:T»)",
    "match s.binary_search(&k) { Ok(i) => i as «:T», Err(i) => !(i as «:T») }",
    "s.partition_point(|e| *e < k) as «:T»",
    "s.cmp(&[k, «=T»][..]) as «:T»",
];

/// Statements on the mutable slice `s`, with `k` and `n` as above.
pub(crate) const WRITE_RUN: &[&str] = &[
    "s.fill(k);",
    "s.reverse();",
    "for e in s.iter_mut()«;.rev();.skip(n);.step_by(2)» { *e = *e COMBINE k; }",
    "let mut sum = k; for e in s { sum = sum COMBINE core::mem::replace(e, sum); }",
    "if n <= s.len() { let end = s.len() - n; s.copy_within(«n.., 0;..end, n»); }",
    "let half = s.len() / 2; let (a, b) = s.split_at_mut(half); a.«copy_from_slice(&b[..half]);swap_with_slice(&mut b[..half])»;",
    "for c in s.«chunks_exact_mut(2);chunks_mut(3);rchunks_mut(2)» { let last = c.len() - 1; c.swap(0, last); }",
    "if let Some(c) = s.«first;last»_chunk_mut::<«2;3;4»>() { *c = c.map(|e| e COMBINE k); }",
    "if let Some(c) = s.first_chunk_mut::<«3;4»>() { c.rotate_«left;right»(«1;2»); }",
    "if let [a, .., b] = s { core::mem::swap(a, b); }",
    "if let Ok([a, b]) = s.get_disjoint_mut([n, «#4»]) { (*a, *b) = (*b, k); }",
];

pub(crate) const WRITE_INTEGERS: &[&str] = &[
    "if let Some(c) = s.first_chunk_mut::<«2;3;4»>() { c.sort_unstable(); }",
    "for (i, e) in s.iter_mut().enumerate() { *e = (*e).«wrapping_add;wrapping_mul;saturating_sub;min»(k ^ i as «:T»); }",
    "for (e, byte) in s.iter_mut().zip(k.to_«le;be»_bytes()) { *e = byte «as i8;» as «:T»; }",
];

/// Operations on atomics that no other thread uses. Each gives a `T`.
pub(crate) const OWN_ATOMIC: &[&str] = &[
    "$[«@LEN»].«swap;fetch_add;fetch_sub;fetch_min;fetch_max»(EXACT)",
    "$[«@LEN»].«swap;fetch_add;fetch_sub;fetch_min;fetch_max»(EXACT)",
    "{ $[«@LEN»].«store;store;swap;fetch_add;fetch_sub;fetch_min;fetch_max»(EXACT); $[«@LEN»].load() }",
    "$.get(«?LEN»).map_or(«=T», |cell| cell.«swap;fetch_add;fetch_max»(EXACT))",
    "$[«@LEN»].compare_exchange($[«@LEN»].load(), EXACT).unwrap_or_else(|old| old COMBINE «T»)",
];

pub(crate) const OWN_BITWISE: &[&str] = &["$[«@LEN»].fetch_«and;or;xor»(«T»)"];

/// An atomic operation whose order does not matter, and what it makes of `old` and `value`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Update {
    pub(crate) method: &'static str,
    pub(crate) result: &'static str,
}

const fn update(method: &'static str, result: &'static str) -> Update {
    Update { method, result }
}

pub(crate) const INTEGER_UPDATES: &[Update] = &[
    update("fetch_add", "old.wrapping_add(value)"),
    update("fetch_add", "old.wrapping_add(value)"),
    update("fetch_sub", "old.wrapping_sub(value)"),
    update("fetch_min", "old.min(value)"),
    update("fetch_max", "old.max(value)"),
    update("fetch_and", "(old & value)"),
    update("fetch_or", "(old | value)"),
    update("fetch_xor", "(old ^ value)"),
];

pub(crate) const FLOAT_UPDATES: &[Update] = &[
    update("fetch_add", "(old + value)"),
    update("fetch_sub", "(old - value)"),
    update("fetch_min", "old.min(value)"),
    update("fetch_max", "old.max(value)"),
];

/// Statements on atomics that all threads use. `UPDATE` and `NEW` are an [`Update`]'s two parts.
pub(crate) const UPDATE: &[&str] = &[
    "$[«@LEN»].UPDATE(EXACT);",
    "$[«@LEN»].UPDATE(EXACT); $[«@LEN»].UPDATE(EXACT);",
    "$[«#LEN»].UPDATE(EXACT);",
    "if let Some(cell) = $[..LEN].get(«?LEN») { cell.UPDATE(EXACT); }",
    "{ let (cell, value) = (&$[«@LEN»], EXACT); let mut old = cell.load(); \
       while let Err(now) = cell.compare_exchange(old, NEW) { old = now; } }",
];

/// What an update returns depends on the order. But the changes that all threads see in any function
/// of a cell add up to its change from first to last, so their tally has one right value, as long as
/// every update of the array takes part.
pub(crate) const TALLIED_UPDATE: &[&str] = &[
    "{ let value = «T»; let old = $[«@LEN»].UPDATE(value); $[LEN].fetch_add(NEW.rotate_left(5).wrapping_sub(old.rotate_left(5))); }",
    "{ let value = «T»; let old = $[«#LEN»].UPDATE(value); $[LEN].fetch_add(NEW.rotate_left(5).wrapping_sub(old.rotate_left(5))); }",
];

//! Deciding conditions ahead of the launch.

use hsaco_loader::signature::Site;
use redwave_abi::symbol;
use redwave_llvm::{BasicBlock, Function, Module};

use super::Work;
use crate::compiler::{
    analysis::{
        conditions::{Branch, conjuncts},
        control_flow::reachable,
        prover::Prover,
    },
    symbols::PROVED_LATER,
};

/// Replaces each call of `redwave-device`'s `proved` by its answer.
pub(super) fn answer_questions<'m>(
    work: &mut Work,
    module: &'m Module,
    function: Function<'m>,
    _: &[Site],
) {
    let mut prover = Prover::new(function, &work.signature, &mut work.launch);
    let mut answer = |question: redwave_llvm::Call<'m>| {
        let (condition, block) = (
            (question.arguments()[0], true),
            question.instruction().block(),
        );
        let purpose = "a grid that covers the output";
        (prover.as_mut())
            .is_some_and(|prover| prover.unproved(condition, block, purpose).is_empty())
    };
    let questions = function.calls().filter(|call| call.is_to(PROVED_LATER));
    for (question, is_proved) in Vec::from_iter(questions.map(|it| (it, answer(it)))) {
        question
            .instruction()
            .replace_with(module.boolean(is_proved));
    }
}

/// Removes what can be proved from each branch that leads to a panic.
pub(super) fn remove<'m>(work: &mut Work, _: &'m Module, function: Function<'m>, sites: &[Site]) {
    let Some(mut prover) = Prover::new(function, &work.signature, &mut work.launch) else {
        return;
    };
    let mut changes = Vec::new();
    for block in prover.blocks() {
        if let Some(branch) = Branch::of(block)
            && let Some(passed) = branch.only(|it| prover.is_live(it))
        {
            let (condition, purpose) = (
                branch.towards(passed),
                purpose(branch.other_than(passed), sites),
            );
            let unproved = prover.unproved(condition, block, &purpose);
            if unproved.len() < conjuncts(condition).len() {
                changes.push((branch, passed, unproved));
            }
        }
    }
    for (branch, passed, unproved) in changes {
        branch.set_conditions(passed, &unproved);
        work.has_gained = true;
    }
}

/// Names the check that leads to `failed`.
fn purpose(failed: BasicBlock<'_>, sites: &[Site]) -> String {
    let calls = reachable([failed], BasicBlock::successors)
        .into_iter()
        .flat_map(BasicBlock::calls);
    let mut ids = calls
        .filter(|call| call.is_to(symbol!(panic)))
        .filter_map(|call| call.arguments()[1].as_integer());
    match ids.find_map(|id| sites.iter().find(|site| site.id == id)) {
        Some(site) => format!("the check at {}:{}:{}", site.file, site.line, site.column),
        None => "a check".to_owned(),
    }
}

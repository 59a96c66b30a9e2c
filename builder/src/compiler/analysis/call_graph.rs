//! Which functions can call which, through pointers too.
//!
//! The whole program is known. So a pointer can only be to a function whose address the kernel's own
//! code or constants take, and which has the call's type.

use std::collections::{HashMap, HashSet};

use redwave_llvm::{AddressSpace, Attribute, Call, Function, Global, Module, Opcode, Value};

use super::control_flow::{back_edges_from, reachable};

/// On a call through `dyn`, the offset of its method in the vtable.
const SLOT: &str = "redwave-slot";

/// The offsets at which each function, by its symbol, stands in some vtable or other constant.
pub(crate) struct Slots(HashSet<(String, u64)>);

impl Slots {
    /// Also notes on each call through `dyn` which method it is, so the module must be as rustc made it.
    pub(crate) fn mark(module: &Module) -> Self {
        for call in module.functions().into_iter().flat_map(Function::calls) {
            if let Some(load) = call.called().as_instruction()
                && load.opcode() == Opcode::Load
                && load.has_metadata("invariant.load")
            {
                let (_, offset) = load.operands()[0].base_and_offset();
                call.add(Attribute::Text(SLOT, &offset.to_string()));
            }
        }
        let contents = module.globals().into_iter().flat_map(|it| it.contents());
        let slot = |(offset, value): (u64, Value<'_>)| Some((value.as_function()?.name(), offset));
        Self(contents.filter_map(slot).collect())
    }
}

pub(crate) fn is_indirect(call: Call<'_>) -> bool {
    call.callee().is_none() && !call.is_assembly()
}

pub(crate) struct CallGraph<'a, 'm> {
    slots: &'a Slots,
    /// The functions whose addresses are taken, in a fixed order.
    addressed: Vec<Function<'m>>,
    callees: HashMap<Function<'m>, Vec<Function<'m>>>,
}

impl<'a, 'm> CallGraph<'a, 'm> {
    /// The graph of `kernel`. Any of `all_kernels` may have left a pointer in a static that it uses.
    pub(crate) fn new(
        kernel: Function<'m>,
        all_kernels: &[Function<'m>],
        slots: &'a Slots,
    ) -> Self {
        let mut symbols = reachable([kernel.value()], |it| mentioned(it, true));
        if symbols
            .iter()
            .filter_map(|it| it.as_global())
            .any(could_be_given_a_pointer)
        {
            symbols = reachable(all_kernels.iter().map(|it| it.value()), |it| {
                mentioned(it, true)
            });
        }
        let taken: HashSet<_> = symbols
            .iter()
            .flat_map(|&it| mentioned(it, false))
            .collect();
        let functions = Vec::from_iter(symbols.into_iter().filter_map(Value::as_function));
        let mut graph = Self {
            slots,
            addressed: Vec::from_iter(
                functions
                    .iter()
                    .copied()
                    .filter(|it| taken.contains(&it.value())),
            ),
            callees: HashMap::new(),
        };
        for function in functions {
            let callees = function.calls().flat_map(|call| graph.targets(call));
            let defined = callees.filter(|callee| !callee.is_declaration()).collect();
            graph.callees.insert(function, defined);
        }
        graph
    }

    /// The functions that the call may go to.
    pub(crate) fn targets(&self, call: Call<'m>) -> Vec<Function<'m>> {
        if !is_indirect(call) {
            return Vec::from_iter(call.callee());
        }
        let slot = call.text(SLOT).and_then(|offset| offset.parse().ok());
        let fits = |it: &Function<'m>| {
            call.has_type_of(*it)
                && slot.is_none_or(|slot| self.slots.0.contains(&(it.name(), slot)))
        };
        self.addressed.iter().copied().filter(fits).collect()
    }

    /// `function`, and all the defined ones that a call of it can lead to.
    pub(crate) fn reached_from(&self, function: Function<'m>) -> Vec<Function<'m>> {
        reachable([function], |it| self.callees_of(it))
    }

    pub(crate) fn is_recursive(&self, function: Function<'m>) -> bool {
        reachable(self.callees_of(function), |it| self.callees_of(it)).contains(&function)
    }

    fn callees_of(&self, function: Function<'m>) -> Vec<Function<'m>> {
        self.callees.get(&function).cloned().unwrap_or_default()
    }
}

fn could_be_given_a_pointer(global: Global<'_>) -> bool {
    let is_shared = global.value().address_space() == Some(AddressSpace::SHARED);
    let sizes = global
        .contents()
        .into_iter()
        .filter_map(|(_, piece)| piece.bytes());
    !global.is_constant() && !is_shared && sizes.sum::<u64>() >= 8
}

/// The functions and globals that a function's code or a global's contents name.
fn mentioned(symbol: Value<'_>, with_callees: bool) -> Vec<Value<'_>> {
    let contents = symbol.as_global().into_iter().flat_map(|it| it.contents());
    let instructions = symbol
        .as_function()
        .into_iter()
        .flat_map(Function::instructions);
    let operands = instructions.flat_map(|it| match it.as_call() {
        Some(call) if !with_callees && call.callee().is_some() => call.arguments(),
        _ => it.operands(),
    });
    (contents.map(|it| it.1).chain(operands))
        .flat_map(Value::symbols)
        .collect()
}

/// Some functions, of which every cycle of calls and references has one. A reference counts, such as
/// one to a vtable or a table of functions, since optimisation can make a direct call of it.
pub(crate) fn heads_of_cycles(module: &Module) -> HashSet<Function<'_>> {
    // Searching from outside makes the function at which a cycle is entered its head.
    let mut functions = module.functions();
    functions.sort_by_cached_key(|it| !it.name().starts_with(redwave_abi::symbol!(prefix)));
    let starts = functions.into_iter().map(Function::value).collect();
    let edges = back_edges_from(starts, |it| mentioned(it, true)).into_iter();
    (edges.filter_map(|(from, to)| to.as_function().or(from.as_function()))).collect()
}

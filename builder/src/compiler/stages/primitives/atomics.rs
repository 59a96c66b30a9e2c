//! The IR of the atomic primitives: every operation, for every type, at every scope.

use redwave_abi::AtomicScope::{self, Block, Device, System};

use crate::target::Architecture;

const TYPES: [(&str, &str); 6] = [
    ("u32", "i32"),
    ("i32", "i32"),
    ("u64", "i64"),
    ("i64", "i64"),
    ("f32", "float"),
    ("f64", "double"),
];

pub(super) fn definitions(architecture: Architecture) -> String {
    let scopes = match architecture {
        Architecture::Amdgcn => [(Block, "workgroup"), (Device, "agent"), (System, "")],
        Architecture::Nvptx => [(Block, "block"), (Device, "device"), (System, "")],
    };
    let cases = [Block, Device].map(|scope| format!("i32 {}, label %{scope:?}", scope as u32));
    let mut module = String::new();
    // `body` takes a scope, and its spelling in IR.
    let mut define = |name: String,
                      result: &str,
                      parameters: String,
                      body: &dyn Fn(AtomicScope, &str) -> String| {
        module += &format!(
            "define {result} @__redwave_{name}({parameters}i32 %scope) {{
            switch i32 %scope, label %{System:?} [{}]\n",
            cases.join(" ")
        );
        for (scope, spelling) in scopes {
            let code = body(scope, &format!("syncscope(\"{spelling}\")"));
            module += &format!(
                "{scope:?}:\n{}\n",
                code.replace("%r", &format!("%r{scope:?}"))
            );
        }
        module += "}\n";
    };

    for order in ["acquire", "release"] {
        define(
            format!("{order}_fence"),
            "void",
            String::new(),
            &|_, scope| format!("fence {scope} {order}\nret void"),
        );
    }
    for (rust, llvm) in TYPES {
        let (bits, name) = (&rust[1..], |operation: &str| {
            format!("atomic_{operation}_{rust}")
        });
        let align = if bits == "32" { 4 } else { 8 };
        let with_value = || format!("ptr %cell, {llvm} %value, ");
        define(name("load"), llvm, "ptr %cell, ".to_owned(), &|_, scope| {
            format!(
                "%r = load atomic {llvm}, ptr %cell {scope} monotonic, align {align}\nret {llvm} %r"
            )
        });
        define(name("store"), "void", with_value(), &|threads, scope| {
            // An atomic store to shared memory compiles to the same instruction as a plain one, and
            // the sanitizer would report a race. It can tell that an exchange is atomic.
            if threads == Block && architecture == Architecture::Amdgcn {
                return format!(
                    "%r = atomicrmw xchg ptr %cell, {llvm} %value {scope} monotonic\nret void"
                );
            }
            format!(
                "store atomic {llvm} %value, ptr %cell {scope} monotonic, align {align}\nret void"
            )
        });
        define(
            name("compare_exchange"),
            llvm,
            format!("ptr %cell, {llvm} %current, {llvm} %new, "),
            &|threads, scope| {
                format!(
                "%r.current = bitcast {llvm} %current to i{bits}
                %r.new = bitcast {llvm} %new to i{bits}
                %r.pair = cmpxchg ptr %cell, i{bits} %r.current, i{bits} %r.new {scope} monotonic monotonic{}
                %r.old = extractvalue {{i{bits}, i1}} %r.pair, 0
                %r = bitcast i{bits} %r.old to {llvm}
                ret {llvm} %r",
                promises(threads)
            )
            },
        );
        for (operation, instruction) in operations(rust) {
            // No processor subtracts floats atomically, but adding the negation is the same.
            let operand = if instruction == "fadd" && operation == "sub" {
                format!("fneg {llvm} %value")
            } else {
                format!("bitcast {llvm} %value to {llvm}")
            };
            define(name(operation), llvm, with_value(), &|threads, scope| {
                format!(
                    "%r.operand = {operand}\n%r = atomicrmw {instruction} ptr %cell, {llvm} %r.operand {scope} monotonic{}\nret {llvm} %r",
                    promises(threads)
                )
            });
        }
    }
    module
}

fn operations(rust_type: &str) -> Vec<(&'static str, &'static str)> {
    let (min, max) = match rust_type.as_bytes()[0] {
        b'f' => {
            return vec![
                ("swap", "xchg"),
                ("add", "fadd"),
                ("sub", "fadd"),
                ("min", "fmin"),
                ("max", "fmax"),
            ];
        }
        b'u' => ("umin", "umax"),
        _ => ("min", "max"),
    };
    vec![
        ("swap", "xchg"),
        ("add", "add"),
        ("sub", "sub"),
        ("min", min),
        ("max", max),
        ("and", "and"),
        ("or", "or"),
        ("xor", "xor"),
    ]
}

/// Below system scope the launcher passes only the device's own ordinary memory, on which the
/// native instructions work. Without these promises LLVM falls back on compare-and-swap.
fn promises(scope: AtomicScope) -> &'static str {
    if scope == System {
        ""
    } else {
        ", !amdgpu.no.fine.grained.memory !{}, !amdgpu.no.remote.memory !{}, !amdgpu.ignore.denormal.mode !{}"
    }
}

//! The IR of the atomic primitives: every operation, for every type, at every scope.

use crate::target::Architecture;

const TYPES: [(&str, &str); 6] = [
    ("u32", "i32"),
    ("i32", "i32"),
    ("u64", "i64"),
    ("i64", "i64"),
    ("f32", "float"),
    ("f64", "double"),
];

/// `redwave-device` numbers its scopes 0 for a block, 1 for a device and 2 for the system.
const BLOCK: usize = 0;
const SYSTEM: usize = 2;

pub(super) fn definitions(architecture: Architecture) -> String {
    let scopes = match architecture {
        Architecture::Amdgcn => ["workgroup", "agent", ""],
        Architecture::Nvptx => ["block", "device", ""],
    };
    let mut module = String::new();
    let mut define =
        |name: String, result: &str, parameters: String, body: &dyn Fn(usize, &str) -> String| {
            module += &format!(
            "define linkonce_odr {result} @__redwave_{name}({parameters}i32 %scope) alwaysinline {{
            switch i32 %scope, label %scope2 [i32 0, label %scope0 i32 1, label %scope1]\n"
        );
            for (number, scope) in scopes.iter().enumerate() {
                let code = body(number, &format!("syncscope(\"{scope}\")"))
                    .replace("%r", &format!("%r{number}"));
                module += &format!("scope{number}:\n{code}\n");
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
        define(name("store"), "void", with_value(), &|number, scope| {
            // In LDS an atomic store is a plain instruction, which the sanitizer must take for a race.
            if number == BLOCK && architecture == Architecture::Amdgcn {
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
            &|number, scope| {
                format!(
                "%r.current = bitcast {llvm} %current to i{bits}
                %r.new = bitcast {llvm} %new to i{bits}
                %r.pair = cmpxchg ptr %cell, i{bits} %r.current, i{bits} %r.new {scope} monotonic monotonic{}
                %r.old = extractvalue {{i{bits}, i1}} %r.pair, 0
                %r = bitcast i{bits} %r.old to {llvm}
                ret {llvm} %r",
                promises(number)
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
            define(name(operation), llvm, with_value(), &|number, scope| {
                format!(
                    "%r.operand = {operand}\n%r = atomicrmw {instruction} ptr %cell, {llvm} %r.operand {scope} monotonic{}\nret {llvm} %r",
                    promises(number)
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
fn promises(scope: usize) -> &'static str {
    if scope == SYSTEM {
        ""
    } else {
        ", !amdgpu.no.fine.grained.memory !{}, !amdgpu.no.remote.memory !{}, !amdgpu.ignore.denormal.mode !{}"
    }
}

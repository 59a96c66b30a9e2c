//! The kernels of `sanitizer.hip`, on each kind of processor.

use std::ffi::CString;
use std::ptr::null;

use hsaco_loader::{
    Generation::{Cdna2, Cdna3, Cdna4},
    Processor,
};

use crate::support::*;

const SOURCE: &str = include_str!("sanitizer.hip");
const BYTES: usize = 4 * 4096;
const SHARED_RACE: &str = "a race in shared memory between threads of one workgroup";
const GLOBAL_RACE: &str = "a race in global memory between workgroups";
const UNWRITTEN: &str = "a read of uninitialised global memory";
const MASKED: &str = "a wave operation under divergent control";

/// Each fault's kernel and error code, and parts of its message. A part that starts with `//` stands
/// for the source line with that comment.
#[rustfmt::skip]
const FAULTS: &[(&str, u32, &[&str])] = &[
    ("global_overrun", 700, &["offset 16384 of allocation", "block (7, 0, 0), thread (127, 0, 0)"]),
    ("shared_overrun", 700, &["offset 512 of 512 bytes of shared memory", "thread (127, 0, 0)"]),
    ("scratch_overrun", 700, &["a write of 4 bytes is out of bounds", "bytes of private memory"]),
    ("null_pointer", 700, &["null pointer"]),
    ("trap", 719, &["trapped"]),
    ("endless", 702, &["endless"]),
    ("shared_read_too_soon", 719, &[SHARED_RACE, "// fills the tile", "// reverses the tile"]),
    ("shared_write_too_soon", 719, &[SHARED_RACE, "// refills the tile", "// sums the tile"]),
    ("shared_writes_collide", 719, &[SHARED_RACE, "thread (0, 0, 0)", "thread (1, 0, 0)", "// collides"]),
    ("shared_count_too_soon", 719, &[SHARED_RACE, "read-modify-write", "// clears the count"]),
    ("blocks_write_one_word", 719, &[GLOBAL_RACE, "write of offset 12 of allocation", "thread (5, 0, 0)", "// claims the word"]),
    ("blocks_write_one_byte", 719, &[GLOBAL_RACE]),
    ("block_reads_neighbour", 719, &[GLOBAL_RACE, "// looks ahead", "// updates in place"]),
    ("waves_share_global", 719, &["a race in global memory between threads of one workgroup"]),
    ("narrow_hand_off", 719, &[GLOBAL_RACE, "block (0, 0, 0)", "block (1, 0, 0)"]),
    ("no_release", 719, &[GLOBAL_RACE, "offset 400 of", "// gives the word", "// takes the word"]),
    ("no_acquire", 719, &[GLOBAL_RACE, "offset 400 of", "// gives the word", "// takes the word"]),
    ("last_block", 719, &[GLOBAL_RACE]),
    ("unwritten_copy", 719, &[UNWRITTEN, "offset 8000 of allocation"]),
    ("unwritten_sum", 719, &[UNWRITTEN, "offset 308 of", "block (0, 0, 0), thread (77, 0, 0)", "// adds one"]),
    ("unwritten_condition", 719, &[UNWRITTEN]),
    ("unwritten_counter", 719, &[UNWRITTEN, "atomic_add"]),
    ("unwritten_shared", 719, &["uninitialised shared memory: nothing wrote offset 36", "thread (8, 0, 0)"]),
    ("unwritten_scratch", 719, &["uninitialised private memory"]),
    ("different_barriers", 719, &["different barriers", "thread (0, 0, 0)", "thread (64, 0, 0)"]),
    ("divergent_barrier", 719, &["a barrier under divergent control", "thread (0, 0, 0)", "s_barrier"]),
    ("skipped_barrier", 719, &["a barrier under divergent control", "thread (0, 0, 0)", "thread (64, 0, 0)"]),
    ("divergent_shuffle", 719, &[MASKED, "lane 2", "thread (0, 0, 0)", "ds_bpermute"]),
    ("divergent_dpp", 719, &[MASKED, "lane 2", "quad_perm"]),
    ("divergent_broadcast", 719, &[MASKED, "lane 31", "v_readlane"]),
    ("missing_wait", 719, &["is used before a wait for its load", "global_load", "v_xor_b32"]),
    ("float_atomic", 719, &["native float atomic", "offset 0 of allocation", "pinned host memory"]),
];

const CORRECT: [&str; 9] = [
    "look_back",
    "global_lock",
    "shared_lock",
    "shared_flag",
    "atomics",
    "padding",
    "speculation",
    "early_return",
    "panic_flag",
];

pub(crate) fn tests() -> Vec<Test> {
    let test = |processor: &'static str, seed: &str| {
        let settings = [
            ("ARCH", processor),
            ("CHECK", "all"),
            ("WORK_LIMIT", "1_000_000"),
            ("SEED", seed),
        ];
        let (name, shuffled) = (
            if seed.is_empty() { "" } else { "_shuffled" },
            !seed.is_empty(),
        );
        alone(
            &format!("sanitizer::{processor}{name}"),
            &settings,
            move || {
                let module = load(&compile("sanitizer.hip", processor)?);
                faults_and_twins(module, shuffled);
                let generation = Processor::named(processor).unwrap().isa.generation;
                if matches!(generation, Cdna2 | Cdna3 | Cdna4) {
                    loads_into_shared_memory(module);
                }
                kernels_on_two_streams(module);
                if !shuffled {
                    flags_between_streams(module);
                }
                copies_carry_what_is_written(module);
                freed_and_foreign_memory(module);
                Ok(())
            },
        )
    };
    let in_order = ["gfx1100", "gfx1201", "gfx942", "gfx90a"].map(|name| test(name, ""));
    in_order.into_iter().chain([test("gfx1100", "7")]).collect()
}

/// The zeros, the unwritten words and the pinned ones that every kernel takes.
fn buffers() -> [Ptr; 3] {
    let zeros = malloc(BYTES);
    ok!(hipMemset(zeros, 0, BYTES), hipDeviceSynchronize());
    [zeros, malloc(BYTES), pinned(BYTES)]
}

fn start(module: Ptr, name: &str, stream: Ptr, mut buffers: [Ptr; 3]) {
    let kernel = function(module, &CString::new(name).unwrap());
    let arguments = buffers.each_mut().map(at);
    let arguments = arguments.as_ptr();
    ok!(hipModuleLaunchKernel(
        kernel,
        8,
        1,
        1,
        128,
        1,
        1,
        0,
        stream,
        arguments,
        null()
    ));
}

fn run(module: Ptr, name: &str, buffers: [Ptr; 3]) -> u32 {
    start(module, name, 0, buffers);
    hipDeviceSynchronize()
}

/// A shuffled run may come to a fault in another thread first, so only its kind is compared.
fn faults_and_twins(module: Ptr, shuffled: bool) {
    let expand = |part: &&str| match SOURCE.lines().position(|line| line.ends_with(part)) {
        Some(index) if part.starts_with("//") => format!("sanitizer.hip:{}:", index + 1),
        _ => part.to_string(),
    };
    let mut wrong = Vec::new();
    for &(name, code, parts) in FAULTS {
        let parts = if shuffled { &parts[..1] } else { parts };
        let mut parts: Vec<_> = parts.iter().map(expand).collect();
        parts.push(format!("kernel `{name}`"));
        let status = run(module, name, buffers());
        if status != code || !parts.iter().all(|part| finding().contains(part)) {
            wrong.push(format!(
                "{name}: {status}, not {code} {parts:?}: {}",
                finding()
            ));
        }
    }
    let twins = FAULTS.iter().map(|(name, ..)| format!("{name}_twin"));
    for name in twins.chain(CORRECT.map(String::from)) {
        if run(module, &name, buffers()) != 0 {
            wrong.push(finding());
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn kernels_on_two_streams(module: Ptr) {
    let (first, second, event) = (stream(), stream(), event());
    let both = |names: [&str; 2], ordered: bool| {
        let buffers = buffers();
        start(module, names[0], first, buffers);
        if ordered {
            ok!(
                hipEventRecord(event, first),
                hipStreamWaitEvent(second, event, 0)
            );
        }
        start(module, names[1], second, buffers);
        hipDeviceSynchronize()
    };
    expect! {
        both(["write_even", "write_odd"], false) => 0,
        both(["unwritten_counter_twin"; 2], false) => 0,
        both(["write_odd", "unwritten_copy_twin"], true) => 0,
        both(["write_odd", "unwritten_copy_twin"], false) => 719,
    }
    assert_finding(&[
        "two streams",
        "kernel `write_odd` on",
        "kernel `unwritten_copy_twin` on",
    ]);

    expect! {
        both(["write_fresh", "unwritten_copy"], true) => 0,
        both(["write_fresh", "unwritten_copy"], false) => 719,
    }
    assert_finding(&["two streams", "kernel `write_fresh` on", "`unwritten_copy`"]);

    let buffers = buffers();
    start(module, "write_odd", first, buffers);
    ok!(hipMemcpyAsync(buffers[2], buffers[0], 8, INFER, second));
    expect!(hipDeviceSynchronize() => 719);
    assert_finding(&["writes offset 4 of allocation", "a copy on stream"]);
}

fn loads_into_shared_memory(module: Ptr) {
    expect!(run(module, "direct_load_too_soon_twin", buffers()) => 0);
    expect!(run(module, "direct_load_too_soon", buffers()) => 719);
    assert_finding(&[SHARED_RACE, "lds"]);
}

fn flags_between_streams(module: Ptr) {
    let (giver, taker) = (stream(), stream());
    let hand_off = |given: &str, taken: &[&str]| {
        let buffers = buffers();
        start(module, given, giver, buffers);
        // Polling memory lets the giver run first, and tells the simulator of no order.
        while peek(buffers[0]) == 0 {
            std::thread::yield_now();
        }
        (taken.iter()).for_each(|name| start(module, name, taker, buffers));
        (hipDeviceSynchronize(), peek(buffers[0] + 800))
    };
    expect! {
        hand_off("give_twin", &["take_twin"]) => (0, 7),
        hand_off("give_twin", &["await_flag", "read_word"]) => (0, 7),
    }
    for (given, taken) in [
        ("give", "take_twin"),
        ("give_twin", "take"),
        ("give_twin", "take_too_soon"),
        ("give_twin", "take_another_flag"),
        ("give_twin", "read_word"),
    ] {
        assert_eq!(hand_off(given, &[taken]).0, 719, "{given} and {taken}");
        assert_finding(&["two streams", "offset 400 of"]);
    }
}

fn copies_carry_what_is_written(module: Ptr) {
    let (buffers @ [_, fresh, pinned], source) = (buffers(), malloc(BYTES));
    ok!(
        hipMemset(source, 0, 11_092),
        hipMemcpy(fresh + 1000, source, 12_000, INFER)
    );
    expect!(run(module, "unwritten_copy", buffers) => 719);
    assert_finding(&["nothing wrote offset 12092 of"]);
    ok!(
        hipMemcpy(fresh + 12_092, pinned, 4, INFER),
        run(module, "unwritten_copy", buffers)
    );
}

fn freed_and_foreign_memory(module: Ptr) {
    let (own, far) = (malloc(BYTES), on_device(1, || malloc(BYTES)));
    let write = |buffer| run(module, "write_even", [buffer; 3]);
    expect!(write(own) => 0, hipFree(own) => 0, write(own) => 700);
    assert_finding(&["use after free"]);
    expect!(write(far) => 700);
    assert_finding(&["without peer access"]);
    ok!(hipDeviceEnablePeerAccess(1, 0), write(far));
}

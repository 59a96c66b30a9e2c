//! Hopper's products by groups of four waves, as assembly with an operand for each of a lane's sums.

use std::fmt::Write;

/// The widths that `redwave-device` asks for.
const WIDTHS: [usize; 3] = [64, 128, 256];

/// Other GPUs never reach the rest.
const WITHOUT: &str = "\
define void @__redwave_matrix_show_copies() {
  ret void
}
";

pub(super) fn definitions(is_hopper: bool) -> String {
    let exists = format!("define i1 @__redwave_matrix_has_groups() {{\n  ret i1 {is_hopper}\n}}\n");
    if !is_hopper {
        return exists + WITHOUT;
    }
    let of_panels = product(
        "group_product",
        "i64 %a, i1 %a_is_turned",
        "%a_turn = zext i1 %a_is_turned to i32",
        &[
            ("l", "i64 %a"),
            ("l", "i64 %b"),
            ("n", "i32 %a_turn"),
            ("n", "i32 %b_turn"),
        ],
        |[a, b, a_turn, b_turn, ..]| format!("{a}, {b}, 1, 1, 1, {a_turn}, {b_turn}"),
    );
    let of_words = product(
        "group_product_of_words",
        "ptr %words",
        &load("a", "words", 4, "i32"),
        &[
            ("r", "i32 %a0"),
            ("r", "i32 %a1"),
            ("r", "i32 %a2"),
            ("r", "i32 %a3"),
            ("l", "i64 %b"),
            ("n", "i32 %b_turn"),
        ],
        |[a0, a1, a2, a3, b, b_turn]| format!("{{{a0}, {a1}, {a2}, {a3}}}, {b}, 1, 1, 1, {b_turn}"),
    );
    let hold = format!(
        "define void @__redwave_matrix_hold(ptr %sums) {{\n{}}}\n",
        on_sums("held", 8, "", &[])
    );
    [
        &exists,
        include_str!("../../ir/matrix-wgmma.ll"),
        &of_panels,
        &of_words,
        &hold,
    ]
    .concat()
}

/// A function with an instruction for each width and type, of which inlining leaves one. `left` is the
/// parameters for `A`, and `operands` writes what follows the sums, given the names of the `inputs`.
fn product(
    name: &str,
    left: &str,
    prologue: &str,
    inputs: &[(&str, &str)],
    operands: impl Fn([String; 6]) -> String,
) -> String {
    let (mut cases, mut bodies) = (String::new(), String::new());
    for (width, (is_brain, kind)) in WIDTHS
        .into_iter()
        .flat_map(|width| [(0, "f16"), (1, "bf16")].map(|it| (width, it)))
    {
        let (label, count) = (format!("{kind}_{width}"), width / 2);
        let sums = Vec::from_iter((0..count).map(|index| format!("${index}"))).join(", ");
        // The sums are numbered as outputs, and again as the first inputs.
        let rest = operands(std::array::from_fn(|index| {
            format!("${}", 2 * count + index)
        }));
        let instruction = format!(
            "wgmma.mma_async.sync.aligned.m64n{width}k16.f32.{kind}.{kind} {{{sums}}}, {rest};"
        );
        let _ = write!(cases, " i32 {}, label %{label}", width + is_brain);
        let _ = write!(
            bodies,
            "{label}:\n{}",
            on_sums(&label, count, &instruction, inputs)
        );
    }
    format!(
        "define void @__redwave_matrix_{name}(ptr %sums, i32 %width, i1 %is_brain, {left}, i64 %b, i1 %b_is_turned) {{
          {prologue}
          %b_turn = zext i1 %b_is_turned to i32
          %kind = zext i1 %is_brain to i32
          %case = add i32 %width, %kind
          switch i32 %case, label %other [{cases}]
        other:
          unreachable
        {bodies}}}\n"
    )
}

/// Passes `count` floats at `%sums` through the assembly, and returns.
fn on_sums(name: &str, count: usize, assembly: &str, inputs: &[(&str, &str)]) -> String {
    let (outputs, tied) = (
        (0..count).map(|_| "=f".to_owned()),
        (0..count).map(|index| index.to_string()),
    );
    let constraints = Vec::from_iter(
        outputs
            .chain(tied)
            .chain(inputs.iter().map(|it| it.0.to_owned())),
    )
    .join(",");
    let sums = (0..count).map(|index| format!("float %{name}.{index}"));
    let arguments = Vec::from_iter(sums.chain(inputs.iter().map(|it| it.1.to_owned()))).join(", ");
    let result = format!("{{{}}}", vec!["float"; count].join(", "));
    let mut text = load(&format!("{name}."), "sums", count, "float");
    let _ = writeln!(
        text,
        "%{name}.new = call {result} asm sideeffect \"{assembly}\", \"{constraints}\"({arguments}) convergent nounwind willreturn"
    );
    for index in 0..count {
        let _ = writeln!(
            text,
            "%{name}.new{index} = extractvalue {result} %{name}.new, {index}"
        );
        let _ = writeln!(
            text,
            "store float %{name}.new{index}, ptr %{name}.{index}.at, align 4"
        );
    }
    text + "ret void\n"
}

/// Loads `count` words from a pointer, as values with numbers after `name`.
fn load(name: &str, pointer: &str, count: usize, kind: &str) -> String {
    (0..count).fold(String::new(), |mut text, index| {
        let _ = writeln!(
            text,
            "%{name}{index}.at = getelementptr inbounds {kind}, ptr %{pointer}, i64 {index}"
        );
        let _ = writeln!(
            text,
            "%{name}{index} = load {kind}, ptr %{name}{index}.at, align 4"
        );
        text
    })
}

//! The real distilgpt2, against what `transformers` makes of it, and the program on files that are not right.

use std::{
    fs,
    path::Path,
    process::{Command, ExitCode},
};

use redwave::{Device, Platform, Runtime};
use redwave_device::f16;
use redwave_gpt2::{Files, Precision};
use redwave_harness::{Result, Skip, Test, ensure, output_of, tests};
use safetensors::{Dtype, tensor::TensorView};
use serde::Deserialize;

const FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];

/// What `expected.py` wrote.
#[derive(Deserialize)]
struct Expected {
    model: String,
    prompt: String,
    prompt_tokens: Vec<u32>,
    text: String,
    /// How far apart the tokens are whose logits each step has.
    spacing: usize,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
struct Step {
    token: u32,
    greatest: f32,
    logits: Vec<f32>,
}

impl Expected {
    /// Skips unless the model's files are in the cache, or can be fetched.
    fn with_model() -> Result<Self> {
        let expected: Self = serde_json::from_str(include_str!("expected.json"))?;
        for file in FILES {
            let missing =
                |error| Skip::Tool(format!("the model ({:#})", anyhow::Error::from(error)));
            expected.files().path(file).map_err(missing)?;
        }
        Ok(expected)
    }

    fn files(&self) -> Files<'_> {
        Files(Path::new(&self.model))
    }
}

fn main() -> ExitCode {
    let mut all = tests![
        the_program_continues_a_prompt,
        files_and_prompts_that_are_not_right_are_named
    ];
    let is_simulated = Runtime::global().is_ok_and(|it| it.platform() == Platform::Sim);
    let families: &[_] = if is_simulated {
        &["gfx1100", "gfx1201", "gfx942"]
    } else {
        &["the GPU"]
    };
    for family in families {
        let tests = [
            Test::new(format!("f32_agrees_with_transformers on {family}"), || {
                agrees::<f32>(0.002)
            }),
            Test::new(format!("f16_agrees_with_transformers on {family}"), || {
                agrees::<f16>(0.15)
            }),
        ];
        all.extend(tests.map(|test| {
            if is_simulated {
                test.alone(&[("REDWAVE_SIM_ARCH", family)])
            } else {
                test
            }
        }));
    }
    // Fetched once, here, since two processes cannot fetch a file at once. Each test reports a failure.
    let _ = Expected::with_model();
    redwave_harness::run(all)
}

/// The tokens must be the same, and the logits within the `bound`.
fn agrees<T: Precision>(bound: f32) -> Result {
    let (expected, stream) = (Expected::with_model()?, Device::open(0)?.stream()?);
    let model = expected.files().model::<T>(&stream)?;
    let mut generation = model.start(&[&expected.prompt_tokens], expected.steps.len())?;
    let mut worst = 0.0;
    for (number, step) in expected.steps.iter().enumerate() {
        let (tokens, logits) = (generation.tokens()?, generation.logits()?);
        ensure!(
            tokens == [step.token],
            "token {number} is {tokens:?}, not {}",
            step.token
        );
        let sampled = logits.iter().step_by(expected.spacing).zip(&step.logits);
        for (ours, theirs) in sampled.chain([(&logits[step.token as usize], &step.greatest)]) {
            ensure!(
                (ours - theirs).abs() <= bound,
                "a logit of token {number} is {ours}, not {theirs}"
            );
            worst = (ours - theirs).abs().max(worst);
        }
        ensure!(generation.advance()? == (number + 1 < expected.steps.len()));
    }
    eprintln!("the logits differ by up to {worst}");
    Ok(())
}

fn program(model: &Path) -> Command {
    let mut program = Command::new(env!("CARGO_BIN_EXE_gpt2"));
    program.arg("--model").arg(model);
    program
}

fn the_program_continues_a_prompt() -> Result {
    let expected = Expected::with_model()?;
    let printed = output_of(program(expected.files().0).args([&expected.prompt, "--tokens", "2"]))?;
    let words = expected
        .text
        .split(' ')
        .take(expected.prompt_tokens.len() + 2);
    ensure!(
        printed.trim_end() == Vec::from_iter(words).join(" "),
        "it printed {printed:?}"
    );
    Ok(())
}

fn files_and_prompts_that_are_not_right_are_named() -> Result {
    let (expected, folder) = (
        Expected::with_model()?,
        tempfile::Builder::new().prefix("my model").tempdir()?,
    );
    let fails = |prompt: &str, parts: &[&str]| {
        let output = program(folder.path()).arg(prompt).output()?;
        let message = String::from_utf8(output.stderr)?;
        ensure!(
            output.status.code() == Some(1) && parts.iter().all(|it| message.contains(it)),
            "{parts:?} is not in: {message}"
        );
        Ok(())
    };
    for file in &FILES[..2] {
        fails("Hello", &[file, "is missing or damaged", "No such file"])?;
        let whole = fs::read(expected.files().path(file)?)?;
        fs::write(folder.path().join(file), &whole[..whole.len() / 2])?;
        fails("Hello", &[file, "is missing or damaged"])?;
        fs::write(folder.path().join(file), whole)?;
    }
    fails("", &["the prompt is empty"])?;
    fails(
        &" word".repeat(1010),
        &["the prompt has 1010 tokens and 16 more", "1024 positions"],
    )?;

    fails(
        "Hello",
        &["model.safetensors is missing or damaged", "No such file"],
    )?;
    let saved = |name: &str| -> Result<_> {
        Ok(safetensors::serialize(
            [(name, TensorView::new(Dtype::F32, vec![2], &[0; 8])?)],
            None,
        )?)
    };
    let (words, other) = (saved("wte.weight")?, saved("other")?);
    for (bytes, cause) in [
        (&words[..words.len() - 1], "incomplete"),
        (&words[..], "has the shape [2]"),
        (&other[..], "`wte.weight` not found"),
    ] {
        fs::write(folder.path().join(FILES[2]), bytes)?;
        fails("Hello", &["model.safetensors is missing or damaged", cause])?;
    }
    Ok(())
}

//! The GPT-2 example in `bf16`, with random weights, beside the same model in PyTorch.

use std::cell::RefCell;

use anyhow::{Result, ensure};
use redwave_device::bf16;
use redwave_gpt2::{Config, Model};
use serde_json::json;

use crate::{
    drawn::{Draw, Machine},
    report::{Row, Target},
};

const POSITIONS: usize = 1024;
const PROMPTS: usize = 8;
/// Generating starts half-way through a cache for all positions, and so many tokens are timed together.
const PROMPT: usize = POSITIONS / 2;
const STEPS: usize = 16;

pub(super) fn measure(machine: &Machine, name: &str, draw: Draw) -> Result<Vec<Row>> {
    let config = Config {
        n_layer: 12,
        n_head: 12,
        n_embd: 768,
        n_positions: POSITIONS,
        vocab_size: 50_257,
        layer_norm_epsilon: 1e-5,
        activation_function: "gelu_new".into(),
        eos_token_id: 50_256,
    };
    let rng = RefCell::new(draw.rng(name));
    let tokens = Vec::from_iter(
        (0..PROMPTS * POSITIONS).map(|_| rng.borrow_mut().u32(..config.eos_token_id)),
    );
    let model = Model::<bf16>::new(&machine.stream, config, |name, shape| {
        let (mean, mut rng) = (
            f32::from(name.contains("ln_") && name.ends_with("weight")),
            rng.borrow_mut(),
        );
        Ok(Vec::from_iter(
            (0..shape.iter().product()).map(|_: usize| mean + 0.07 * (rng.f32() - 0.5)),
        ))
    })?;
    check(&model, &tokens[..PROMPT])?;

    let row = |case: &str, tokens: usize, ours: f64, request| -> Result<Row> {
        let (theirs, rate) = (machine.torch.borrow_mut().time(request)?, |seconds: f64| {
            tokens as f64 / seconds
        });
        Ok(Row::new(name, case, "tokens/s", rate(ours))
            .beside("PyTorch", theirs.map(rate))
            .aiming(Some(Target::AtLeast(1.0))))
    };
    let prompts = Vec::from_iter(tokens.chunks(POSITIONS));
    let reading = machine.time(
        &mut None,
        |it| {
            *it = None;
            Ok(())
        },
        |it| {
            *it = Some(model.start(&prompts, 1)?);
            Ok(())
        },
    )?;
    let mut generation = model.start(&[&tokens[..PROMPT]], POSITIONS - PROMPT + 1)?;
    let generating = machine.time(
        &mut (),
        |()| Ok(()),
        |()| (0..STEPS).try_for_each(|_| Ok(generation.advance().map(drop)?)),
    )?;
    Ok(vec![
        row(
            "8 prompts of 1,024",
            tokens.len(),
            reading,
            json!({ "operation": "gpt2", "sequences": PROMPTS, "length": POSITIONS, "steps": 0 }),
        )?,
        row(
            "generating for one",
            STEPS,
            generating,
            json!({ "operation": "gpt2", "sequences": 1, "length": PROMPT, "steps": STEPS }),
        )?,
    ])
}

/// A prompt and a step take different kernels, which must agree.
fn check(model: &Model<'_, bf16>, prompt: &[u32]) -> Result<()> {
    let mut stepped = model.start(&[prompt], 2)?;
    let longer = [prompt, &stepped.tokens()?].concat();
    stepped.advance()?;
    let (stepped, read) = (stepped.logits()?, model.start(&[&longer], 1)?.logits()?);
    let greatest = read.iter().fold(0.0, |greatest, it| it.abs().max(greatest));
    ensure!(
        stepped
            .iter()
            .zip(read)
            .all(|(a, b)| (a - b).abs() < 0.03 * greatest),
        "a step's logits differ from a prompt's"
    );
    Ok(())
}

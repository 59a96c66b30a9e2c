//! Continues a prompt with GPT-2's most likely tokens.

#![forbid(unsafe_code)]

use std::{
    io::{self, Write},
    path::PathBuf,
    time::Instant,
};

use anyhow::{Result, anyhow};
use clap::{Parser, ValueEnum};
use redwave::Device;
use redwave_gpt2::{Files, Precision};
use tokenizers::{DecodeOptions, EncodeOptions};

/// Continues a prompt with GPT-2's most likely tokens.
#[derive(Parser)]
#[command(name = "gpt2")]
struct Arguments {
    /// The text to continue
    prompt: String,
    /// A model on the Hugging Face hub, such as openai-community/gpt2, or a folder with its files
    #[arg(long, default_value = "distilbert/distilgpt2")]
    model: PathBuf,
    /// How many tokens to add, unless the text ends first
    #[arg(long, default_value_t = 16, value_parser = clap::value_parser!(u32).range(1..))]
    tokens: u32,
    /// The type of the weights and activations. Each needs the feature of its name
    #[arg(long, default_value = "f16", ignore_case = true)]
    precision: Type,
}

#[derive(Clone, Copy, ValueEnum)]
enum Type {
    #[cfg(feature = "f32")]
    F32,
    #[cfg(feature = "f16")]
    F16,
    #[cfg(feature = "bf16")]
    Bf16,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    match arguments.precision {
        #[cfg(feature = "f32")]
        Type::F32 => generate::<f32>(&arguments),
        #[cfg(feature = "f16")]
        Type::F16 => generate::<redwave_device::f16>(&arguments),
        #[cfg(feature = "bf16")]
        Type::Bf16 => generate::<redwave_device::bf16>(&arguments),
    }
}

fn generate<T: Precision>(arguments: &Arguments) -> Result<()> {
    let (files, more) = (Files(&arguments.model), arguments.tokens as usize);
    let (config, tokenizer) = (files.config()?, files.tokenizer()?);
    let encoded = tokenizer
        .encode(arguments.prompt.as_str(), &EncodeOptions::default())
        .wait()
        .map_err(|error| anyhow!(error))?;
    let prompt = encoded[0].ids();
    config.check_prompt(prompt.len(), more)?;

    let gpu = Device::open(0)?;
    let stream = gpu.stream()?;
    eprintln!("Loading {} onto {gpu}", arguments.model.display());
    let model = files.model::<T>(&stream)?;

    let (started, mut output) = (Instant::now(), io::stdout());
    write!(output, "{}", arguments.prompt)?;
    output.flush()?;
    // A token can end within a character, which this holds back until it is whole.
    let mut text = tokenizer.decode_stream(prompt.to_vec(), DecodeOptions::default());
    let (mut generation, mut made) = (model.start(&[prompt], more)?, 0);
    loop {
        let tokens = generation.tokens()?;
        if tokens == [config.eos_token_id] {
            break;
        }
        write!(
            output,
            "{}",
            text.step(&tokens)
                .map_err(|error| anyhow!(error))?
                .unwrap_or_default()
        )?;
        output.flush()?;
        made += 1;
        if !generation.advance()? {
            break;
        }
    }
    writeln!(output)?;
    eprintln!("{made} tokens in {:.2?}", started.elapsed());
    Ok(())
}

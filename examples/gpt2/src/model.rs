//! The forward pass, and generating with a cache of keys and values.

use redwave::{BufferNd, DeviceBuffer, Graph, Grid, Stream};
use redwave_gpt2_kernels::{HEAD, Kernels};

use crate::{Config, Precision, Result, precision::Pass, weights::Weights};

/// GPT-2, with its weights on a device.
pub struct Model<'a, T> {
    config: Config,
    kernels: Kernels,
    stream: &'a Stream,
    weights: Weights<T>,
}

/// What lasts from one token to the next.
struct State<T> {
    /// For each layer, by sequence and position: the keys of all heads, and then their values.
    cache: Vec<BufferNd<T, 3>>,
    lengths: DeviceBuffer<u32>,
    /// For each sequence: the next token's logits, the greatest of them, and its token.
    logits: DeviceBuffer<f32>,
    greatest: DeviceBuffer<f32>,
    next: DeviceBuffer<u32>,
}

/// What a pass works in. Each has a row for each token.
struct Activations<T> {
    residual: DeviceBuffer<f32>,
    narrow: DeviceBuffer<T>,
    projected: DeviceBuffer<T>,
    wide: DeviceBuffer<T>,
}

impl<'a, T: Precision> Model<'a, T> {
    /// Uploads the weights. `tensor` gives the elements of one, from its name and shape in `model.safetensors`.
    pub fn new(
        stream: &'a Stream,
        config: Config,
        tensor: impl Fn(&str, &[usize]) -> Result<Vec<f32>>,
    ) -> Result<Self> {
        let (kernels, weights) = (
            redwave_gpt2_kernels::load(stream.device())?,
            Weights::upload(stream, &config, tensor)?,
        );
        Ok(Self {
            config,
            kernels,
            stream,
            weights,
        })
    }

    /// Reads prompts of one length, each of which is to get `more` tokens, and makes the first of those.
    ///
    /// # Panics
    /// If the prompts differ in length.
    pub fn start(&self, prompts: &[&[u32]], more: usize) -> Result<Generation<'_, T>> {
        let (stream, sequences, len) = (
            self.stream,
            prompts.len(),
            prompts.first().map_or(0, |it| it.len()),
        );
        assert!(
            prompts.iter().all(|it| it.len() == len),
            "the prompts differ in length"
        );
        self.config.check_prompt(len, more)?;
        // The last token is never read.
        let shape = [
            sequences,
            len + more.saturating_sub(1),
            2 * self.config.n_embd,
        ];
        let mut state = State {
            cache: self
                .weights
                .layers
                .iter()
                .map(|_| BufferNd::new(stream.scratch(shape.iter().product())?, shape))
                .collect::<Result<_, _>>()?,
            lengths: stream.scratch(sequences)?,
            logits: stream.scratch(sequences * self.config.vocab_size)?,
            greatest: stream.scratch(1)?,
            next: stream.scratch(sequences)?,
        };
        let mut tokens = stream.scratch(sequences * len)?;
        stream.copy(&prompts.concat()[..], &mut tokens)?;
        self.forward(
            stream,
            Some(&tokens),
            &mut state,
            &mut self.activations(tokens.len())?,
        )?;
        Ok(Generation {
            model: self,
            state,
            graph: None,
            left: more.saturating_sub(1),
        })
    }

    fn activations(&self, tokens: usize) -> Result<Activations<T>> {
        let len = tokens * self.config.n_embd;
        Ok(Activations {
            residual: self.stream.scratch(len)?,
            narrow: self.stream.scratch(len)?,
            projected: self.stream.scratch(3 * len)?,
            wide: self.stream.scratch(4 * len)?,
        })
    }

    /// Appends the `prompts` to the sequences, or else the tokens that the last pass chose, and chooses the next.
    fn forward(
        &self,
        stream: &Stream,
        prompts: Option<&DeviceBuffer<u32>>,
        state: &mut State<T>,
        activations: &mut Activations<T>,
    ) -> redwave_algorithms::Result {
        let Config {
            n_embd: width,
            n_head: heads,
            vocab_size,
            layer_norm_epsilon: epsilon,
            ..
        } = self.config;
        let (
            Self {
                kernels, weights, ..
            },
            Activations {
                residual,
                narrow,
                projected,
                wide,
            },
        ) = (self, activations);
        let (tokens, sequences) = (prompts.unwrap_or(&state.next), state.lengths.len());
        let count = tokens.len() / sequences;
        kernels.lengthen(stream, Grid::auto(), &mut state.lengths, count as u32)?;
        let pass = Pass {
            kernels,
            stream,
            count,
            lengths: &state.lengths,
        };

        let tables = [
            weights.words.weights.view_2d(width)?,
            weights.positions.view_2d(width)?,
        ];
        T::embed(pass, tables, tokens, residual.view_2d_mut(width)?)?;
        for (layer, cache) in weights.layers.iter().zip(&mut state.cache) {
            T::norm(
                pass,
                &layer.attention_norm,
                epsilon,
                residual.view_2d(width)?,
                narrow.view_2d_mut(width)?,
            )?;

            T::linear(
                pass,
                &layer.project,
                false,
                narrow.view_2d(width)?,
                projected.view_2d_mut(3 * width)?,
            )?;

            T::remember(pass, projected.view_2d(3 * width)?, cache.view_mut())?;

            // Attention wants the heads before the positions, which is only a matter of strides.
            let queries = projected
                .view_nd([sequences, count, 3 * heads, HEAD])?
                .slice(2, ..heads)?;
            let (keys, values) = cache
                .view()
                .reshaped([sequences, cache.shape()[1], 2 * heads, HEAD])?
                .split_at(2, heads)?;
            let [queries, keys, values] =
                [queries, keys, values].map(|it| it.permuted([0, 2, 1, 3]));
            let output = narrow
                .view_nd_mut([sequences, count, heads, HEAD])?
                .permuted([0, 2, 1, 3])?;
            T::attend(pass, [queries?, keys?, values?], output)?;
            T::add_linear(
                pass,
                &layer.merge_heads,
                narrow.view_2d(width)?,
                residual.view_2d_mut(width)?,
            )?;

            T::norm(
                pass,
                &layer.perceptron_norm,
                epsilon,
                residual.view_2d(width)?,
                narrow.view_2d_mut(width)?,
            )?;
            T::linear(
                pass,
                &layer.widen,
                true,
                narrow.view_2d(width)?,
                wide.view_2d_mut(4 * width)?,
            )?;
            T::add_linear(
                pass,
                &layer.narrow,
                wide.view_2d(4 * width)?,
                residual.view_2d_mut(width)?,
            )?;
        }

        // Only each sequence's last position says what comes next.
        let (last, mut normed) = (residual.view_2d(count * width)?, narrow.view_2d_mut(width)?);
        let last = last.window((count - 1) * width.., ..)?;
        T::norm(
            pass,
            &weights.last_norm,
            epsilon,
            last,
            normed.window_mut(.., ..sequences)?,
        )?;
        stream.fill(&mut state.logits, 0.0)?;
        T::add_linear(
            pass,
            &weights.words,
            normed.window(.., ..sequences)?,
            state.logits.view_2d_mut(vocab_size)?,
        )?;
        for sequence in 0..sequences {
            let logits = state
                .logits
                .slice(sequence * vocab_size..(sequence + 1) * vocab_size)?;
            kernels.choose(
                stream,
                logits,
                &mut state.greatest,
                state.next.slice_mut(sequence..=sequence)?,
            )?;
        }
        Ok(())
    }
}

/// Sequences that grow by their most likely tokens.
pub struct Generation<'a, T> {
    model: &'a Model<'a, T>,
    state: State<T>,
    graph: Option<Graph>,
    left: usize,
}

impl<T: Precision> Generation<'_, T> {
    /// Each sequence's latest token.
    pub fn tokens(&self) -> Result<Vec<u32>> {
        Ok(self.model.stream.download(&self.state.next)?)
    }

    /// The logits that those were chosen from, one sequence after another.
    pub fn logits(&self) -> Result<Vec<f32>> {
        Ok(self.model.stream.download(&self.state.logits)?)
    }

    /// Queues the making of each sequence's next token, as one replay of a graph. Returns `false` if they have all that were asked for.
    pub fn advance(&mut self) -> Result<bool> {
        let Self {
            model,
            state,
            graph,
            left,
        } = self;
        if *left == 0 {
            return Ok(false);
        }
        let graph = match graph {
            Some(graph) => graph,
            None => {
                let mut activations = model.activations(state.lengths.len())?;
                graph.insert(model.stream.capture(|stream| {
                    Ok(model.forward(stream, None, state, &mut activations)?)
                })?)
            }
        };
        graph.replay()?;
        *left -= 1;
        Ok(true)
    }
}

//! A BERT encoder with mean pooling, as sentence-transformers runs it. One text at a time, so nothing is padded.

use std::path::Path;

use candle_core::{DType, Device, Module, Tensor};
use candle_nn::{Embedding, LayerNorm, Linear, VarBuilder, embedding, layer_norm, linear, ops::softmax_last_dim};
use serde::Deserialize;
use tokenizers::{EncodeOptions, Override, Tokenizer, TruncationParams};

pub const FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];

/// What sentence-transformers gives the default model.
const MAX_TOKENS: usize = 256;

#[derive(Deserialize)]
struct Config {
    model_type: String,
    vocab_size: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    max_position_embeddings: usize,
    type_vocab_size: usize,
    layer_norm_eps: f64,
}

pub struct Bert {
    tokenizer: Tokenizer,
    encoding: EncodeOptions,
    words: Embedding,
    /// Each position's embedding plus that of the first segment, the only one in use.
    places: Tensor,
    norm: LayerNorm,
    layers: Vec<Layer>,
}

impl Bert {
    pub fn load(folder: &Path) -> tokenizers::Result<Self> {
        let [config, tokenizer, weights] =
            FILES.map(|file| std::fs::read(folder.join(file)).map_err(|error| format!("{file}: {error}")));
        let config: Config = serde_json::from_slice(&config?)?;
        if config.model_type != "bert" {
            return Err(format!("it is a `{}` model, and only `bert` runs in-process", config.model_type).into());
        }
        let tokenizer = tokenizers::from_bytes(&tokenizer?)?;
        let mut truncation = TruncationParams::default();
        truncation.max_length = MAX_TOKENS.min(config.max_position_embeddings);
        let mut encoding = EncodeOptions::default();
        (encoding.padding, encoding.truncation) = (Override::Off, truncation.into());

        let weights = VarBuilder::from_buffered_safetensors(weights?, DType::F32, &Device::Cpu)?;
        let (input, width) = (weights.pp("embeddings"), config.hidden_size);
        let positions = input.get((config.max_position_embeddings, width), "position_embeddings.weight")?;
        let segments = input.get((config.type_vocab_size, width), "token_type_embeddings.weight")?;
        let layers = (0..config.num_hidden_layers).map(|n| Layer::load(&config, weights.pp("encoder.layer").pp(n)));
        Ok(Self {
            tokenizer,
            encoding,
            words: embedding(config.vocab_size, width, input.pp("word_embeddings"))?,
            places: positions.broadcast_add(&segments.get(0)?)?,
            norm: layer_norm(width, config.layer_norm_eps, input.pp("LayerNorm"))?,
            layers: layers.collect::<Result<_, _>>()?,
        })
    }

    /// A vector of length 1.
    pub fn embed(&self, text: &str) -> tokenizers::Result<Vec<f32>> {
        let encodings = self.tokenizer.encode(text, &self.encoding).wait()?;
        let tokens = encodings.first().ok_or("the tokenizer gave nothing")?.ids();
        let words = self.words.forward(&Tensor::new(tokens, &Device::Cpu)?)?;
        let mut states = self.norm.forward(&(words + self.places.narrow(0, 0, tokens.len())?)?)?;
        for layer in &self.layers {
            states = layer.forward(&states)?;
        }
        let mean = states.mean(0)?;
        Ok(mean.broadcast_div(&mean.sqr()?.sum_all()?.sqrt()?)?.to_vec1()?)
    }
}

struct Layer {
    heads: usize,
    query: Linear,
    key: Linear,
    value: Linear,
    merge: Linear,
    merge_norm: LayerNorm,
    widen: Linear,
    narrow: Linear,
    narrow_norm: LayerNorm,
}

impl Layer {
    fn load(config: &Config, weights: VarBuilder) -> candle_core::Result<Self> {
        let (width, wide) = (config.hidden_size, config.intermediate_size);
        let square = |name| linear(width, width, weights.pp(name));
        let norm = |name| layer_norm(width, config.layer_norm_eps, weights.pp(name));
        Ok(Self {
            heads: config.num_attention_heads,
            query: square("attention.self.query")?,
            key: square("attention.self.key")?,
            value: square("attention.self.value")?,
            merge: square("attention.output.dense")?,
            merge_norm: norm("attention.output.LayerNorm")?,
            widen: linear(width, wide, weights.pp("intermediate.dense"))?,
            narrow: linear(wide, width, weights.pp("output.dense"))?,
            narrow_norm: norm("output.LayerNorm")?,
        })
    }

    fn forward(&self, states: &Tensor) -> candle_core::Result<Tensor> {
        let (tokens, width) = states.dims2()?;
        let head_width = width / self.heads;
        let by_head = |projection: &Linear| {
            projection.forward(states)?.reshape((tokens, self.heads, head_width))?.transpose(0, 1)?.contiguous()
        };
        let query = (by_head(&self.query)? / (head_width as f64).sqrt())?;
        let attention = softmax_last_dim(&query.matmul(&by_head(&self.key)?.t()?)?)?;
        let mixed = attention.matmul(&by_head(&self.value)?)?.transpose(0, 1)?.reshape((tokens, width))?;
        let states = self.merge_norm.forward(&(self.merge.forward(&mixed)? + states)?)?;
        let fed = self.narrow.forward(&self.widen.forward(&states)?.gelu_erf()?)?;
        self.narrow_norm.forward(&(fed + states)?)
    }
}

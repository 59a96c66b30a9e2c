"""Times one case for each line of JSON, as `drawn.rs` times ours, on data made by the same rules."""

import json
import statistics
import sys

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

runs, flush_bytes = json.loads(input())
flushed = torch.zeros(flush_bytes // 4, device="cuda")
print(0)

TYPES = {"f16": torch.float16, "bf16": torch.bfloat16, "f32": torch.float32, "f64": torch.float64}


def placed(length, offset, dtype):
    return torch.zeros(offset + length, dtype=dtype, device="cuda")[offset:]


def values(length, pattern):
    if pattern == "Sorted":
        return torch.arange(length, dtype=torch.float64, device="cuda") / length
    uniform = torch.rand(length, dtype=torch.float64, device="cuda")
    if pattern == "NearlyConstant":
        return torch.where(torch.rand(length, device="cuda") < 0.01, uniform, uniform[0])
    return uniform


def work(operation, element, pattern, width, height, k, offsets):
    x = placed(width * height, offsets[0], TYPES[element]).copy_(values(width * height, pattern))
    y = placed(k or width * height, offsets[1], TYPES[element])
    if operation == "top_k":
        indices = torch.zeros(k, dtype=torch.int64, device="cuda")
        return lambda: torch.topk(x, k, out=(y, indices))
    x = x.view(height, width)
    if operation == "softmax":
        y = y.view(height, width)
        return lambda: torch.softmax(x, 1, out=y)
    x, y = x.t(), y.view(width, height)
    return lambda: y.copy_(x)


def attention(operation, element, shapes, is_causal):
    q, k, v = (torch.rand(shapes[min(i, 1)], device="cuda").mul_(2).sub_(1).to(TYPES[element]) for i in range(3))
    return lambda: torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=is_causal, enable_gqa=True)


def gpt2(operation, sequences, length, steps):
    """GPT-2 small in bf16: a pass over the prompts, or so many replays of a graph that makes a token after them.

    The graph always writes one position and reads the keys up to it, which spares it the mask that a growing cache needs."""
    F, width, heads, options = torch.nn.functional, 768, 12, {"device": "cuda", "dtype": torch.bfloat16}

    def linear(inputs, outputs):
        return 0.02 * torch.randn(outputs, inputs, **options), 0.02 * torch.randn(outputs, **options)

    norm = ((width,), torch.ones(width, **options), torch.zeros(width, **options))
    words, positions = linear(width, 50257)[0], linear(width, 1024)[0]
    layers = [[linear(width * a, width * b) for a, b in [(1, 3), (1, 1), (1, 4), (4, 1)]] for _ in range(12)]
    cache = torch.randn(12, 2, sequences, heads, 1024, 64, **options)
    first, end = (length, length + 1) if steps else (0, length)
    tokens = torch.randint(50257, (sequences, end - first), device="cuda")

    def forward():
        x = F.embedding(tokens, words) + positions[first:end]
        for (project, merge, widen, narrow), remembered in zip(layers, cache):
            projected = F.linear(F.layer_norm(x, *norm), *project).view(sequences, -1, 3, heads, 64).permute(2, 0, 3, 1, 4)
            remembered[:, :, :, first:end] = projected[1:]
            attended = F.scaled_dot_product_attention(projected[0], *remembered[:, :, :, :end], is_causal=not steps)
            x = x + F.linear(attended.transpose(1, 2).flatten(2), *merge)
            x = x + F.linear(F.gelu(F.linear(F.layer_norm(x, *norm), *widen), approximate="tanh"), *narrow)
        torch.argmax(F.linear(F.layer_norm(x[:, -1], *norm), words), 1, keepdim=True, out=tokens if steps else None)

    if not steps:
        return forward
    forward()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        forward()
    # The graph does not keep its tensors alive, and `forward` does.
    return lambda keep=forward: [graph.replay() for _ in range(steps)]


def seconds(run):
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    flushed.sum()
    start.record()
    run()
    end.record()
    end.synchronize()
    return start.elapsed_time(end) / 1e3


for line in sys.stdin:
    case = json.loads(line)
    with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
        run = {"attention": attention, "gpt2": gpt2}.get(case["operation"], work)(**case)
        median = statistics.median([seconds(run) for _ in range(runs + 1)][1:])
    del run
    torch.cuda.empty_cache()
    print(median)

"""Times one case for each line of JSON, as `trial.rs` times ours, on data made by the same rules."""

import json
import statistics
import sys

import torch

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


def seconds(run):
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    flushed.sum()
    start.record()
    run()
    end.record()
    end.synchronize()
    return start.elapsed_time(end) / 1e3


for line in sys.stdin:
    run = work(**json.loads(line))
    median = statistics.median([seconds(run) for _ in range(runs + 1)][1:])
    del run
    torch.cuda.empty_cache()
    print(median)

"""Made-up traces of a training loop and of a model server, in the form that torch.profiler exports."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

PID, MAIN_THREAD, BACKWARD_THREAD, GPU = 4100, 4100, 4170, 2
# Late enough that a float would lose the nanoseconds.
START = 1_790_000_000_000_000_123
DEVICE = {"id": 0, "name": "AMD Instinct MI325X", "computeMajor": 9, "computeMinor": 4, "warpSize": 64, "numSms": 304}


@dataclass(frozen=True)
class Operation:
    """An operator that launches one kernel. The GPU is idle for `gap` microseconds before it."""

    operator: str
    kernel: str
    microseconds: int
    ranges: tuple[str, ...] = ()
    thread: int = MAIN_THREAD
    call: str = "hipLaunchKernel"
    gap: int = 20


def elementwise(functor: str) -> str:
    return f"void at::native::vectorized_elementwise_kernel<4, at::native::{functor}<float>>(int, float*)"


STEP = [
    Operation("aten::mm", "Cijk_demo_MT256x256", 400, ("forward", "attention"), call="hipExtModuleLaunchKernel"),
    Operation("aten::softmax", "softmax_rows(float*, int)", 100, ("forward", "attention")),
    Operation("aten::gelu", elementwise("GeluFunctor"), 50, ("forward",)),
    Operation("aten::mm", "Cijk_demo_MT128x128", 600, thread=BACKWARD_THREAD, call="hipExtModuleLaunchKernel"),
    Operation("record_param_comms", "ncclDevKernel_Generic(ncclDevComm*)", 200, thread=BACKWARD_THREAD),
    Operation("aten::add_", elementwise("AddFunctor"), 30, ("optimizer",)),
]


def event(category: str, name: str, thread: int, start: int, nanoseconds: int, args: object = None) -> str:
    def microseconds(ns: int) -> str:
        return f"{ns // 1000}.{ns % 1000:03}"

    return (
        f'{{"ph": "X", "cat": "{category}", "name": {json.dumps(name)}, "pid": {GPU if category == "kernel" else PID}, '
        f'"tid": {thread}, "ts": {microseconds(start)}, "dur": {microseconds(nanoseconds)}, '
        f'"args": {json.dumps(args or {})}}}'
    )


def kernel_args(correlation: int, grid: int) -> dict[str, object]:
    return {"device": GPU, "stream": 0, "correlation": correlation, "grid": [grid, 1, 1], "block": [256, 1, 1]}


def training_events(step: Sequence[Operation] = STEP, steps: int = 5, frames: int = 0) -> Iterator[str]:
    """Each operator has `frames` Python frames. Every kernel has 8 workgroups."""
    yield event("kernel", "launched_before_the_trace", 0, START - 90_000, 70_000, kernel_args(1, 8))
    now, correlation = START, 100
    for number in range(steps):
        step_start = now
        for operation in step:
            thread, correlation = operation.thread, correlation + 1
            for depth, name in enumerate(operation.ranges):
                yield event("user_annotation", name, thread, now + 100 + depth, 9000 - 2 * depth)
            for depth in range(frames):
                ids = {"Python parent id": depth, "Python id": depth + 1, "Ev Idx": correlation * frames + depth}
                name = f"torch/nn/modules/module.py({1700 + depth}): _call_impl"
                yield event("python_function", name, thread, now + 500 + depth, 8000 - 2 * depth, ids)
            shapes = {"Input Dims": [[4096, 1024], [1024, 4096]], "Input type": ["float", "float"]}
            yield event("cpu_op", "aten::dispatch", thread, now + 900, 6200, shapes)
            yield event("cpu_op", operation.operator, thread, now + 1000, 6000, shapes)
            yield event("cuda_runtime", operation.call, thread, now + 2000, 4000, {"correlation": correlation})
            now += 1000 * operation.gap
            args = kernel_args(correlation, 8 * 256 if operation.call == "hipExtModuleLaunchKernel" else 8)
            yield event("kernel", operation.kernel, 0, now, 1000 * operation.microseconds, args)
            now += 1000 * operation.microseconds
        yield event("user_annotation", f"ProfilerStep#{number + 1}", MAIN_THREAD, step_start, now - step_start)


def server_events(batches: Sequence[int], decode_gap: int) -> Iterator[str]:
    """vLLM's iterations. A batch of 0 is a prefill. The others decode in a graph, after `decode_gap` µs."""
    now, correlation = START, 100
    for batch in batches:
        start, correlation = now, correlation + 1
        if batch:
            mark, call = f"execute_context_0(0)_generation_{batch}({batch})", "hipGraphLaunch"
            kernels, now = {"Cijk_demo_MT32x16": 100 + batch, "paged_attention": 5 * batch}, now + 1000 * decode_gap
        else:
            mark, call = "execute_context_8(8192)_generation_0(0)", "hipLaunchKernel"
            kernels, now = {"Cijk_demo_MT256x256": 9000}, now + 50_000
            yield event("cpu_op", "aten::mm", MAIN_THREAD, start + 1000, 6000)
        yield event("cuda_runtime", call, MAIN_THREAD, start + 2000, 4000, {"correlation": correlation})
        # The mark ends with the launch, long before the GPU has done the work.
        yield event("user_annotation", mark, MAIN_THREAD, start, 10_000)
        for kernel, microseconds in [*kernels.items(), ("cross_device_reduce_2stage", 40)]:
            yield event("kernel", kernel, 0, now, 1000 * microseconds, kernel_args(correlation, 8))
            now += 1000 * microseconds


def with_a_key_on_each_line(line: str) -> str:
    """As current PyTorch writes an event."""
    return line.replace('{"', '{\n    "').replace(', "', ',\n    "').replace("}}", "\n    }\n}")


def write_trace(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    head = {"schemaVersion": 1, "note": "synthetic", "deviceProperties": [DEVICE], "distributedInfo": {"rank": 0}}
    with path.open("w") as file:
        file.write(json.dumps(head)[:-1] + ', "traceEvents": [\n')
        file.writelines(f"{line},\n" for line in lines)
        file.write('{"ph": "i", "name": "Record Window End", "pid": "", "tid": ""}\n]}\n')

"""A rough model of an MI325X that gives made-up kernels counters which fit each other."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

Row = dict[str, int | str]

CUS, XCDS, GHZ = 304, 8, 2.1
LEVELS = ["SQ_LEVEL_WAVES", "SQ_IFETCH_LEVEL", "SQ_INST_LEVEL_LDS", "SQ_INST_LEVEL_SMEM", "SQ_INST_LEVEL_VMEM"]
SYSINFO: Row = {
    "workload_name": "synthetic", "rocm_version": "7.0.0", "compute_partition": "SPX", "memory_partition": "NPS1",
    "gpu_model": "MI325X", "gpu_arch": "gfx942", "gpu_chip_id": 0x74A5, "cu_per_gpu": CUS, "simd_per_cu": 4,
    "se_per_gpu": 32, "wave_size": 64, "max_waves_per_cu": 32, "max_sclk": 2100, "max_mclk": 1500,
    "total_l2_chan": 128, "lds_banks_per_cu": 32, "sqc_per_gpu": 160, "pipes_per_gpu": 4, "num_xcd": XCDS,
}  # fmt: skip


@dataclass(frozen=True)
class Kernel:
    """Instruction counts are per wavefront."""

    name: str
    nanoseconds: int
    workgroups: int
    workgroup_size: int
    vgprs: int
    resident_waves: int
    l1_hit_rate: float
    l2_hit_rate: float
    loads: int
    stores: int
    fmas: int = 0
    mfmas: int = 0
    lds_accesses: int = 0
    lds_bytes: int = 0
    conflicts_per_access: float = 0


# 4096 x 4096 x 4096 in bfloat16, as 16 x 16 x 16 matrix instructions.
GEMM = Kernel(
    "void demo::gemm<bf16, 256>(bf16 const*, bf16 const*, float*, int) [clone .kd]",
    196_000, 256, 512, 128, 1900, 0.45, 0.81, loads=480, stores=32, fmas=256, mfmas=8192, lds_accesses=3072,
    lds_bytes=65536,
)  # fmt: skip
SOFTMAX = Kernel(
    "softmax_rows(float*, int) [clone .kd]",
    52_000, 4096, 256, 24, 7200, 0.55, 0.42, loads=8, stores=4, fmas=190, lds_accesses=24, lds_bytes=1024,
    conflicts_per_access=0.25,
)  # fmt: skip
AXPY = Kernel("axpy(float, float const*, float*) [clone .kd]", 55_000, 16384, 256, 12, 8800, 0.0, 0.05, 2, 1, fmas=4)
# 8 MiB, as 16 bytes for each work-item.
COPY = Kernel("copy(double const*, double*) [clone .kd]", 9_000, 2048, 256, 8, 4000, 0.0, 0.25, loads=1, stores=1)
FILL = Kernel("fill_buffer.kd", 4_000, 256, 256, 8, 600, 0.0, 0.1, loads=0, stores=1)


def counters(kernel: Kernel, nanoseconds: int, rng: random.Random) -> dict[str, int]:
    def noisy(value: float) -> float:
        return value * (1 + 0.01 * (rng.random() - 0.5))

    cycles = nanoseconds * GHZ
    waves = kernel.workgroups * kernel.workgroup_size // 64
    wave_cycles = noisy(kernel.resident_waves * cycles)
    vmem, lds, mfma = waves * (kernel.loads + kernel.stores), waves * kernel.lds_accesses, waves * kernel.mfmas
    fma, integer, smem = waves * kernel.fmas, 2 * vmem + 6 * waves, 3 * waves
    valu, salu, branch = fma + integer + mfma, vmem + 8 * waves, vmem // 4 + waves
    instructions = valu + salu + smem + vmem + lds + branch
    fetches = instructions / 8
    # A 16-byte access by 64 lanes touches 8 lines of 128 bytes.
    l1_accesses, l2_writes = 8 * vmem, 8 * waves * kernel.stores
    l2_reads = max(0.0, l1_accesses * (1 - kernel.l1_hit_rate) - l2_writes)
    l2_hits = noisy((l2_reads + l2_writes) * kernel.l2_hit_rate)
    l2_misses = l2_reads + l2_writes - l2_hits
    fabric_reads, fabric_writes = max(0.0, l2_misses - l2_writes / 2), 2 * l2_writes
    conflicts = 4 * lds * kernel.conflicts_per_access
    unused = [f"SQ_INSTS_VALU_{op}_{kind}" for op in ("ADD", "MUL", "TRANS", "FMA") for kind in ("F16", "F32", "F64")]
    unused += [f"SQ_INSTS_VALU_MFMA_MOPS_{kind}" for kind in ("F16", "F32", "F64", "F8", "I8")]
    unused += ["SQ_INSTS_VALU_INT64", "SQ_ACTIVE_INST_VMEM", "SQ_LDS_ADDR_CONFLICT", "SQ_LDS_UNALIGNED_STALL"]
    unused += ["TCC_ATOMIC_sum", "TCP_TCC_ATOMIC_WITH_RET_REQ_sum", "TCP_TCC_ATOMIC_WITHOUT_RET_REQ_sum"]
    values = dict.fromkeys([*unused, "TCC_EA0_RDREQ_32B_sum", *LEVELS], 0.0) | {
        "GRBM_GUI_ACTIVE": XCDS * cycles,
        "SQ_WAVES": waves,
        "SQ_BUSY_CU_CYCLES": noisy(0.9 * min(CUS, kernel.workgroups) * cycles),
        "SQ_WAVE_CYCLES": wave_cycles / 4,
        "SQ_ACTIVE_INST_ANY": instructions,
        "SQ_WAIT_ANY": 0.8 * (wave_cycles / 4 - instructions),
        "SQ_WAIT_INST_ANY": 0.2 * (wave_cycles / 4 - instructions),
        "SQ_INSTS": instructions,
        "SQ_INSTS_VALU": valu,
        "SQ_INSTS_MFMA": mfma,
        "SQ_INSTS_SALU": salu,
        "SQ_INSTS_SMEM": smem,
        "SQ_INSTS_VMEM": vmem,
        "SQ_INSTS_LDS": lds,
        "SQ_INSTS_BRANCH": branch,
        "SQ_INSTS_VALU_FMA_F32": fma,
        "SQ_INSTS_VALU_INT32": integer,
        "SQ_INSTS_VALU_MFMA_MOPS_BF16": 16 * mfma,
        "SQ_VALU_MFMA_BUSY_CYCLES": 16 * mfma,
        "SQ_ACTIVE_INST_VALU": valu,
        "SQ_THREAD_CYCLES_VALU": 64 * valu,
        "SQ_ACTIVE_INST_SCA": salu + smem,
        "SQ_ACTIVE_INST_FLAT": vmem,
        "SQ_ACTIVE_INST_MISC": branch,
        "SQ_LDS_IDX_ACTIVE": 4 * lds + conflicts,
        "SQ_LDS_BANK_CONFLICT": conflicts,
        "SQ_IFETCH": fetches,
        "SQC_ICACHE_REQ": fetches,
        "SQC_ICACHE_HITS": fetches - 320,
        "SQC_ICACHE_MISSES": 320,
        "SQC_DCACHE_REQ": smem,
        "SQC_DCACHE_HITS": smem - 160,
        "SQC_DCACHE_MISSES": 160,
        "TCP_TOTAL_CACHE_ACCESSES_sum": l1_accesses,
        "TCP_TCC_READ_REQ_sum": l2_reads,
        "TCP_TCC_WRITE_REQ_sum": l2_writes,
        "TCC_REQ_sum": l2_reads + l2_writes,
        "TCC_READ_sum": l2_reads,
        "TCC_WRITE_sum": l2_writes,
        "TCC_HIT_sum": l2_hits,
        "TCC_MISS_sum": l2_misses,
        "TCC_BUBBLE_sum": fabric_reads,
        "TCC_EA0_RDREQ_sum": fabric_reads,
        "TCC_EA0_RDREQ_DRAM_sum": fabric_reads,
        "TCC_EA0_RDREQ_LEVEL_sum": noisy(640 * fabric_reads),
        "TCC_EA0_WRREQ_sum": fabric_writes,
        "TCC_EA0_WRREQ_64B_sum": fabric_writes,
        "TCC_EA0_WRREQ_LEVEL_sum": noisy(330 * fabric_writes),
        "SQ_LEVEL_WAVES_ACCUM": wave_cycles,
        "SQ_IFETCH_LEVEL_ACCUM": noisy(18 * fetches),
        "SQ_INST_LEVEL_LDS_ACCUM": noisy(64 * lds),
        "SQ_INST_LEVEL_SMEM_ACCUM": noisy(110 * smem),
        "SQ_INST_LEVEL_VMEM_ACCUM": noisy(900 * vmem),
    }
    return {name: round(value) for name, value in values.items()}


def launches(kernels: Sequence[Kernel], rng: random.Random) -> list[Row]:
    """A row per launch, with all its counters. A kernel's first launch is a slow warm-up."""
    # Past 2^53, as on a machine that has been up for some months.
    clock = 12_000_000_000_000_001
    rows: list[Row] = []
    for number, kernel in enumerate(kernels):
        warm_up = 1 if kernel in kernels[:number] else 1.3
        nanoseconds = round(kernel.nanoseconds * warm_up * (1 + 0.03 * (rng.random() - 0.5)))
        launch: Row = {
            "Dispatch_ID": number,
            "Kernel_Name": kernel.name,
            "GPU_ID": 2,
            "Grid_Size": kernel.workgroups * kernel.workgroup_size,
            "Workgroup_Size": kernel.workgroup_size,
            "LDS_Per_Workgroup": kernel.lds_bytes,
            "Scratch_Per_Workitem": 0,
            "Arch_VGPR": kernel.vgprs,
            "Accum_VGPR": 128 if kernel.mfmas else 0,
            "SGPR": 32,
            "Start_Timestamp": clock,
            "End_Timestamp": clock + nanoseconds,
        }
        rows.append({**launch, **counters(kernel, nanoseconds, rng)})
        clock += nanoseconds + 9_000
    return rows

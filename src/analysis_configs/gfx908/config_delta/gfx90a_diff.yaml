# MI100 to MI200: counters for FLOPs arrive, L2 reads double to 128 bytes, and fabric counters are TCC_EA_*.
Modification:
- Panel Config: {id: 200}
  metric_table:
    id: 201
    metrics:
    - L2 Cache BW:
        optional: TCC_WRITE_sum TCC_ATOMIC_sum
        value: SUM(128 * TCC_REQ_sum - 64 * (TCC_WRITE_sum + TCC_ATOMIC_sum)) / SUM(End_Timestamp - Start_Timestamp)
        peak: $max_sclk / 1000 * $total_l2_chan * 128
    - L2-Fabric Read BW:
        value: >-
          SUM(32 * TCC_EA_RDREQ_32B_sum + 64 * (TCC_EA_RDREQ_sum - TCC_EA_RDREQ_32B_sum)) /
          SUM(End_Timestamp - Start_Timestamp)
    - L2-Fabric Write BW:
        value: >-
          SUM(64 * TCC_EA_WRREQ_64B_sum + 32 * (TCC_EA_WRREQ_sum - TCC_EA_WRREQ_64B_sum)) /
          SUM(End_Timestamp - Start_Timestamp)
    - L2-Fabric Read Latency:
        value: SUM(TCC_EA_RDREQ_LEVEL_sum) / SUM(TCC_EA_RDREQ_sum)
    - L2-Fabric Write Latency:
        value: SUM(TCC_EA_WRREQ_LEVEL_sum) / SUM(TCC_EA_WRREQ_sum)
- Panel Config: {id: 200}
  metric_table:
    id: 202
    metrics:
    - L2-Fabric Total BW:
        value: >-
          SUM(32 * TCC_EA_RDREQ_32B_sum + 64 * (TCC_EA_RDREQ_sum - TCC_EA_RDREQ_32B_sum) + 64 *
          TCC_EA_WRREQ_64B_sum + 32 * (TCC_EA_WRREQ_sum - TCC_EA_WRREQ_64B_sum)) / SUM(End_Timestamp -
          Start_Timestamp)
- Panel Config: {id: 1700}
  metric_table:
    id: 1701
    metrics:
    - L2 Bytes:
        value: SUM(128 * TCC_REQ_sum - 64 * (TCC_WRITE_sum + TCC_ATOMIC_sum)) / SUM($denom)
    - Fabric Read Bytes:
        value: SUM(32 * TCC_EA_RDREQ_32B_sum + 64 * (TCC_EA_RDREQ_sum - TCC_EA_RDREQ_32B_sum)) / SUM($denom)
    - Fabric Write Bytes:
        value: SUM(64 * TCC_EA_WRREQ_64B_sum + 32 * (TCC_EA_WRREQ_sum - TCC_EA_WRREQ_64B_sum)) / SUM($denom)
    - Local Read Share:
        value: 100 * SUM(TCC_EA_RDREQ_DRAM_sum) / SUM(TCC_EA_RDREQ_sum)
Addition:
- Panel Config: {id: 200}
  metric_table:
    id: 201
    metrics:
    - VALU FLOPs:
        value: >-
          64 * SUM(SQ_INSTS_VALU_ADD_F16 + SQ_INSTS_VALU_MUL_F16 + SQ_INSTS_VALU_TRANS_F16 + 2 *
          SQ_INSTS_VALU_FMA_F16 + SQ_INSTS_VALU_ADD_F32 + SQ_INSTS_VALU_MUL_F32 + SQ_INSTS_VALU_TRANS_F32 +
          2 * SQ_INSTS_VALU_FMA_F32 + SQ_INSTS_VALU_ADD_F64 + SQ_INSTS_VALU_MUL_F64 +
          SQ_INSTS_VALU_TRANS_F64 + 2 * SQ_INSTS_VALU_FMA_F64) / SUM(End_Timestamp - Start_Timestamp)
        unit: GFLOP/s
        peak: $max_sclk / 1000 * $cu_per_gpu * 128
        pct_of_peak: true
    - VALU IOPs:
        value: 64 * SUM(SQ_INSTS_VALU_INT32 + SQ_INSTS_VALU_INT64) / SUM(End_Timestamp - Start_Timestamp)
        unit: GIOP/s
        peak: $max_sclk / 1000 * $cu_per_gpu * 64
        pct_of_peak: true
    - MFMA FLOPs (BF16):
        value: 512 * SUM(SQ_INSTS_VALU_MFMA_MOPS_BF16) / SUM(End_Timestamp - Start_Timestamp)
        unit: GFLOP/s
        peak: $max_sclk / 1000 * $cu_per_gpu * 1024
        pct_of_peak: true
    - MFMA FLOPs (F16):
        value: 512 * SUM(SQ_INSTS_VALU_MFMA_MOPS_F16) / SUM(End_Timestamp - Start_Timestamp)
        unit: GFLOP/s
        peak: $max_sclk / 1000 * $cu_per_gpu * 1024
        pct_of_peak: true
    - MFMA FLOPs (F32):
        value: 512 * SUM(SQ_INSTS_VALU_MFMA_MOPS_F32) / SUM(End_Timestamp - Start_Timestamp)
        unit: GFLOP/s
        peak: $max_sclk / 1000 * $cu_per_gpu * 256
        pct_of_peak: true
    - MFMA FLOPs (F64):
        value: 512 * SUM(SQ_INSTS_VALU_MFMA_MOPS_F64) / SUM(End_Timestamp - Start_Timestamp)
        unit: GFLOP/s
        peak: $max_sclk / 1000 * $cu_per_gpu * 256
        pct_of_peak: true
    - MFMA IOPs (Int8):
        value: 512 * SUM(SQ_INSTS_VALU_MFMA_MOPS_I8) / SUM(End_Timestamp - Start_Timestamp)
        unit: GIOP/s
        peak: $max_sclk / 1000 * $cu_per_gpu * 1024
        pct_of_peak: true
    - MFMA Utilization:
        value: 100 * SUM(SQ_VALU_MFMA_BUSY_CYCLES) / (4 * SUM($GRBM_GUI_ACTIVE_PER_XCD * $cu_per_gpu))
        unit: Percent
        peak: 100
        pct_of_peak: true
    - VMEM Utilization:
        value: >-
          100 * SUM(SQ_ACTIVE_INST_FLAT + SQ_ACTIVE_INST_VMEM) / SUM($GRBM_GUI_ACTIVE_PER_XCD * $cu_per_gpu)
        unit: Percent
        peak: 100
        pct_of_peak: true
    - Branch Utilization:
        value: 100 * SUM(SQ_ACTIVE_INST_MISC) / SUM($GRBM_GUI_ACTIVE_PER_XCD * $cu_per_gpu)
        unit: Percent
        peak: 100
        pct_of_peak: true
  metric_descriptions:
    VALU FLOPs: >-
      Rate of vector floating-point operations in any precision, as if all 64 lanes were active. A fused
      multiply-add counts twice, and a packed instruction only once, in the value and in the peak.
    VALU IOPs: Rate of vector integer operations, as if all 64 lanes were active.
    MFMA FLOPs (BF16): Rate of matrix-core operations on bfloat16 values.
    MFMA FLOPs (F16): Rate of matrix-core operations on half-precision values.
    MFMA FLOPs (F32): Rate of matrix-core operations on single-precision values.
    MFMA FLOPs (F64): Rate of matrix-core operations on double-precision values.
    MFMA IOPs (Int8): Rate of matrix-core operations on 8-bit integers.
    MFMA Utilization: Share of all cycles in which a matrix core, of which a CU has four, was busy.
    VMEM Utilization: Share of all CU cycles spent on issuing vector memory instructions.
    Branch Utilization: Share of all CU cycles spent on branches and messages.
- Panel Config: {id: 1000}
  metric_table:
    id: 1001
    metrics:
    - F16 VALU Operations:
        value: >-
          SUM(64 * (SQ_INSTS_VALU_ADD_F16 + SQ_INSTS_VALU_MUL_F16 + SQ_INSTS_VALU_TRANS_F16 + 2 *
          SQ_INSTS_VALU_FMA_F16)) / SUM($denom)
        unit: (FLOPs + $normUnit)
    - F32 VALU Operations:
        value: >-
          SUM(64 * (SQ_INSTS_VALU_ADD_F32 + SQ_INSTS_VALU_MUL_F32 + SQ_INSTS_VALU_TRANS_F32 + 2 *
          SQ_INSTS_VALU_FMA_F32)) / SUM($denom)
        unit: (FLOPs + $normUnit)
    - F64 VALU Operations:
        value: >-
          SUM(64 * (SQ_INSTS_VALU_ADD_F64 + SQ_INSTS_VALU_MUL_F64 + SQ_INSTS_VALU_TRANS_F64 + 2 *
          SQ_INSTS_VALU_FMA_F64)) / SUM($denom)
        unit: (FLOPs + $normUnit)
  metric_descriptions:
    F16 VALU Operations: Vector operations in half precision, as if all 64 lanes were active.
    F32 VALU Operations: Vector operations in single precision, as if all 64 lanes were active.
    F64 VALU Operations: Vector operations in double precision, as if all 64 lanes were active.
- Panel Config: {id: 1700}
  metric_table:
    id: 1702
    title: Arithmetic Intensity
    header: {metric: Metric, value: Avg, unit: Unit}
    metrics:
    - Total FLOP Rate:
        value: >-
          SUM(64 * (SQ_INSTS_VALU_ADD_F16 + SQ_INSTS_VALU_MUL_F16 + SQ_INSTS_VALU_TRANS_F16 + 2 *
          SQ_INSTS_VALU_FMA_F16 + SQ_INSTS_VALU_ADD_F32 + SQ_INSTS_VALU_MUL_F32 + SQ_INSTS_VALU_TRANS_F32 +
          2 * SQ_INSTS_VALU_FMA_F32 + SQ_INSTS_VALU_ADD_F64 + SQ_INSTS_VALU_MUL_F64 +
          SQ_INSTS_VALU_TRANS_F64 + 2 * SQ_INSTS_VALU_FMA_F64) + 512 * (SQ_INSTS_VALU_MFMA_MOPS_F16 +
          SQ_INSTS_VALU_MFMA_MOPS_BF16 + SQ_INSTS_VALU_MFMA_MOPS_F32 + SQ_INSTS_VALU_MFMA_MOPS_F64)) /
          SUM(End_Timestamp - Start_Timestamp)
        unit: GFLOP/s
    - vL1D Arithmetic Intensity:
        value: >-
          SUM(64 * (SQ_INSTS_VALU_ADD_F16 + SQ_INSTS_VALU_MUL_F16 + SQ_INSTS_VALU_TRANS_F16 + 2 *
          SQ_INSTS_VALU_FMA_F16 + SQ_INSTS_VALU_ADD_F32 + SQ_INSTS_VALU_MUL_F32 + SQ_INSTS_VALU_TRANS_F32 +
          2 * SQ_INSTS_VALU_FMA_F32 + SQ_INSTS_VALU_ADD_F64 + SQ_INSTS_VALU_MUL_F64 +
          SQ_INSTS_VALU_TRANS_F64 + 2 * SQ_INSTS_VALU_FMA_F64) + 512 * (SQ_INSTS_VALU_MFMA_MOPS_F16 +
          SQ_INSTS_VALU_MFMA_MOPS_BF16 + SQ_INSTS_VALU_MFMA_MOPS_F32 + SQ_INSTS_VALU_MFMA_MOPS_F64)) /
          SUM(64 * TCP_TOTAL_CACHE_ACCESSES_sum)
        unit: FLOPs/byte
    - L2 Arithmetic Intensity:
        value: >-
          SUM(64 * (SQ_INSTS_VALU_ADD_F16 + SQ_INSTS_VALU_MUL_F16 + SQ_INSTS_VALU_TRANS_F16 + 2 *
          SQ_INSTS_VALU_FMA_F16 + SQ_INSTS_VALU_ADD_F32 + SQ_INSTS_VALU_MUL_F32 + SQ_INSTS_VALU_TRANS_F32 +
          2 * SQ_INSTS_VALU_FMA_F32 + SQ_INSTS_VALU_ADD_F64 + SQ_INSTS_VALU_MUL_F64 +
          SQ_INSTS_VALU_TRANS_F64 + 2 * SQ_INSTS_VALU_FMA_F64) + 512 * (SQ_INSTS_VALU_MFMA_MOPS_F16 +
          SQ_INSTS_VALU_MFMA_MOPS_BF16 + SQ_INSTS_VALU_MFMA_MOPS_F32 + SQ_INSTS_VALU_MFMA_MOPS_F64)) /
          SUM(128 * TCC_REQ_sum - 64 * (TCC_WRITE_sum + TCC_ATOMIC_sum))
        unit: FLOPs/byte
    - Fabric Arithmetic Intensity:
        value: >-
          SUM(64 * (SQ_INSTS_VALU_ADD_F16 + SQ_INSTS_VALU_MUL_F16 + SQ_INSTS_VALU_TRANS_F16 + 2 *
          SQ_INSTS_VALU_FMA_F16 + SQ_INSTS_VALU_ADD_F32 + SQ_INSTS_VALU_MUL_F32 + SQ_INSTS_VALU_TRANS_F32 +
          2 * SQ_INSTS_VALU_FMA_F32 + SQ_INSTS_VALU_ADD_F64 + SQ_INSTS_VALU_MUL_F64 +
          SQ_INSTS_VALU_TRANS_F64 + 2 * SQ_INSTS_VALU_FMA_F64) + 512 * (SQ_INSTS_VALU_MFMA_MOPS_F16 +
          SQ_INSTS_VALU_MFMA_MOPS_BF16 + SQ_INSTS_VALU_MFMA_MOPS_F32 + SQ_INSTS_VALU_MFMA_MOPS_F64)) /
          SUM(32 * TCC_EA_RDREQ_32B_sum + 64 * (TCC_EA_RDREQ_sum - TCC_EA_RDREQ_32B_sum) + 64 *
          TCC_EA_WRREQ_64B_sum + 32 * (TCC_EA_WRREQ_sum - TCC_EA_WRREQ_64B_sum))
        unit: FLOPs/byte
  metric_descriptions:
    Total FLOP Rate: >-
      Rate of vector and matrix floating-point operations together: the height of a point on a roofline
      plot.
    vL1D Arithmetic Intensity: Floating-point operations for each byte asked of the vector L1 caches.
    L2 Arithmetic Intensity: Floating-point operations for each byte asked of L2.
    Fabric Arithmetic Intensity: >-
      Floating-point operations for each byte that L2 exchanges with HBM and other devices.

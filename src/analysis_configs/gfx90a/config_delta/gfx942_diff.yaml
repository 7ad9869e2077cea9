# MI200 to MI300: 8-bit floats, faster matrix cores, wider L1 lines and 128-byte fabric reads.
Modification:
- Panel Config: {id: 200}
  metric_table:
    id: 201
    metrics:
    - vL1D Cache BW:
        value: 128 * SUM(TCP_TOTAL_CACHE_ACCESSES_sum) / SUM(End_Timestamp - Start_Timestamp)
        peak: $max_sclk / 1000 * $cu_per_gpu * 128
    - L2-Fabric Read BW:
        value: >-
          SUM(128 * TCC_BUBBLE_sum + 32 * TCC_EA0_RDREQ_32B_sum + 64 * (TCC_EA0_RDREQ_sum - TCC_BUBBLE_sum -
          TCC_EA0_RDREQ_32B_sum)) / SUM(End_Timestamp - Start_Timestamp)
    - L2-Fabric Write BW:
        value: >-
          SUM(64 * TCC_EA0_WRREQ_64B_sum + 32 * (TCC_EA0_WRREQ_sum - TCC_EA0_WRREQ_64B_sum)) /
          SUM(End_Timestamp - Start_Timestamp)
    - L2-Fabric Read Latency:
        value: SUM(TCC_EA0_RDREQ_LEVEL_sum) / SUM(TCC_EA0_RDREQ_sum)
    - L2-Fabric Write Latency:
        value: SUM(TCC_EA0_WRREQ_LEVEL_sum) / SUM(TCC_EA0_WRREQ_sum)
    - MFMA FLOPs (BF16):
        peak: $max_sclk / 1000 * $cu_per_gpu * 2048
    - MFMA FLOPs (F16):
        peak: $max_sclk / 1000 * $cu_per_gpu * 2048
    - MFMA IOPs (Int8):
        peak: $max_sclk / 1000 * $cu_per_gpu * 4096
- Panel Config: {id: 200}
  metric_table:
    id: 202
    metrics:
    - L2-Fabric Total BW:
        value: >-
          SUM(128 * TCC_BUBBLE_sum + 32 * TCC_EA0_RDREQ_32B_sum + 64 * (TCC_EA0_RDREQ_sum - TCC_BUBBLE_sum -
          TCC_EA0_RDREQ_32B_sum) + 64 * TCC_EA0_WRREQ_64B_sum + 32 * (TCC_EA0_WRREQ_sum -
          TCC_EA0_WRREQ_64B_sum)) / SUM(End_Timestamp - Start_Timestamp)
- Panel Config: {id: 1700}
  metric_table:
    id: 1701
    metrics:
    - vL1D Bytes:
        value: SUM(128 * TCP_TOTAL_CACHE_ACCESSES_sum) / SUM($denom)
    - Fabric Read Bytes:
        value: >-
          SUM(128 * TCC_BUBBLE_sum + 32 * TCC_EA0_RDREQ_32B_sum + 64 * (TCC_EA0_RDREQ_sum - TCC_BUBBLE_sum -
          TCC_EA0_RDREQ_32B_sum)) / SUM($denom)
    - Fabric Write Bytes:
        value: >-
          SUM(64 * TCC_EA0_WRREQ_64B_sum + 32 * (TCC_EA0_WRREQ_sum - TCC_EA0_WRREQ_64B_sum)) / SUM($denom)
    - Local Read Share:
        value: 100 * SUM(TCC_EA0_RDREQ_DRAM_sum) / SUM(TCC_EA0_RDREQ_sum)
- Panel Config: {id: 1700}
  metric_table:
    id: 1702
    metrics:
    - Total FLOP Rate:
        optional: SQ_INSTS_VALU_MFMA_MOPS_F8
        value: >-
          SUM(64 * (SQ_INSTS_VALU_ADD_F16 + SQ_INSTS_VALU_MUL_F16 + SQ_INSTS_VALU_TRANS_F16 + 2 *
          SQ_INSTS_VALU_FMA_F16 + SQ_INSTS_VALU_ADD_F32 + SQ_INSTS_VALU_MUL_F32 + SQ_INSTS_VALU_TRANS_F32 +
          2 * SQ_INSTS_VALU_FMA_F32 + SQ_INSTS_VALU_ADD_F64 + SQ_INSTS_VALU_MUL_F64 +
          SQ_INSTS_VALU_TRANS_F64 + 2 * SQ_INSTS_VALU_FMA_F64) + 512 * (SQ_INSTS_VALU_MFMA_MOPS_F16 +
          SQ_INSTS_VALU_MFMA_MOPS_BF16 + SQ_INSTS_VALU_MFMA_MOPS_F32 + SQ_INSTS_VALU_MFMA_MOPS_F64 +
          SQ_INSTS_VALU_MFMA_MOPS_F8)) / SUM(End_Timestamp - Start_Timestamp)
    - vL1D Arithmetic Intensity:
        optional: SQ_INSTS_VALU_MFMA_MOPS_F8
        value: >-
          SUM(64 * (SQ_INSTS_VALU_ADD_F16 + SQ_INSTS_VALU_MUL_F16 + SQ_INSTS_VALU_TRANS_F16 + 2 *
          SQ_INSTS_VALU_FMA_F16 + SQ_INSTS_VALU_ADD_F32 + SQ_INSTS_VALU_MUL_F32 + SQ_INSTS_VALU_TRANS_F32 +
          2 * SQ_INSTS_VALU_FMA_F32 + SQ_INSTS_VALU_ADD_F64 + SQ_INSTS_VALU_MUL_F64 +
          SQ_INSTS_VALU_TRANS_F64 + 2 * SQ_INSTS_VALU_FMA_F64) + 512 * (SQ_INSTS_VALU_MFMA_MOPS_F16 +
          SQ_INSTS_VALU_MFMA_MOPS_BF16 + SQ_INSTS_VALU_MFMA_MOPS_F32 + SQ_INSTS_VALU_MFMA_MOPS_F64 +
          SQ_INSTS_VALU_MFMA_MOPS_F8)) / SUM(128 * TCP_TOTAL_CACHE_ACCESSES_sum)
    - L2 Arithmetic Intensity:
        optional: SQ_INSTS_VALU_MFMA_MOPS_F8
        value: >-
          SUM(64 * (SQ_INSTS_VALU_ADD_F16 + SQ_INSTS_VALU_MUL_F16 + SQ_INSTS_VALU_TRANS_F16 + 2 *
          SQ_INSTS_VALU_FMA_F16 + SQ_INSTS_VALU_ADD_F32 + SQ_INSTS_VALU_MUL_F32 + SQ_INSTS_VALU_TRANS_F32 +
          2 * SQ_INSTS_VALU_FMA_F32 + SQ_INSTS_VALU_ADD_F64 + SQ_INSTS_VALU_MUL_F64 +
          SQ_INSTS_VALU_TRANS_F64 + 2 * SQ_INSTS_VALU_FMA_F64) + 512 * (SQ_INSTS_VALU_MFMA_MOPS_F16 +
          SQ_INSTS_VALU_MFMA_MOPS_BF16 + SQ_INSTS_VALU_MFMA_MOPS_F32 + SQ_INSTS_VALU_MFMA_MOPS_F64 +
          SQ_INSTS_VALU_MFMA_MOPS_F8)) /
          SUM(128 * TCC_REQ_sum - 64 * (TCC_WRITE_sum + TCC_ATOMIC_sum))
    - Fabric Arithmetic Intensity:
        optional: SQ_INSTS_VALU_MFMA_MOPS_F8
        value: >-
          SUM(64 * (SQ_INSTS_VALU_ADD_F16 + SQ_INSTS_VALU_MUL_F16 + SQ_INSTS_VALU_TRANS_F16 + 2 *
          SQ_INSTS_VALU_FMA_F16 + SQ_INSTS_VALU_ADD_F32 + SQ_INSTS_VALU_MUL_F32 + SQ_INSTS_VALU_TRANS_F32 +
          2 * SQ_INSTS_VALU_FMA_F32 + SQ_INSTS_VALU_ADD_F64 + SQ_INSTS_VALU_MUL_F64 +
          SQ_INSTS_VALU_TRANS_F64 + 2 * SQ_INSTS_VALU_FMA_F64) + 512 * (SQ_INSTS_VALU_MFMA_MOPS_F16 +
          SQ_INSTS_VALU_MFMA_MOPS_BF16 + SQ_INSTS_VALU_MFMA_MOPS_F32 + SQ_INSTS_VALU_MFMA_MOPS_F64 +
          SQ_INSTS_VALU_MFMA_MOPS_F8)) / SUM(128 * TCC_BUBBLE_sum + 32 * TCC_EA0_RDREQ_32B_sum + 64 *
          (TCC_EA0_RDREQ_sum - TCC_BUBBLE_sum - TCC_EA0_RDREQ_32B_sum) + 64 * TCC_EA0_WRREQ_64B_sum + 32 *
          (TCC_EA0_WRREQ_sum - TCC_EA0_WRREQ_64B_sum))
Addition:
- Panel Config: {id: 200}
  metric_table:
    id: 201
    metrics:
    - MFMA FLOPs (F8):
        value: 512 * SUM(SQ_INSTS_VALU_MFMA_MOPS_F8) / SUM(End_Timestamp - Start_Timestamp)
        unit: GFLOP/s
        peak: $max_sclk / 1000 * $cu_per_gpu * 4096
        pct_of_peak: true
  metric_descriptions:
    MFMA FLOPs (F8): Rate of matrix-core operations on 8-bit floats.

# MI300 to MI350: 6-bit and 4-bit floats, other peaks, 64 LDS banks, and a counter for each size of fabric read.
Modification:
- Panel Config: {id: 200}
  metric_table:
    id: 201
    metrics:
    - Theoretical LDS Bandwidth:
        peak: $max_sclk / 1000 * $cu_per_gpu * 256
    - LDS Bank Conflicts/Access:
        peak: 64
    - L2-Fabric Read BW:
        value: >-
          SUM(128 * TCC_EA0_RDREQ_128B_sum + 64 * TCC_EA0_RDREQ_64B_sum + 32 * TCC_EA0_RDREQ_32B_sum) /
          SUM(End_Timestamp - Start_Timestamp)
    - MFMA FLOPs (BF16):
        peak: $max_sclk / 1000 * $cu_per_gpu * 4096
    - MFMA FLOPs (F16):
        peak: $max_sclk / 1000 * $cu_per_gpu * 4096
    - MFMA FLOPs (F64):
        peak: $max_sclk / 1000 * $cu_per_gpu * 128
    - MFMA IOPs (Int8):
        peak: $max_sclk / 1000 * $cu_per_gpu * 8192
    - MFMA FLOPs (F8):
        peak: $max_sclk / 1000 * $cu_per_gpu * 8192
- Panel Config: {id: 200}
  metric_table:
    id: 202
    metrics:
    - L2-Fabric Total BW:
        value: >-
          SUM(128 * TCC_EA0_RDREQ_128B_sum + 64 * TCC_EA0_RDREQ_64B_sum + 32 * TCC_EA0_RDREQ_32B_sum + 64 *
          TCC_EA0_WRREQ_64B_sum + 32 * (TCC_EA0_WRREQ_sum - TCC_EA0_WRREQ_64B_sum)) / SUM(End_Timestamp -
          Start_Timestamp)
- Panel Config: {id: 1700}
  metric_table:
    id: 1701
    metrics:
    - Fabric Read Bytes:
        value: >-
          SUM(128 * TCC_EA0_RDREQ_128B_sum + 64 * TCC_EA0_RDREQ_64B_sum + 32 * TCC_EA0_RDREQ_32B_sum) / SUM($denom)
- Panel Config: {id: 1700}
  metric_table:
    id: 1702
    metrics:
    - Total FLOP Rate:
        optional: SQ_INSTS_VALU_MFMA_MOPS_F8 SQ_INSTS_VALU_MFMA_MOPS_F6F4
        value: >-
          SUM(64 * (SQ_INSTS_VALU_ADD_F16 + SQ_INSTS_VALU_MUL_F16 + SQ_INSTS_VALU_TRANS_F16 + 2 *
          SQ_INSTS_VALU_FMA_F16 + SQ_INSTS_VALU_ADD_F32 + SQ_INSTS_VALU_MUL_F32 + SQ_INSTS_VALU_TRANS_F32 +
          2 * SQ_INSTS_VALU_FMA_F32 + SQ_INSTS_VALU_ADD_F64 + SQ_INSTS_VALU_MUL_F64 +
          SQ_INSTS_VALU_TRANS_F64 + 2 * SQ_INSTS_VALU_FMA_F64) + 512 * (SQ_INSTS_VALU_MFMA_MOPS_F16 +
          SQ_INSTS_VALU_MFMA_MOPS_BF16 + SQ_INSTS_VALU_MFMA_MOPS_F32 + SQ_INSTS_VALU_MFMA_MOPS_F64 +
          SQ_INSTS_VALU_MFMA_MOPS_F8 + SQ_INSTS_VALU_MFMA_MOPS_F6F4)) / SUM(End_Timestamp - Start_Timestamp)
    - vL1D Arithmetic Intensity:
        optional: SQ_INSTS_VALU_MFMA_MOPS_F8 SQ_INSTS_VALU_MFMA_MOPS_F6F4
        value: >-
          SUM(64 * (SQ_INSTS_VALU_ADD_F16 + SQ_INSTS_VALU_MUL_F16 + SQ_INSTS_VALU_TRANS_F16 + 2 *
          SQ_INSTS_VALU_FMA_F16 + SQ_INSTS_VALU_ADD_F32 + SQ_INSTS_VALU_MUL_F32 + SQ_INSTS_VALU_TRANS_F32 +
          2 * SQ_INSTS_VALU_FMA_F32 + SQ_INSTS_VALU_ADD_F64 + SQ_INSTS_VALU_MUL_F64 +
          SQ_INSTS_VALU_TRANS_F64 + 2 * SQ_INSTS_VALU_FMA_F64) + 512 * (SQ_INSTS_VALU_MFMA_MOPS_F16 +
          SQ_INSTS_VALU_MFMA_MOPS_BF16 + SQ_INSTS_VALU_MFMA_MOPS_F32 + SQ_INSTS_VALU_MFMA_MOPS_F64 +
          SQ_INSTS_VALU_MFMA_MOPS_F8 + SQ_INSTS_VALU_MFMA_MOPS_F6F4)) / SUM(128 *
          TCP_TOTAL_CACHE_ACCESSES_sum)
    - L2 Arithmetic Intensity:
        optional: SQ_INSTS_VALU_MFMA_MOPS_F8 SQ_INSTS_VALU_MFMA_MOPS_F6F4
        value: >-
          SUM(64 * (SQ_INSTS_VALU_ADD_F16 + SQ_INSTS_VALU_MUL_F16 + SQ_INSTS_VALU_TRANS_F16 + 2 *
          SQ_INSTS_VALU_FMA_F16 + SQ_INSTS_VALU_ADD_F32 + SQ_INSTS_VALU_MUL_F32 + SQ_INSTS_VALU_TRANS_F32 +
          2 * SQ_INSTS_VALU_FMA_F32 + SQ_INSTS_VALU_ADD_F64 + SQ_INSTS_VALU_MUL_F64 +
          SQ_INSTS_VALU_TRANS_F64 + 2 * SQ_INSTS_VALU_FMA_F64) + 512 * (SQ_INSTS_VALU_MFMA_MOPS_F16 +
          SQ_INSTS_VALU_MFMA_MOPS_BF16 + SQ_INSTS_VALU_MFMA_MOPS_F32 + SQ_INSTS_VALU_MFMA_MOPS_F64 +
          SQ_INSTS_VALU_MFMA_MOPS_F8 + SQ_INSTS_VALU_MFMA_MOPS_F6F4)) /
          SUM(128 * TCC_REQ_sum - 64 * (TCC_WRITE_sum + TCC_ATOMIC_sum))
    - Fabric Arithmetic Intensity:
        optional: SQ_INSTS_VALU_MFMA_MOPS_F8 SQ_INSTS_VALU_MFMA_MOPS_F6F4
        value: >-
          SUM(64 * (SQ_INSTS_VALU_ADD_F16 + SQ_INSTS_VALU_MUL_F16 + SQ_INSTS_VALU_TRANS_F16 + 2 *
          SQ_INSTS_VALU_FMA_F16 + SQ_INSTS_VALU_ADD_F32 + SQ_INSTS_VALU_MUL_F32 + SQ_INSTS_VALU_TRANS_F32 +
          2 * SQ_INSTS_VALU_FMA_F32 + SQ_INSTS_VALU_ADD_F64 + SQ_INSTS_VALU_MUL_F64 +
          SQ_INSTS_VALU_TRANS_F64 + 2 * SQ_INSTS_VALU_FMA_F64) + 512 * (SQ_INSTS_VALU_MFMA_MOPS_F16 +
          SQ_INSTS_VALU_MFMA_MOPS_BF16 + SQ_INSTS_VALU_MFMA_MOPS_F32 + SQ_INSTS_VALU_MFMA_MOPS_F64 +
          SQ_INSTS_VALU_MFMA_MOPS_F8 + SQ_INSTS_VALU_MFMA_MOPS_F6F4)) / SUM(128 * TCC_EA0_RDREQ_128B_sum +
          64 * TCC_EA0_RDREQ_64B_sum + 32 * TCC_EA0_RDREQ_32B_sum + 64 *
          TCC_EA0_WRREQ_64B_sum + 32 * (TCC_EA0_WRREQ_sum - TCC_EA0_WRREQ_64B_sum))
Addition:
- Panel Config: {id: 200}
  metric_table:
    id: 201
    metrics:
    - MFMA FLOPs (F6F4):
        value: 512 * SUM(SQ_INSTS_VALU_MFMA_MOPS_F6F4) / SUM(End_Timestamp - Start_Timestamp)
        unit: GFLOP/s
        peak: $max_sclk / 1000 * $cu_per_gpu * 16384
        pct_of_peak: true
  metric_descriptions:
    MFMA FLOPs (F6F4): Rate of matrix-core operations on 6-bit and 4-bit floats.

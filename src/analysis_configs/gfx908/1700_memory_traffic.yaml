# A metric's ID is its position. Moving or inserting a row changes IDs that users rely on.
Panel Config:
  id: 1700
  title: Memory Traffic
  data source:
  - metric_table:
      id: 1701
      title: Memory Traffic
      header: {metric: Metric, value: Avg, unit: Unit}
      metric:
        vL1D Bytes:
          value: SUM(64 * TCP_TOTAL_CACHE_ACCESSES_sum) / SUM($denom)
          unit: (Bytes + $normUnit)
        L2 Bytes:
          value: SUM(64 * TCC_REQ_sum) / SUM($denom)
          unit: (Bytes + $normUnit)
        L2 Read Requests:
          value: SUM(TCC_READ_sum) / SUM($denom)
          unit: (Requests + $normUnit)
        L2 Write Requests:
          value: SUM(TCC_WRITE_sum) / SUM($denom)
          unit: (Requests + $normUnit)
        L2 Atomic Requests:
          value: SUM(TCC_ATOMIC_sum) / SUM($denom)
          unit: (Requests + $normUnit)
        L2 Misses:
          value: SUM(TCC_MISS_sum) / SUM($denom)
          unit: (Misses + $normUnit)
        Fabric Read Bytes:
          value: >-
            SUM(32 * TCC_EA0_RDREQ_32B_sum + 64 * (TCC_EA0_RDREQ_sum - TCC_EA0_RDREQ_32B_sum)) / SUM($denom)
          unit: (Bytes + $normUnit)
        Fabric Write Bytes:
          value: >-
            SUM(64 * TCC_EA0_WRREQ_64B_sum + 32 * (TCC_EA0_WRREQ_sum - TCC_EA0_WRREQ_64B_sum)) / SUM($denom)
          unit: (Bytes + $normUnit)
        Local Read Share:
          value: 100 * SUM(TCC_EA0_RDREQ_DRAM_sum) / SUM(TCC_EA0_RDREQ_sum)
          unit: Percent
        VMEM Latency:
          value: SUM(SQ_INST_LEVEL_VMEM_ACCUM) / SUM(SQ_INSTS_VMEM)
          unit: Cycles
          coll_level: SQ_INST_LEVEL_VMEM
        SMEM Latency:
          value: SUM(SQ_INST_LEVEL_SMEM_ACCUM) / SUM(SQ_INSTS_SMEM)
          unit: Cycles
          coll_level: SQ_INST_LEVEL_SMEM
  metrics_description:
    vL1D Bytes: Cache lines that the vector L1 caches are asked for, in bytes. This is often several times the data.
    L2 Bytes: Data asked of L2, with a line for each read and 64 bytes for each write or atomic update.
    L2 Read Requests: Reads that reach L2.
    L2 Write Requests: Writes that reach L2.
    L2 Atomic Requests: Atomic updates that reach L2.
    L2 Misses: L2 lookups that did not find their line.
    Fabric Read Bytes: Data that L2 reads from HBM and from other devices.
    Fabric Write Bytes: Data that L2 sends to HBM and to other devices.
    Local Read Share: Share of the reads that leave L2 that go to this GPU's own memory.
    VMEM Latency: How long an average vector memory instruction takes to complete.
    SMEM Latency: How long an average scalar memory instruction takes to complete.

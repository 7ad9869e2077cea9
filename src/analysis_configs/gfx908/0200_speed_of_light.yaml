# A metric's ID is its position. Moving or inserting a row changes IDs that users rely on.
Panel Config:
  id: 200
  title: System Speed-of-Light
  data source:
  - metric_table:
      id: 201
      title: System Speed-of-Light
      header: {metric: Metric, value: Avg, unit: Unit, peak: Peak, pct_of_peak: Pct of Peak}
      metric:
        Active CUs:
          value: $numActiveCUs
          unit: CUs
          peak: $cu_per_gpu
          pct_of_peak: true
        SALU Utilization:
          value: 100 * SUM(SQ_ACTIVE_INST_SCA) / SUM($GRBM_GUI_ACTIVE_PER_XCD * $cu_per_gpu)
          unit: Percent
          peak: 100
          pct_of_peak: true
        VALU Utilization:
          value: 100 * SUM(SQ_ACTIVE_INST_VALU) / SUM($GRBM_GUI_ACTIVE_PER_XCD * $cu_per_gpu)
          unit: Percent
          peak: 100
          pct_of_peak: true
        VALU Active Threads:
          value: SUM(SQ_THREAD_CYCLES_VALU) / SUM(SQ_ACTIVE_INST_VALU)
          unit: Threads
          peak: $wave_size
          pct_of_peak: true
        IPC:
          value: SUM(SQ_INSTS) / SUM(SQ_BUSY_CU_CYCLES)
          unit: Instructions/cycle
          peak: 5
          pct_of_peak: true
        Wavefront Occupancy:
          value: SUM(SQ_LEVEL_WAVES_ACCUM) / SUM($GRBM_GUI_ACTIVE_PER_XCD)
          unit: Wavefronts
          peak: $max_waves_per_cu * $cu_per_gpu
          pct_of_peak: true
          coll_level: SQ_LEVEL_WAVES
        Theoretical LDS Bandwidth:
          value: >-
            4 * $lds_banks_per_cu * SUM(SQ_LDS_IDX_ACTIVE - SQ_LDS_BANK_CONFLICT) / SUM(End_Timestamp -
            Start_Timestamp)
          unit: GB/s
          peak: $max_sclk / 1000 * $cu_per_gpu * 128
          pct_of_peak: true
        LDS Bank Conflicts/Access:
          value: SUM(SQ_LDS_BANK_CONFLICT) / SUM(SQ_LDS_IDX_ACTIVE - SQ_LDS_BANK_CONFLICT)
          unit: Conflicts/access
          peak: 32
          pct_of_peak: true
        vL1D Cache Hit Rate:
          value: >-
            100 - 100 * SUM(TCP_TCC_READ_REQ_sum + TCP_TCC_WRITE_REQ_sum + TCP_TCC_ATOMIC_WITH_RET_REQ_sum +
            TCP_TCC_ATOMIC_WITHOUT_RET_REQ_sum) / SUM(TCP_TOTAL_CACHE_ACCESSES_sum)
          unit: Percent
          peak: 100
          pct_of_peak: true
        vL1D Cache BW:
          value: 64 * SUM(TCP_TOTAL_CACHE_ACCESSES_sum) / SUM(End_Timestamp - Start_Timestamp)
          unit: GB/s
          peak: $max_sclk / 1000 * $cu_per_gpu * 64
          pct_of_peak: true
        L2 Cache Hit Rate:
          value: 100 * SUM(TCC_HIT_sum) / SUM(TCC_HIT_sum + TCC_MISS_sum)
          unit: Percent
          peak: 100
          pct_of_peak: true
        L2 Cache BW:
          value: 64 * SUM(TCC_REQ_sum) / SUM(End_Timestamp - Start_Timestamp)
          unit: GB/s
          peak: $max_sclk / 1000 * $total_l2_chan * 64
          pct_of_peak: true
        L2-Fabric Read BW:
          value: >-
            SUM(32 * TCC_EA0_RDREQ_32B_sum + 64 * (TCC_EA0_RDREQ_sum - TCC_EA0_RDREQ_32B_sum)) /
            SUM(End_Timestamp - Start_Timestamp)
          unit: GB/s
          peak: $hbmBandwidth
          pct_of_peak: true
        L2-Fabric Write BW:
          value: >-
            SUM(64 * TCC_EA0_WRREQ_64B_sum + 32 * (TCC_EA0_WRREQ_sum - TCC_EA0_WRREQ_64B_sum)) /
            SUM(End_Timestamp - Start_Timestamp)
          unit: GB/s
          peak: $hbmBandwidth
          pct_of_peak: true
        L2-Fabric Read Latency:
          value: SUM(TCC_EA0_RDREQ_LEVEL_sum) / SUM(TCC_EA0_RDREQ_sum)
          unit: Cycles
        L2-Fabric Write Latency:
          value: SUM(TCC_EA0_WRREQ_LEVEL_sum) / SUM(TCC_EA0_WRREQ_sum)
          unit: Cycles
        sL1D Cache Hit Rate:
          value: 100 * SUM(SQC_DCACHE_HITS) / SUM(SQC_DCACHE_HITS + SQC_DCACHE_MISSES)
          unit: Percent
          peak: 100
          pct_of_peak: true
        sL1D Cache BW:
          value: 64 * SUM(SQC_DCACHE_REQ) / SUM(End_Timestamp - Start_Timestamp)
          unit: GB/s
          peak: $max_sclk / 1000 * $sqc_per_gpu * 64
          pct_of_peak: true
        L1I Hit Rate:
          value: 100 * SUM(SQC_ICACHE_HITS) / SUM(SQC_ICACHE_HITS + SQC_ICACHE_MISSES)
          unit: Percent
          peak: 100
          pct_of_peak: true
        L1I BW:
          value: 64 * SUM(SQC_ICACHE_REQ) / SUM(End_Timestamp - Start_Timestamp)
          unit: GB/s
          peak: $max_sclk / 1000 * $sqc_per_gpu * 64
          pct_of_peak: true
        L1I Fetch Latency:
          value: SUM(SQ_IFETCH_LEVEL_ACCUM) / SUM(SQ_IFETCH)
          unit: Cycles
          coll_level: SQ_IFETCH_LEVEL
  - metric_table:
      id: 202
      title: Total Bandwidth
      header: {metric: Metric, value: Avg, unit: Unit, peak: Peak, pct_of_peak: Pct of Peak}
      metric:
        L2-Fabric Total BW:
          value: >-
            SUM(32 * TCC_EA0_RDREQ_32B_sum + 64 * (TCC_EA0_RDREQ_sum - TCC_EA0_RDREQ_32B_sum) + 64 *
            TCC_EA0_WRREQ_64B_sum + 32 * (TCC_EA0_WRREQ_sum - TCC_EA0_WRREQ_64B_sum)) / SUM(End_Timestamp -
            Start_Timestamp)
          unit: GB/s
          peak: $hbmBandwidth
          pct_of_peak: true
  metrics_description:
    L2-Fabric Total BW: Rate of L2's reads and writes to HBM and other devices together. Both share the memory's peak.
    Active CUs: An estimate, from their busy cycles, of how many compute units had work.
    SALU Utilization: Share of all CU cycles in which the scalar unit ran an instruction.
    VALU Utilization: Share of all CU cycles in which a vector ALU ran an instruction.
    VALU Active Threads: Lanes that take part in an average vector instruction. Divergent branches lower it.
    IPC: Instructions of any kind for each cycle of a busy CU.
    Wavefront Occupancy: Wavefronts on the whole GPU in an average cycle. Too low for very short kernels.
    Theoretical LDS Bandwidth: The LDS traffic if every conflict-free cycle used all banks. An upper bound.
    LDS Bank Conflicts/Access: Cycles lost to bank conflicts for each useful LDS cycle. 0 is best.
    vL1D Cache Hit Rate: Share of vector L1 accesses that sent no request on to L2.
    vL1D Cache BW: Traffic into the vector L1 caches, with each access counted as a whole line.
    L2 Cache Hit Rate: Share of L2 lookups that found their line.
    L2 Cache BW: Traffic into L2, with a line for each read and 64 bytes for each write or atomic update.
    L2-Fabric Read BW: Rate at which L2 reads from HBM and from other devices.
    L2-Fabric Write BW: Rate at which L2 sends writes and atomics to HBM and to other devices.
    L2-Fabric Read Latency: How long an average read that leaves L2 takes to return.
    L2-Fabric Write Latency: How long an average write that leaves L2 takes to be acknowledged.
    sL1D Cache Hit Rate: Share of scalar data cache lookups that found their line.
    sL1D Cache BW: Traffic into the scalar data caches, at 64 bytes a request.
    L1I Hit Rate: Share of instruction cache lookups that found their line.
    L1I BW: Traffic into the instruction caches, at 64 bytes a request.
    L1I Fetch Latency: How long an average instruction fetch takes.

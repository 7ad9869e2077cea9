# A metric's ID is its position. Moving or inserting a row changes IDs that users rely on.
Panel Config:
  id: 1200
  title: LDS
  data source:
  - metric_table:
      id: 1201
      title: LDS
      header: {metric: Metric, value: Avg, unit: Unit}
      metric:
        LDS Utilization:
          value: 100 * SUM(SQ_LDS_IDX_ACTIVE) / SUM($GRBM_GUI_ACTIVE_PER_XCD * $cu_per_gpu)
          unit: Percent
        LDS Latency:
          value: SUM(SQ_INST_LEVEL_LDS_ACCUM) / SUM(SQ_INSTS_LDS)
          unit: Cycles
          coll_level: SQ_INST_LEVEL_LDS
        LDS Bank Conflict Cycles:
          value: SUM(SQ_LDS_BANK_CONFLICT) / SUM($denom)
          unit: (Cycles + $normUnit)
        LDS Address Conflict Cycles:
          value: SUM(SQ_LDS_ADDR_CONFLICT) / SUM($denom)
          unit: (Cycles + $normUnit)
        LDS Unaligned Stall Cycles:
          value: SUM(SQ_LDS_UNALIGNED_STALL) / SUM($denom)
          unit: (Cycles + $normUnit)
        LDS Stall Share:
          value: >-
            100 * SUM(SQ_LDS_BANK_CONFLICT + SQ_LDS_ADDR_CONFLICT + SQ_LDS_UNALIGNED_STALL) / SUM(SQ_LDS_IDX_ACTIVE)
          unit: Percent
  metrics_description:
    LDS Utilization: Share of all CU cycles in which the LDS worked, conflicts included.
    LDS Latency: How long an average LDS instruction takes to complete.
    LDS Bank Conflict Cycles: Cycles lost because lanes used different addresses in one bank.
    LDS Address Conflict Cycles: Cycles lost because lanes updated one address.
    LDS Unaligned Stall Cycles: Cycles lost to accesses that are not aligned.
    LDS Stall Share: Share of the working cycles of the LDS that are lost to conflicts and unaligned accesses.

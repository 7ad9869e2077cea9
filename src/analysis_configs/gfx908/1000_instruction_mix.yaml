# A metric's ID is its position. Moving or inserting a row changes IDs that users rely on.
Panel Config:
  id: 1000
  title: Instruction Mix
  data source:
  - metric_table:
      id: 1001
      title: Instruction Mix
      header: {metric: Metric, value: Avg, unit: Unit}
      metric:
        All Instructions:
          value: SUM(SQ_INSTS) / SUM($denom)
          unit: (Instructions + $normUnit)
        VALU Instructions:
          value: SUM(SQ_INSTS_VALU - SQ_INSTS_MFMA) / SUM($denom)
          unit: (Instructions + $normUnit)
        MFMA Instructions:
          value: SUM(SQ_INSTS_MFMA) / SUM($denom)
          unit: (Instructions + $normUnit)
        SALU Instructions:
          value: SUM(SQ_INSTS_SALU) / SUM($denom)
          unit: (Instructions + $normUnit)
        SMEM Instructions:
          value: SUM(SQ_INSTS_SMEM) / SUM($denom)
          unit: (Instructions + $normUnit)
        VMEM Instructions:
          value: SUM(SQ_INSTS_VMEM) / SUM($denom)
          unit: (Instructions + $normUnit)
        LDS Instructions:
          value: SUM(SQ_INSTS_LDS) / SUM($denom)
          unit: (Instructions + $normUnit)
        Branch Instructions:
          value: SUM(SQ_INSTS_BRANCH) / SUM($denom)
          unit: (Instructions + $normUnit)
  metrics_description:
    All Instructions: Instructions of any kind. Each counts once for its whole wavefront.
    VALU Instructions: Vector arithmetic, without matrix instructions.
    MFMA Instructions: Matrix multiply-add instructions.
    SALU Instructions: Scalar arithmetic.
    SMEM Instructions: Scalar memory instructions, such as loads of kernel arguments.
    VMEM Instructions: Vector memory instructions.
    LDS Instructions: Instructions that go to shared memory.
    Branch Instructions: Branches, taken or not.

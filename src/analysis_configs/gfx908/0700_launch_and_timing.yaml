# A metric's ID is its position. Moving or inserting a row changes IDs that users rely on.
Panel Config:
  id: 700
  title: Launch and Timing
  data source:
  - metric_table:
      id: 701
      title: Launch
      header: {metric: Metric, value: Avg, unit: Unit}
      metric:
        Grid Size:
          value: AVG(Grid_Size)
          unit: Work-items
        Workgroup Size:
          value: AVG(Workgroup_Size)
          unit: Work-items
        Wavefronts Launched:
          value: AVG(SQ_WAVES)
          unit: Wavefronts
        VGPRs:
          value: AVG(Arch_VGPR)
          unit: Registers
        SGPRs:
          value: AVG(SGPR)
          unit: Registers
        AGPRs:
          value: AVG(Accum_VGPR)
          unit: Registers
        LDS Allocation:
          value: AVG(LDS_Per_Workgroup)
          unit: Bytes
        Scratch Allocation:
          value: AVG(Scratch_Per_Workitem)
          unit: Bytes
  - metric_table:
      id: 702
      title: Timing
      header: {metric: Metric, value: Avg, unit: Unit}
      metric:
        Kernel Time:
          value: AVG(End_Timestamp - Start_Timestamp)
          unit: ns
        Kernel Cycles:
          value: AVG($GRBM_GUI_ACTIVE_PER_XCD)
          unit: Cycles
        Wavefront Lifetime:
          value: 4 * SUM(SQ_WAVE_CYCLES) / SUM(SQ_WAVES)
          unit: Cycles
        Instructions per Wavefront:
          value: SUM(SQ_INSTS) / SUM(SQ_WAVES)
          unit: Instructions
        Executing Share:
          value: 100 * SUM(SQ_ACTIVE_INST_ANY) / SUM(SQ_WAVE_CYCLES)
          unit: Percent
        Dependency Wait Share:
          value: 100 * SUM(SQ_WAIT_ANY) / SUM(SQ_WAVE_CYCLES)
          unit: Percent
        Issue Wait Share:
          value: 100 * SUM(SQ_WAIT_INST_ANY) / SUM(SQ_WAVE_CYCLES)
          unit: Percent
  - metric_table:
      id: 703
      title: Clock
      header: {metric: Metric, value: Avg, unit: Unit, peak: Peak, pct_of_peak: Pct of Peak}
      metric:
        Effective Clock:
          value: 1000 * SUM($GRBM_GUI_ACTIVE_PER_XCD) / SUM(End_Timestamp - Start_Timestamp)
          unit: MHz
          peak: $max_sclk
          pct_of_peak: true
  metrics_description:
    Grid Size: Work-items in the launch.
    Workgroup Size: Work-items in one workgroup.
    Wavefronts Launched: Wavefronts that the launch started.
    VGPRs: Vector registers reserved for each work-item.
    SGPRs: Scalar registers reserved for each wavefront.
    AGPRs: Matrix accumulator registers reserved for each work-item.
    LDS Allocation: Shared memory reserved for each workgroup.
    Scratch Allocation: Private memory for each work-item. Above 0, registers have probably spilled.
    Kernel Time: Time from the start of a dispatch to its end, under the profiler.
    Kernel Cycles: Cycles in which the GPU was active for a dispatch.
    Wavefront Lifetime: How long an average wavefront stays on its CU.
    Instructions per Wavefront: Instructions of any kind that an average wavefront runs.
    Executing Share: Share of a wavefront's life spent on running instructions.
    Dependency Wait Share: Share of a wavefront's life spent waiting for memory or at barriers.
    Issue Wait Share: Share of a wavefront's life spent ready to run, while the unit that it needs is taken.
    Effective Clock: >-
      Active cycles for each microsecond of a dispatch. Far above the peak, the profiler has also counted idle
      cycles around it, which dilutes every figure per cycle.

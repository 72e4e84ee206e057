# The hardware that the nodes are built from. A link is "GT/s xLANES", the most that the part can do.
parts:
  # Root ports, by the CPU's vendor.
  AuthenticAMD: {vendor: 0x1022, device: 0x1483}
  GenuineIntel: {vendor: 0x8086, device: 0x352a}
  NVIDIA: {vendor: 0x10de, device: 0x22b2}

  pex88000: {vendor: 0x1000, device: 0xc010, class: 0x060400, driver: pcieport, link: 16 x16}
  pex89000: {vendor: 0x1000, device: 0xc030, class: 0x060400, driver: pcieport, link: 32 x16}
  cx7-switch: {vendor: 0x15b3, device: 0x1979, class: 0x060400, driver: pcieport, link: 32 x16}
  switchtec: {vendor: 0x11f8, device: 0x4128, class: 0x060400, driver: pcieport, link: 16 x2}
  nitro-switch: {vendor: 0x1d0f, device: 0x0200, class: 0x060400, driver: pcieport, link: 32 x16}

  a100:
    {name: NVIDIA A100-SXM4-80GB, vendor: 0x10de, device: 0x20b2, class: 0x030200, driver: nvidia, link: 16 x16,
     gpu: {capability: {major: 8, minor: 0}, nvlinks: 12, watts: 400, clock: 1410, clockundercap: 1335}}
  h100:
    {name: NVIDIA H100 80GB HBM3, vendor: 0x10de, device: 0x2330, class: 0x030200, driver: nvidia, link: 32 x16,
     gpu: {capability: {major: 9, minor: 0}, nvlinks: 18, watts: 700, clock: 1980, clockundercap: 1650}}
  gh200:
    {name: NVIDIA GH200 120GB, vendor: 0x10de, device: 0x2342, class: 0x030200, driver: nvidia, link: 32 x16,
     gpu: {capability: {major: 9, minor: 0}, nvlinks: 18, watts: 680, clock: 1980, clockundercap: 1650}}
  rtx6000:
    {name: NVIDIA RTX 6000 Ada Generation, vendor: 0x10de, device: 0x26b1, class: 0x030000, driver: nvidia, link: 16 x16,
     gpu: {capability: {major: 8, minor: 9}, watts: 300, clock: 3105, clockundercap: 1800}}
  nvswitch2: {vendor: 0x10de, device: 0x1af1, class: 0x068000, driver: nvidia-nvswitch, link: 8 x2}
  nvswitch3: {vendor: 0x10de, device: 0x22a3, class: 0x068000, driver: nvidia-nvswitch, link: 8 x2}

  cx6:
    {vendor: 0x15b3, device: 0x101b, class: 0x020700, driver: mlx5_core, link: 16 x16,
     adapter: {model: MT4123, board: MT_0000000223, firmware: 20.39.3004}}
  cx6-dual:
    {vendor: 0x15b3, device: 0x101b, class: 0x020700, driver: mlx5_core, link: 16 x16,
     adapter: {model: MT4123, board: MT_0000000225, firmware: 20.39.3004}}
  cx6-dx:
    {vendor: 0x15b3, device: 0x101d, class: 0x020000, driver: mlx5_core, link: 16 x16,
     adapter: {model: MT4125, board: MT_0000000359, firmware: 22.39.3004}}
  cx7:
    {vendor: 0x15b3, device: 0x1021, class: 0x020700, driver: mlx5_core, link: 32 x16,
     adapter: {model: MT4129, board: MT_0000000838, firmware: 28.39.3004}}
  cx7-dual:
    {vendor: 0x15b3, device: 0x1021, class: 0x020700, driver: mlx5_core, link: 32 x16,
     adapter: {model: MT4129, board: MT_0000000834, firmware: 28.39.3004}}
  cx7-ethernet:
    {vendor: 0x15b3, device: 0x1021, class: 0x020000, driver: mlx5_core, link: 32 x16,
     adapter: {model: MT4129, board: MT_0000000838, firmware: 28.39.3004}}
  efa: {vendor: 0x1d0f, device: 0xefa1, class: 0x020000, driver: efa, link: 16 x8}
  ena: {vendor: 0x1d0f, device: 0xec20, class: 0x020000, driver: ena}
  gvnic: {vendor: 0x1ae0, device: 0x0042, class: 0x020000, driver: gve}
  i210: {vendor: 0x8086, device: 0x1533, class: 0x020000, driver: igb, link: 2.5 x1}
  x550: {vendor: 0x8086, device: 0x1563, class: 0x020000, driver: ixgbe, link: 8 x4}

  nvme: {name: Example NVMe 3.84TB, vendor: 0x144d, device: 0xa824, class: 0x010802, driver: nvme, link: 16 x4}
  nitro-nvme: {name: Amazon EC2 NVMe Instance Storage, vendor: 0x1d0f, device: 0xcd01, class: 0x010802, driver: nvme, link: 16 x4}

# Each driver's counters, other than those of traffic. A node's networks give values to some, and the rest are 0.
counters:
  mlx5_core:
    port: [link_downed, link_error_recovery, symbol_error, port_rcv_errors, port_rcv_remote_physical_errors,
      local_link_integrity_errors, excessive_buffer_overrun_errors, port_xmit_wait, port_xmit_discards, VL15_dropped]
    hardware: [local_ack_timeout_err, packet_seq_err, out_of_sequence, implied_nak_seq_err, roce_adp_retrans,
      req_transport_retries_exceeded, req_cqe_error, req_cqe_flush_error, resp_cqe_error, resp_cqe_flush_error,
      rx_icrc_encapsulated, rnr_nak_retry_err, out_of_buffer]
    roce: [np_ecn_marked_roce_packets, np_cnp_sent, rp_cnp_handled, rp_cnp_ignored]
    ethtool: [rx_prio3_pause, rx_prio3_pause_duration, tx_prio3_pause, tx_prio3_pause_duration, tx_pause_storm_error_events,
      rx_prio3_buf_discard, rx_discards_phy, rx_crc_errors_phy, rx_corrected_bits_phy, link_down_events_phy]
  ena:
    ethtool: [bw_in_allowance_exceeded, bw_out_allowance_exceeded, pps_allowance_exceeded]
  efa:
    hardware: [rx_drops, retrans_pkts, retrans_timeout_events, unresponsive_remote_events, impaired_remote_conn_events,
      rdma_write_wr_err, rdma_read_wr_err]

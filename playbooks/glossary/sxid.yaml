# The codes of NVSwitch. What each calls for is decided in diagnose/rules.

- codes: [10001, 10002]
  means: An access to the switch's registers failed or timed out.

- codes: [10003]
  means: The switch raised an interrupt that its driver does not handle.

- codes: [10004]
  means: The switch is too hot, and may slow its links.

- codes: [10005]
  means: The switch has cooled down again.

- codes: [11001, 11009]
  means: A packet came in with an invalid command or virtual channel.

- codes: [11004]
  means: A packet came in that the switch's access rules refuse.

- codes: [11012, 11021, 11022, 11023, 12021, 12023, 15008, 15011, 19049, 19055, 19057, 19059, 19062, 19065, 19068, 19071, 24001, 24002, 24003]
  means: The switch corrected a single-bit error in its memory.

- codes: [11013, 11018, 11019, 12022, 12024, 15009, 15012, 19047, 19048, 19054, 19056, 19058, 19060, 19061, 19063, 19064, 19066, 19067, 19069, 19070, 24004, 24005, 24006]
  means: The switch had a double-bit error in its memory, which it cannot correct.

- codes: [11020, 12030, 12031, 15010, 15013]
  means: The switch had a parity error.

- codes: [12001, 12002, 12025, 12026, 12027, 12032]
  means: A port could not route or buffer an outgoing packet.

- codes: [12020]
  means: Outgoing packets were out of sequence.

- codes: [12028]
  means: An outgoing request met a privilege error.

- codes: [14017, 24007]
  means: A transaction in the switch timed out.

- codes: [15001, 15006]
  means: A routing buffer ran over or under.

- codes: [19084]
  means: A link's heartbeat timed out.

- codes: [20001]
  means: A link had to send packets again.

- codes: [20009]
  means: A link receives errors at a raised rate.

- codes: [20012]
  means: A link's connection is broken or inconsistent.

- codes: [20034]
  means: A link that was up has faulted, which the GPU at its other end reports as Xid 74.

- codes: [22003, 22011]
  means: The microcontroller that runs the links has halted or failed.

- codes: [22012, 22013]
  means: The microcontroller that runs the links raised an interrupt.

- codes: [23001, 23002, 23003, 23004, 23005, 23006, 23007, 23008, 23009, 23010, 23011, 23012, 23013, 23014, 23015, 23016, 23017]
  means: The switch's crossbar had an error in its buffers, credits or packets.

package facts

import (
	"strconv"
	"strings"
	"sync"
)

// Counters is one reading of the network's running totals. Only the change between two readings means anything.
type Counters struct {
	Ports []PortCounters `json:"ports,omitempty"`
	Links []LinkCounters `json:"links,omitempty"` // of the job's network namespace
}

// Traffic counts bytes and packets.
type Traffic struct {
	Sent            uint64 `json:"sent"`
	Received        uint64 `json:"received"`
	SentPackets     uint64 `json:"sent_packets,omitempty"`
	ReceivedPackets uint64 `json:"received_packets,omitempty"`
}

// Events holds counters by the kernel's names for them. One that the driver lacks is absent, not zero.
type Events map[string]uint64

// PortCounters are those of an RDMA port, which all jobs on the node share.
type PortCounters struct {
	Adapter string `json:"adapter"`
	Number  int    `json:"number"`
	Traffic
	Events Events `json:"events,omitempty"`
}

// LinkCounters are those of a network interface. Its Traffic leaves RDMA out.
type LinkCounters struct {
	Name string `json:"name"`
	Traffic
	Events Events `json:"events,omitempty"`
}

// Meaning is what a counter counts, whatever its driver calls it.
type Meaning string

// The meanings of the counters that are read.
const (
	LinkDowns       Meaning = "link-downs"
	CarrierChanges  Meaning = "carrier-changes" // down and up each count
	Retrainings     Meaning = "retrainings"
	Damaged         Meaning = "damaged"
	DamagedUpstream Meaning = "damaged-upstream" // before the last cable
	FrameErrors     Meaning = "frame-errors"     // of any sort, as each driver sees fit
	Retransmits     Meaning = "retransmits"
	SprayedResends  Meaning = "sprayed-resends" // by EFA, for which some are routine
	AckTimeouts     Meaning = "ack-timeouts"
	PeerTrouble     Meaning = "peer-trouble"
	GaveUp          Meaning = "gave-up"
	CreditWaits     Meaning = "credit-waits" // ticks, whose length depends on the adapter
	PausedTime      Meaning = "paused-time"  // microseconds, asked for by the switch
	PausingTime     Meaning = "pausing-time" // microseconds, asked for by this host
	PauseStorms     Meaning = "pause-storms"
	SendDiscards    Meaning = "send-discards"
	ReceiveDiscards Meaning = "receive-discards"
	SlowDowns       Meaning = "slow-downs" // notices of congestion that a sender got
	IgnoredNotices  Meaning = "ignored-notices"
	Marked          Meaning = "marked" // by ECN, on their way here
	OverAllowance   Meaning = "over-allowance"
)

// counterNames has those of the RDMA core and of the mlx5, bnxt, efa, ena and rxe drivers. N stands for a priority.
var counterNames = map[Meaning]string{
	LinkDowns:      "link_downed link_down_events_phy link_down_events",
	CarrierChanges: "carrier_changes",
	Retrainings:    "link_error_recovery",
	Damaged: "symbol_error port_rcv_errors local_link_integrity_errors excessive_buffer_overrun_errors rx_icrc_encapsulated " +
		"rx_crc_errors_phy rx_symbol_err_phy rx_fcs_err_frames rx_crc_errors",
	DamagedUpstream: "port_rcv_remote_physical_errors",
	FrameErrors:     "rx_errors tx_errors",
	Retransmits:     "packet_seq_err implied_nak_seq_err roce_adp_retrans seq_err_naks_rcvd rcvd_seq_err",
	SprayedResends:  "retrans_pkts",
	AckTimeouts:     "local_ack_timeout_err to_retransmits retrans_timeout_events",
	PeerTrouble:     "unresponsive_remote_events impaired_remote_conn_events rdma_write_wr_err",
	GaveUp:          "req_transport_retries_exceeded max_retry_exceeded retry_exceeded_err",
	CreditWaits:     "port_xmit_wait",
	PausedTime:      "rx_prioN_pause_duration rx_global_pause_duration",
	PausingTime:     "tx_prioN_pause_duration tx_global_pause_duration",
	PauseStorms:     "tx_pause_storm_error_events",
	SendDiscards:    "port_xmit_discards",
	ReceiveDiscards: "rx_discards_phy rx_prioN_buf_discard rx_roce_discards rx_drops",
	SlowDowns:       "rp_cnp_handled rx_cnp_pkts",
	IgnoredNotices:  "rp_cnp_ignored",
	Marked:          "np_ecn_marked_roce_packets rx_ecn_marked_pkts",
	OverAllowance:   "bw_in_allowance_exceeded bw_out_allowance_exceeded pps_allowance_exceeded",
}

// Priorities is how many classes of traffic Ethernet can pause apart.
const Priorities = 8

var meanings = sync.OnceValue(func() map[string]Meaning {
	byName := map[string]Meaning{}
	for meaning, names := range counterNames {
		for name := range strings.FieldsSeq(names) {
			for priority := range Priorities {
				byName[strings.Replace(name, "N", strconv.Itoa(priority), 1)] = meaning
			}
		}
	}
	return byName
})

// MeaningOf is empty for a counter that is not read.
func MeaningOf(counter string) Meaning { return meanings()[counter] }

// Lossless lists the priorities with PFC. mlx5 has pause counters for just those, which any user may read.
func (e Events) Lossless() (priorities []int) {
	for priority := range Priorities {
		if _, on := e["rx_prio"+strconv.Itoa(priority)+"_pause_duration"]; on {
			priorities = append(priorities, priority)
		}
	}
	return priorities
}

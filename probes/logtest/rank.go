package logtest

import "fmt"

// writer collects one rank's lines.
type writer struct {
	Job
	rank, gpu, node int
	comms, calls    int
	written         []string
}

func (j Job) lines(rank int) []string {
	w := writer{Job: j, rank: rank, gpu: rank % perNode, node: rank / perNode}
	w.info("NCCL version 2.27.5+cuda12.9")
	w.info("Bootstrap: Using bond0:10.8.%d.%d<0>", w.node/250, w.node%250+1)
	w.info("NET/IB : Using [0]mlx5_%d:1/IB [RO]; OOB bond0:10.8.%d.%d<0>", w.gpu, w.node/250, w.node%250+1)
	w.communicator(0, rank, j.Ranks)
	for step := range j.Steps {
		switch j.Shape {
		case Starting:
			w.communicator(w.node, w.gpu, perNode)
		case Collectives:
			w.collective("AllGather")
			w.collective("ReduceScatter")
		case Training:
			loss := 11 / (1 + float64(step)/40 + float64(rank%7)/100)
			w.plain("2026-05-04 08:%02d:%02d,117 - train - INFO - step %d  loss %.4f  lr 0.0002  tokens/s %d  peak memory 58.2 GiB", step/60%60, step%60, step, loss, 9000+rank)
			w.plain("{'loss': %.3f, 'grad_norm': %.3f, 'epoch': %.2f, 'decode_errors': 0}", loss, loss/9, float64(step)/500)
		}
	}
	w.end()
	return w.written
}

func (w *writer) plain(format string, args ...any) {
	w.written = append(w.written, fmt.Sprintf("%4d: ", w.rank)+fmt.Sprintf(format, args...)+"\n")
}

func (w *writer) info(format string, args ...any) {
	pid := 52000 + 37*w.node%9000 + w.gpu
	w.plain("%s:%d:%d [%d] NCCL INFO %s", Host(w.rank), pid, pid, w.gpu, fmt.Sprintf(format, args...))
}

func (w *writer) pointer(comm int) string {
	return fmt.Sprintf("%#x", 0x561000000000+w.rank<<20+comm<<8)
}

func (w *writer) communicator(group, rank, size int) {
	banner := fmt.Sprintf("ncclCommInitRankConfig comm %s rank %d nranks %d cudaDev %d nvmlDev %[4]d busId %x commId %#x",
		w.pointer(w.comms), rank, size, w.gpu, 0x19000+w.gpu*0x10000, 0x7a3c000000000000+w.comms<<24+group)
	w.comms++
	w.info("Using network IB")
	w.info("%s - Init START", banner)
	w.info("Bootstrap timings total 0.31%04d (create 0.000040, send 0.000110, recv 0.210000, ring 0.090000, delay 0.000001)", w.rank%9999)
	w.info("comm %s rank %d nRanks %d nNodes %d localRanks 8 localRank %d MNNVL 0", w.pointer(w.comms-1), rank, size, size/perNode, w.gpu)
	w.info("%s - Init COMPLETE", banner)
	for channel := range 24 {
		w.info("Channel %02d/0 : %d[%d] -> %d[%d] via P2P/CUMEM", channel, rank, w.gpu, rank-w.gpu+(w.gpu+1)%perNode, (w.gpu+1)%perNode)
	}
	if size > perNode {
		w.info("Channel 01/0 : %d[%d] -> %d[%[2]d] [receive] via NET/IB/0/GDRDMA", (rank+size-perNode)%size, w.gpu, rank)
	}
	w.info("Connected all rings, use ring PXN 0 GDR 1")
}

func (w *writer) collective(op string) {
	w.info("%s: opCount %x sendbuff %#x recvbuff %#[3]x count 1638400 datatype 9 op 0 root 0 comm %s [nranks=%d] stream 0x5610a0c4e2b0",
		op, w.calls, 0x7f2200000000+(w.calls*7919+w.rank)%65536<<9, w.pointer(0), w.Ranks)
	w.calls++
}

func (w *writer) end() {
	const unlogged = 700
	done, guilty := w.calls, w.rank == w.Culprit
	if w.Shape != Collectives {
		done = unlogged
	}
	torch := fmt.Sprintf("[rank%d]:[E504 09:12:44.%09d ProcessGroupNCCL.cpp:685] ", w.rank, 1000*w.rank)
	group := fmt.Sprintf("[PG ID 0 PG GUID 0(default_pg) Rank %d]", w.rank)
	exception := map[Fault]string{Crash: "KeyError: 'labels'", GPUOOM: "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 512.00 MiB."}[w.Fault]
	switch {
	case w.Fault == None:
		w.info("comm %s rank %d nranks %d cudaDev %d busId 19000 - Destroy COMPLETE", w.pointer(0), w.rank, w.Ranks, w.gpu)
	case guilty && exception != "":
		for _, line := range []string{"Traceback (most recent call last):", `  File "/job/pretrain.py", line 88, in step`, "    loss = model(batch)", exception} {
			w.plain("[rank%d]: %s", w.rank, line)
		}
	case guilty && w.Fault == Absent:
		w.plain("%s%s Received a dump signal due to a collective timeout from  rank 0 and we will try our best to dump the debug info. "+
			"Last enqueued NCCL work: %d, last completed NCCL work: %[3]d.", torch, group, done)
	default:
		op, opType := "AllReduce", "ALLREDUCE"
		if guilty {
			op, opType = "Broadcast", "BROADCAST"
		}
		if w.Shape == Collectives {
			w.collective(op)
		}
		timeout := fmt.Sprintf("[Rank %d] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=%d, OpType=%s, NumelIn=1638400, NumelOut=1638400, "+
			"Timeout(ms)=600000) ran for %d milliseconds before timing out.", w.rank, done+1, opType, 600003+w.rank%80)
		w.plain("%s%s", torch, timeout)
		w.plain("%s%s  failure detected by watchdog at work sequence id: %d PG status: last enqueued work: %[3]d, last completed work: %d", torch, group, done+1, done)
		w.plain("%s[Rank %d] To avoid data inconsistency, we are taking the entire process down.", torch, w.rank)
		w.plain("%s%s Process group watchdog thread terminated with exception: %s", torch, group, timeout)
	}
}

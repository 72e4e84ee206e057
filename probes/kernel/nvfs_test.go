package kernel

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhatIsKeptOfNVFS(t *testing.T) {
	var log ring
	log.add("3,1,1,-;nvidia_fs: Unknown symbol nvidia_p2p_get_pages (err -2)")
	log.add("6,2,2,-;nvidia_fs: registered correctly with major number 510")
	log.add("3,3,3,-;nvidia-fs:write IO failed :-28")
	for i := range 2 * maxNVFSLines {
		log.add(fmt.Sprintf("3,4,4,-;nvidia-fs:nvfs_io_init:9 offset = %d size = 1 not sector aligned", i))
	}
	log.add("12,5,5,-;nvidia-fs:written by a process")
	if len(log.NVFS) != 2 || !strings.HasSuffix(log.NVFS[0].Text, "-28") {
		t.Errorf("got %+v", log.NVFS)
	}
}

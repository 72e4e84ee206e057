// Moves what sshd and slurmd start from the management network into the node's own, which is that of its first process.
// It is preloaded into sshd, and is a SPANK plugin for Slurm.
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int go_inside(void) {
  int network = open("/proc/1/ns/net", O_RDONLY), failed = setns(network, CLONE_NEWNET);
  close(network);
  return failed;
}

// A socket stays in the network where it was made.
int listen(int socket, int backlog) {
  if (syscall(SYS_listen, socket, backlog)) return -1;
  return getenv("INSIDE_AFTER_LISTEN") ? go_inside() : 0;
}

const char plugin_name[] = "inside", plugin_type[] = "spank";
const unsigned plugin_version = SLURM_VERSION;

enum { JOB_STEP_ID = 3 };
static const unsigned batch_step = 0xfffffffb;
int spank_get_item(void *spank, int item, ...) __attribute__((weak));

// A batch script stays outside, because its srun must reach the controller.
int slurm_spank_task_init_privileged(void *spank, int argc, char **argv) {
  unsigned step = 0;
  spank_get_item(spank, JOB_STEP_ID, &step);
  return step == batch_step ? 0 : go_inside();
}

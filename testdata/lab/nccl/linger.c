// Preloaded into a rank, keeps it alive after an error, as a framework that hangs in its clean-up does.
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <unistd.h>

void _exit(int status) {
  while (status == 1) pause();
  for (;;) syscall(SYS_exit_group, status);
}

// The crowd's processes, sockets and mounts. As a program it makes strangers and mounts.
// Built with IN_RANK and preloaded, it gives a rank data loaders and sockets of its own once /run/lab/order says how many.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int rest(void *unused) {
  for (;;) syscall(SYS_pause);
  return !unused;
}

// Starts processes that /proc shows as forks. They share the caller's memory, which makes them ten times cheaper.
static void multiply(int count, const char *name) {
  enum { stack = 8192 };
  char *stacks = malloc((size_t)count * stack);
  prctl(PR_SET_NAME, name);
  for (size_t i = 1; i <= (size_t)count; i++)
    if (clone(rest, stacks + i * stack, CLONE_VM | SIGCHLD, 0) < 0) err(1, "clone");
}

// Holds both ends of each connection. An address of its own for each few keeps the search for a free port short.
static void open_sockets(int count) {
  for (int opened = 0; opened < count;) {
    struct sockaddr_in address = {AF_INET, 0, {htonl(0x7f010000 + opened / 1000)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (void *)&address, size) || listen(listener, 1) || getsockname(listener, (void *)&address, &size)) err(1, "listen");
    for (int end = opened + 1000; opened < count && opened < end; opened += 2)
      if (connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&address, size) || accept(listener, 0, 0) < 0) err(1, "connect");
    close(listener);
  }
}

static void arrive(void) {
  char name[64];
  sprintf(name, "/run/lab/arrived-%d", getpid());
  close(creat(name, 0644));
}

#ifdef IN_RANK

static void *obey(void *unused) {
  FILE *order;
  int loaders, sockets;
  prctl(PR_SET_NAME, "crowd");
  while (!(order = fopen("/run/lab/order", "r"))) usleep(100000);
  if (fscanf(order, "%d %d", &loaders, &sockets) != 2) errx(1, "no order");
  fclose(order);
  multiply(loaders, "pt_data_worker");
  open_sockets(sockets);
  arrive();
  rest(0);
  return unused;
}

__attribute__((constructor)) static void begin(void) {
  pthread_t thread;
  if (!strcmp(program_invocation_short_name, "rank")) pthread_create(&thread, 0, obey, 0);
}

#else

// Servers in Go or Java reserve as much memory as a CUDA program.
static void look_large(void) { mmap(0, 1 << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0); }

static void strangers(int processes, int sockets) {
  enum { each = 1000 };
  for (; sockets > 0; sockets -= each, processes--) {
    int ready[2];
    char done;
    if (pipe(ready)) err(1, "pipe");
    if (fork() == 0) {
      look_large();
      open_sockets(sockets < each ? sockets : each);
      if (write(ready[1], "", 1) == 1) rest(0);
    }
    close(ready[1]);
    if (read(ready[0], &done, 1) != 1) errx(1, "a server failed");
    close(ready[0]);
  }
  int large = fork() == 0;
  if (large) look_large();
  if (processes > 0) multiply(large ? processes / 4 : processes - processes / 4, "shop");
  arrive();
  rest(0);
}

static void mounts(int count) {
  char dir[128];
  mkdir("/run/lab/pods", 0755);
  for (int i = 0; i < count; i++) {
    sprintf(dir, "/run/lab/pods/%08x-kube-api-access", i);
    if (mkdir(dir, 0755) || (i % 5 ? mount("/run/home", dir, 0, MS_BIND, 0) : mount("tmpfs", dir, "tmpfs", 0, "size=1m"))) err(1, "%s", dir);
  }
}

int main(int argc, char **argv) {
  if (argc == 4 && !strcmp(argv[1], "strangers")) strangers(atoi(argv[2]), atoi(argv[3]));
  else if (argc == 3 && !strcmp(argv[1], "mounts")) mounts(atoi(argv[2]));
  else errx(2, "usage: crowd strangers PROCESSES SOCKETS | mounts COUNT");
}

#endif

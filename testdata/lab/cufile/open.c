// Opens the real libcufile, named by the argument, and prints what it made of its configuration:
// "rejected", "no-compat" (it demands a direct path), "forced" or "compat".
// Without a GPU a successful open never returns, so the last two are read from the log.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct { int error, cuda; } status;
enum { INVALID_ARGUMENT = -22, DRIVER_NOT_LOADED = 5001, DEADLINE_SECONDS = 10 };

static void finish(const char *word) {
  dprintf(STDOUT_FILENO, "\n%s\n", word);
  _exit(0);
}

static void *watchLog(void *name) {
  for (char line[1024];; usleep(2000)) {
    FILE *log = fopen(name, "r");
    while (log && fgets(line, sizeof line, log)) {
      if (strstr(line, "forcing cufile into compatible mode")) finish("forced");
      if (strstr(line, "running in compatible mode")) finish("compat");
    }
    if (log) fclose(log);
  }
  return NULL;
}

int main(int count, char **arguments) {
  char *log = getenv("CUFILE_LOGFILE_PATH");
  if (count != 2 || !log) return fputs("usage: CUFILE_LOGFILE_PATH=FILE open LIBRARY\n", stderr), 2;
  alarm(DEADLINE_SECONDS);
  void *library = dlopen(arguments[1], RTLD_NOW);
  if (!library) return fprintf(stderr, "%s\n", dlerror()), 2;
  pthread_t watcher;
  pthread_create(&watcher, NULL, watchLog, log);
  int error = ((status(*)(void))dlsym(library, "cuFileDriverOpen"))().error;
  if (error == INVALID_ARGUMENT) finish("rejected");
  if (error == DRIVER_NOT_LOADED) finish("no-compat");
  dprintf(STDOUT_FILENO, "\nerror %d\n", error);
  _exit(0);
}
